"""Speed beside the peers, in one run. Use an otherwise idle machine.

    python benchmarks/speed.py DATA_DIR [--only SECTION ...]

Each figure is the best of several passes over fresh copies of a test set's Docs, with the systems
taking turns. Our model is the default one, compacted as in the package.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import ours
import peers
import runs
import spacy
from accuracy import FEW, ROBERTA, SUBWORDS
from bench import Bench, dev_test, evaluate, heading, row, sentences, target_of
from ours import System
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_hucrf import _vector, storage
from spacy_hucrf.corpus.raw import read_lines
from spacy_hucrf.pipeline.reader import unannotated
from spacy_hucrf.workflow.config import schedule

PASSES = 5


def pipeline(bench: Bench, name: str) -> Path:
    """The default model for a corpus, as the package holds it."""
    path = bench.path("pipelines", name)
    if not path.exists():
        tagger = ours.train(bench, System(), name)
        tagger.compact()
        nlp = spacy.blank("en")
        nlp.add_pipe("hucrf_tagger", config={"target": tagger.target}).from_bytes(tagger.to_bytes())
        with storage.atomic(path) as draft:
            nlp.to_disk(draft)
    return path


def fastest_crfsuite(bench: Bench, name: str):
    path = bench.path("crfsuite", name)
    if not path.exists():
        features = peers.by_sentence(peers.base_features)
        peers.train_crfsuite(
            bench.docs(name, "train"), target_of(name), features, path, biluo=False, c1=0.1
        )
    return peers.open_crfsuite(path)


def copies(docs: list[Doc], nlp: spacy.Language, times: int = 1) -> list[Doc]:
    blanks = [Doc(nlp.vocab).from_bytes(unannotated(doc).to_bytes()) for doc in docs]
    return [doc.copy() for _ in range(times) for doc in blanks]


def race(
    n_tokens: int, entrants: dict[str, tuple[Callable, Callable]], passes: int = PASSES
) -> dict[str, float]:
    """Tokens a second of each (prepare, run); only `run` is timed."""
    best = dict.fromkeys(entrants, 0.0)
    for _ in range(passes):
        for label, (prepare, run) in entrants.items():
            inputs = prepare()
            start = time.perf_counter()
            deque(run(inputs), maxlen=0)
            best[label] = max(best[label], n_tokens / (time.perf_counter() - start))
    return best


def tagging_on(bench: Bench, name: str) -> None:
    docs, nlp = bench.docs(name, "test"), spacy.load(pipeline(bench, name))
    lone = [sentence.as_doc() for doc in docs for sentence in sentences(doc)]
    words = [[token.text for token in doc] for doc in lone]
    tagger, crfsuite = nlp.get_pipe("hucrf_tagger"), fastest_crfsuite(bench, name)
    prebuilt = [peers.pycrfsuite.ItemSequence(peers.base_features(each)) for each in words]
    whole, parts = copies(docs, nlp), copies(lone, nlp)

    def fresh(originals: list[Doc]) -> Callable:
        return lambda: [doc.copy() for doc in originals]

    def cold() -> tuple:
        return spacy.load(pipeline(bench, name), vocab=nlp.vocab).pipeline[0][1], fresh(whole)()

    def from_docs(docs: list[Doc]):
        features = peers.by_sentence(peers.base_features)
        return (crfsuite.tag(rows) for doc in docs for rows in features(doc))

    entrants = {
        "ours": (fresh(whole), tagger.pipe),
        "ours, lone-sentence Docs": (fresh(parts), tagger.pipe),
        "ours, first pass (cold cache)": (cold, lambda given: given[0].pipe(given[1])),
        "ours, `tag_words`": (lambda: words, tagger.tag_words),
        "CRFsuite, Python features": (lambda: whole, from_docs),
        "CRFsuite, prebuilt features": (lambda: prebuilt, lambda rows: map(crfsuite.tag, rows)),
        "spaCy's tokenizer, warm": (lambda: [doc.text for doc in docs], nlp.tokenizer.pipe),
    }
    if name != "atis":
        peer = peers.spacy_peer(bench, name, max_steps=200)  # more training makes it no faster

        def spacy_pipes(docs):
            for _, component in peer.pipeline:
                docs = component.pipe(docs)
            return docs

        entrants["spaCy's component"] = (fresh(copies(docs, peer)), spacy_pipes)
    speeds = race(sum(map(len, docs)), entrants)
    heading(name, "tokens/s", "ours is faster by")
    for label, speed in speeds.items():
        row(label, f"{speed:,.0f}", "" if "ours" in label else f"{speeds['ours'] / speed:.1f}×")


def tagging(bench: Bench) -> None:
    print(f"Instruction set: {_vector.instruction_sets()[-1]}")
    for name in ("conll2003", "ewt", "atis"):
        tagging_on(bench, name)


def subwords(bench: Bench) -> None:
    """The workflow's wheels on news that is read once, ten lines a document, in CPU time."""
    lines = read_lines(bench.data / "raw/news/reuters_fin_2006_2013.txt.gz", "utf-8")
    texts = list(map("\n".join, minibatch(lines, 10)))
    models = {
        "Without": spacy.load(runs.packaged(bench, "conll2003")),
        "With subword vectors": spacy.load(runs.packaged(bench, "conll2003", **SUBWORDS)),
    }
    n_tokens, seconds = 0, {label: np.zeros(2) for label in models}
    for turn in minibatch(texts, 500):  # so that a drift in the machine's speed reaches both
        for label, nlp in models.items():
            start = time.process_time()
            docs = list(nlp.tokenizer.pipe(turn))
            tokenised = time.process_time()
            deque(nlp.get_pipe("hucrf_tagger").pipe(docs), maxlen=0)
            seconds[label] += time.process_time() - np.array([start, tokenised])
        n_tokens += sum(map(len, docs))
    heading("Tokens/s", "From text", "The tagger alone")
    for label, spent in seconds.items():
        row(label, *(f"{n_tokens / x:,.0f}" for x in spent))
    row("Ratio", *(f"{x:.2f}" for x in np.divide(*seconds.values())))
    from transformer import speed

    row("roberta-base", "", f"{speed(bench, FEW, ROBERTA, docs[:20]):,.0f}")


def threads(bench: Bench) -> None:
    path, outputs = pipeline(bench, "conll2003"), {}
    nlp = spacy.load(path)
    docs = copies(bench.docs("conll2003", "test"), nlp, 10)

    def entrant(n: int) -> tuple[Callable, Callable]:
        overrides = {"components.hucrf_tagger.threads": n}
        tagger = spacy.load(path, vocab=nlp.vocab, config=overrides).get_pipe("hucrf_tagger")
        tagged = tagger.pipe(doc.copy() for doc in docs)
        outputs[n] = np.concatenate([doc.to_array(["ENT_IOB", "ENT_TYPE"]) for doc in tagged])
        return lambda: [doc.copy() for doc in docs], tagger.pipe

    one, two = race(sum(map(len, docs)), {n: entrant(n) for n in (1, 2)}, 4 * PASSES).values()
    heading("One thread", "Two", "Ratio", "Identical output")
    row(f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}×", np.array_equal(*outputs.values()))


def latency(bench: Bench) -> None:
    nlp, crfsuite = spacy.load(pipeline(bench, "conll2003")), fastest_crfsuite(bench, "conll2003")
    lone = [s.as_doc() for doc in bench.docs("conll2003", "test") for s in sentences(doc)]
    lone = copies(lone, nlp)

    def median(tag: Callable[[Doc], object]) -> float:
        seconds = []
        for doc in [doc.copy() for doc in lone]:
            start = time.perf_counter()
            tag(doc)
            seconds.append(time.perf_counter() - start)
        return 1e6 * statistics.median(seconds)

    def theirs(doc: Doc) -> object:
        return crfsuite.tag(peers.base_features([token.text for token in doc]))

    passes = [(median(nlp.get_pipe("hucrf_tagger")), median(theirs)) for _ in range(PASSES)]
    mine, peer = map(min, zip(*passes, strict=True))
    heading("One sentence, median µs: ours", "CRFsuite, Python features", "Ratio")
    row(f"{mine:.1f}", f"{peer:.1f}", f"{mine / peer:.2f}")


def kernel(bench: Bench) -> None:
    """The scoring and decoding kernels alone, against the core's multiply-add limit."""
    nlp = spacy.load(pipeline(bench, "conll2003"))
    tagger, docs = nlp.get_pipe("hucrf_tagger"), copies(bench.docs("conll2003", "test"), nlp)
    decodings = [tagger.predict(docs[i : i + 20]) for i in range(0, len(docs), 20)]
    square, model = np.ones((1024, 1024), np.float32), decodings[0].model
    speed = race(sum(map(len, docs)), {"": (list, lambda _: (d.run() for d in decodings))})[""]
    limit = race(1024**3, {"": (list, lambda _: [square @ square])})[""]
    # A multiply-add and a multiply for each unit and label, an add and a maximum for each pair of
    # labels, about ten operations for each exponential, and a multiply-add for each summed unit.
    K, H = model.scheme.K, model.width
    needed = 2 * K * H + 2 * K * K + 10 * H + (5 + 3) * H
    heading("Kernels, tokens/s", "Operations a token", "Limit (sgemm), operations/s", "Share")
    row(f"{speed:,.0f}", needed, f"{limit:.2e}", f"{speed * needed / limit:.0%}")


def package(bench: Bench) -> None:
    path = pipeline(bench, "conll2003")
    program = (
        "import sys, time, spacy; spacy.blank('en'); start = time.perf_counter(); "
        "spacy.{}('Ann met Bo.'); print(time.perf_counter() - start)"
    )
    loading, blank = (
        min(
            float(subprocess.check_output([sys.executable, "-c", program.format(call), path]))
            for _ in range(3)
        )
        for call in ("load(sys.argv[1])", "blank('en')")
    )
    size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    heading("Unpacked size", "Loading and a first sentence", "The same for a blank pipeline")
    row(f"{size / 1e6:.1f} MB", f"{loading:.2f} s", f"{blank:.2f} s")


def compaction(bench: Bench) -> None:
    def run(seed: int) -> dict[str, float]:
        tagger = ours.train(bench, System(), "conll2003", seed)
        before = evaluate(bench, "conll2003", tagger.pipe)
        tagger.compact()
        return {k: before[k] - x for k, x in evaluate(bench, "conll2003", tagger.pipe).items()}

    heading("F1 lost by compacting, dev / test")
    row(dev_test([bench.cached(["compaction", seed], partial(run, seed)) for seed in ours.SEEDS]))


def training(bench: Bench) -> None:
    """The whole `spacy train` process, against CRFsuite's features and training alone."""
    docs, theta = bench.docs("conll2003", "train"), ours.theta(bench, System(), "conll2003")
    n_batches = sum(1 for _ in ours.minibatch_by_words(docs, 3000))
    settings = {f"training.{k}": v for k, v in schedule(sum(map(len, docs)), n_batches).items()}
    settings |= {f"paths.{part}": bench.corpus("conll2003", part) for part in ("train", "dev")}
    flags = [f"--{key}={value}" for key, value in (settings | {"paths.theta": theta}).items()]
    features = peers.by_sentence(peers.with_clusters(ours.clusters(bench, System())))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "spacy", "train", ours.CONFIGS / "ner.cfg", "-o", folder]
        start = time.perf_counter()
        subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
        mine = time.perf_counter() - start
        peer = peers.train_crfsuite(docs, "ents", features, Path(folder) / "crfsuite")
    heading("`spacy train`", "CRFsuite", "Ratio")
    row(f"{mine:.1f} s", f"{peer:.1f} s", f"{mine / peer:.2f}")


if __name__ == "__main__":
    Bench.main(__doc__, tagging, subwords, threads, latency, kernel, package, compaction, training)
