"""Speed on text that does not repeat, beside the peers, in one run. Use an otherwise idle machine.

    python benchmarks/speed.py DATA_DIR [--only SECTION ...]
    HUCRF_INSTRUCTIONS=avx2 OPENBLAS_CORETYPE=Haswell python benchmarks/speed.py DATA_DIR

Our model is the workflow's wheel for CoNLL-2003. The text is news, read once, ten lines to a
document. The systems take turns, so that a drift in the machine's speed reaches them all.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import multiprocessing
import resource
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import ours
import peers
import runs
import spacy
import srsly
from ablations import LARGE
from accuracy import ROBERTA, SUBWORDS
from bench import Bench, dev_test, evaluate, heading, row, target_of
from ours import System
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_hucrf.corpus.labelled import write_docs
from spacy_hucrf.corpus.raw import list_files, read_lines
from spacy_hucrf.learning.recipe import epochs_for, schedule

NEWS = "raw/news/reuters_fin_2006_2013.txt.gz"
BLANK = '`spacy.blank("en")`'
HUCRF = Path(sysconfig.get_path("scripts"), "hucrf")
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; import spacy"
TURN, ROUNDS = 500, 3  # documents at a time; runs of a command

Run = Callable[[list], Iterable]


def news(bench: Bench, source: str = NEWS, lines: int = 10) -> list[str]:
    files = list_files([bench.data / source])
    return ["\n".join(x) for path in files for x in minibatch(read_lines(path, "utf-8"), lines)]


def model(bench: Bench, variables: dict | None = None, **settings: object) -> spacy.Language:
    config = {f"components.hucrf_tagger.{name}": value for name, value in settings.items()}
    return spacy.load(runs.packaged(bench, "conll2003", **variables or {}), config=config)


def race(
    texts: list[str],
    entrants: dict[str, tuple[Run, Run]],
    shares: dict[str, int] | None = None,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Tokens a second of each (prepare, run), of which only `run` is timed and gives Docs.

    shares: for a slow one, how many documents of each turn it gets
    """
    totals = {label: np.zeros(2) for label in entrants}
    for turn in minibatch(texts, TURN):
        for label, (prepare, run) in entrants.items():
            inputs = list(prepare(turn[: (shares or {}).get(label, TURN)]))
            start = clock()
            n_tokens = sum(map(len, run(inputs)))
            totals[label] += n_tokens, clock() - start
    return {label: n_tokens / seconds for label, (n_tokens, seconds) in totals.items()}


def show(title: str, speeds: dict[str, float], unit: str) -> None:
    heading(title, "Tokens/s", "Ratio")
    for label, speed in speeds.items():
        row(label, f"{speed:,.0f}", f"{speed / speeds[unit]:.3g}")


def fastest_crfsuite(bench: Bench, name: str):
    path = bench.path("crfsuite", name)
    if not path.exists():
        features = peers.by_sentence(peers.base_features)
        peers.train_crfsuite(
            bench.docs(name, "train"), target_of(name), features, path, biluo=False, c1=0.1
        )
    return peers.open_crfsuite(path)


def from_text(bench: Bench) -> None:
    crfsuite, tokenizer = fastest_crfsuite(bench, "conll2003"), spacy.blank("en").tokenizer

    def with_crfsuite(texts: list[str]) -> Iterable[list[str]]:
        for doc in tokenizer.pipe(texts):
            yield crfsuite.tag(peers.base_features([token.text for token in doc]))

    def in_zones(nlp: spacy.Language, texts: list[str]) -> Iterable[Doc]:
        with nlp.memory_zone():
            yield from nlp.pipe(texts)

    pipes = {
        BLANK: spacy.blank("en").pipe,
        "Ours": model(bench).pipe,
        "Ours, with subword vectors": model(bench, SUBWORDS).pipe,
        "Ours, with confidences": model(bench, confidence=True).pipe,
        f"{BLANK} in memory zones": partial(in_zones, spacy.blank("en")),
        "Ours, in memory zones": partial(in_zones, model(bench)),
        "Our tokenizer alone": model(bench).tokenizer.pipe,
        "CRFsuite": with_crfsuite,
        "spaCy's `ner`": peers.spacy_peer(bench, "conll2003", max_steps=200).pipe,
    }
    entrants = {label: (iter, pipe) for label, pipe in pipes.items()}
    show("From text", race(news(bench), entrants, {"CRFsuite": 50, "spaCy's `ner`": 20}), BLANK)


def transformer(bench: Bench) -> None:
    from transformer import tagger

    nlp, label = model(bench), tagger(bench, "conll2003:50", ROBERTA)
    entrants = {"Ours": (iter, nlp.pipe), ROBERTA: (spacy.blank("en").pipe, label)}
    speeds = race(news(bench), entrants | {BLANK: (iter, spacy.blank("en").pipe)}, {ROBERTA: 1})
    show("From text", speeds, BLANK)


def presidio(bench: Bench) -> None:
    """Presidio on names alone, over its usual model and over ours."""
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    def over(nlp: spacy.Language) -> Run:
        (engine := SpacyNlpEngine()).nlp = {"en": nlp}
        analyze = AnalyzerEngine(nlp_engine=engine).analyze

        def run(docs: list[Doc]) -> Iterable[Doc]:
            for doc in docs:  # which only count the tokens
                analyze(doc.text, "en", ["PERSON", "LOCATION", "ORGANIZATION"])
            return docs

        return run

    blank, usual = spacy.blank("en"), "Presidio, over `en_core_web_lg`"
    entrants = {
        usual: (blank.pipe, over(spacy.load(LARGE))),
        "Presidio, over ours": (blank.pipe, over(model(bench, confidence=True))),
    }
    show("Presidio", race(news(bench), entrants, dict.fromkeys(entrants, 20)), usual)


def timed(*line: object) -> tuple[float, float]:
    """The CPU time and the wall time of a command, from the start of its process to the end."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, line)), check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), time.perf_counter() - start


def one_line(bench: Bench) -> None:
    path = runs.packaged(bench, "conll2003")
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "in.txt")).write_text(news(bench, lines=1)[0], "utf-8")
        lines = {
            "`hucrf tag`": (HUCRF, "tag", path, source, source.with_name("out.jsonl")),
            "`import spacy`": (sys.executable, "-c", "import spacy"),
            "without torch": (sys.executable, "-c", WITHOUT_TORCH),
        }
        rounds = [[timed(*line)[1] for line in lines.values()] for _ in range(3 * ROUNDS)]
    seconds = np.median(rounds, axis=0)
    heading("One line", "Seconds", "`hucrf tag` against it")
    for label, own in zip(lines, seconds, strict=True):
        row(label, f"{own:.2f}", f"{seconds[0] / own:.2f}")


def command(bench: Bench) -> None:
    """Medians of the rounds."""

    def tag(source: Path, workers: int) -> tuple[float, float]:
        out = source.with_name(f"{workers}.jsonl")
        return timed(HUCRF, "tag", path, source, out, f"--workers={workers}")

    path = runs.packaged(bench, "conll2003")
    heading("`hucrf tag`", "Tokens", "Tokens/s", "Against blank", "Two workers", "The same bytes")
    for name in (NEWS, "raw/news"):
        texts, rounds = news(bench, name), []
        with tempfile.TemporaryDirectory() as folder:
            srsly.write_jsonl(source := Path(folder, "in.jsonl"), ({"text": x} for x in texts))
            for _ in range(ROUNDS):
                blank, start = spacy.blank("en"), time.process_time()
                n_tokens = sum(map(len, blank.pipe(texts)))
                seconds = time.process_time() - start
                (cpu, one), (_, two) = tag(source, 1), tag(source, 2)
                rounds.append([n_tokens / cpu, seconds / cpu, one / two])
            same = Path(folder, "1.jsonl").read_bytes() == Path(folder, "2.jsonl").read_bytes()
        speed, ratio, gain = np.median(rounds, axis=0)
        row(name, f"{n_tokens:,}", f"{speed:,.0f}", f"{ratio:.2f}", f"{gain:.2f}", same)


def tagger_alone(bench: Bench) -> None:
    """On Docs that are made already. In wall time, for the sake of the threads."""
    models = {
        "The tagger": model(bench),
        "With subword vectors": model(bench, SUBWORDS),
        "With confidences": model(bench, confidence=True),
        "On two threads": model(bench, threads=2),
    }
    entrants = {label: (x.tokenizer.pipe, x.pipeline[0][1].pipe) for label, x in models.items()}
    show("From Docs", race(news(bench), entrants, clock=time.perf_counter), "The tagger")


def latency(bench: Bench) -> None:
    """In a process of its own. Each system has its own vocabulary, and the same sentences."""
    runs.packaged(bench, "conll2003"), fastest_crfsuite(bench, "conll2003")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        medians = pool.apply(median_calls, [bench])
    heading("One sentence a call", "Median µs", "Ratio")
    for label, seconds in medians.items():
        row(label, f"{1e6 * seconds:.0f}", f"{seconds / medians[BLANK]:.2f}")


def median_calls(bench: Bench) -> dict[str, float]:
    crfsuite, tokenize = fastest_crfsuite(bench, "conll2003"), spacy.blank("en")
    calls = {
        BLANK: spacy.blank("en"),
        "Ours": model(bench),
        "CRFsuite": lambda x: crfsuite.tag(peers.base_features([t.text for t in tokenize(x)])),
    }
    seconds: dict[str, list[float]] = {label: [] for label in calls}
    for turn in minibatch(news(bench, lines=1)[:20_000], TURN):
        for label, call in calls.items():
            for text in turn:
                start = time.perf_counter()
                call(text)
                seconds[label].append(time.perf_counter() - start)
    return {label: statistics.median(own) for label, own in seconds.items()}


def kernel(bench: Bench) -> None:
    """The scoring and decoding kernels, on known words, against the core's multiply-add limit."""
    nlp, square = model(bench), np.ones((1024, 1024), np.float32)
    tagger, crf = nlp.pipeline[0][1], nlp.pipeline[0][1].crf

    def batches(texts: list[str]) -> Iterable:
        return (
            tagger.predict(x).prediction.batch for x in minibatch(nlp.tokenizer.pipe(texts), 15)
        )

    def paths(batches: Iterable) -> Iterable:
        return (crf.predictor.predict(batch).path for batch in batches)

    def products(_: list) -> Iterable[range]:
        return (range(len(square @ square) ** 3) for _ in range(2))

    entrants = {"": (batches, paths), "limit": (iter, products)}
    speed, limit = race(news(bench), entrants).values()
    # A multiply-add and a multiply for each unit and label, an add and a maximum for each pair of
    # labels, about ten operations for each exponential, and a multiply-add for each summed unit.
    K, H = crf.scheme.K, crf.width
    needed = 2 * K * H + 2 * K * K + 10 * H + (5 + 3) * H
    heading("Kernels, tokens/s", "Operations a token", "Limit (sgemm), operations/s", "Share")
    row(f"{speed:,.0f}", needed, f"{limit:.2e}", f"{speed * needed / limit:.0%}")


def package(bench: Bench) -> None:
    path = runs.packaged(bench, "conll2003")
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
    wheel = runs.scores(bench, "conll2003", runs.SEEDS[:1])[0]["wheel, MB"]
    heading("Wheel", "Unpacked", "Loading and a first sentence", "The same for a blank pipeline")
    row(f"{wheel:.1f} MB", f"{size / 1e6:.1f} MB", f"{loading:.2f} s", f"{blank:.2f} s")


def compaction(bench: Bench) -> None:
    def run(seed: int) -> dict[str, float]:
        tagger = ours.train(bench, System(), "conll2003", seed)
        before = evaluate(bench, "conll2003", tagger.pipe)
        tagger.compact()
        return {k: before[k] - x for k, x in evaluate(bench, "conll2003", tagger.pipe).items()}

    heading("F1 lost by compacting, dev / test")
    row(dev_test([bench.cached(["compaction", seed], partial(run, seed)) for seed in ours.SEEDS]))


def rerun(bench: Bench) -> None:
    """The workflow on 100 labelled sentences and all the news, and again with 50 more."""
    docs, seconds = bench.docs("conll2003:150", "train"), []
    usual = {name: x for name, x in os.environ.items() if not name.endswith("_NUM_THREADS")}
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, usual, clear=True):
        timed(HUCRF, "init", folder)
        labels = Path(folder, "labels.spacy")
        given = {"corpus": "mine", "train": labels, "raw": bench.data / "raw/news"}
        flags = [f"--vars.{name}={value}" for name, value in given.items()]
        for n in (100, 150):
            write_docs(docs[:n], labels)
            run = sys.executable, "-m", "spacy", "project", "run", "all", folder, *flags
            seconds.append(timed(*run)[1])
    heading("The first run", "The second", "Share")
    row(*(f"{own:.0f} s" for own in seconds), f"{seconds[1] / seconds[0]:.2f}")


def training(bench: Bench) -> None:
    """The whole `spacy train` process, against CRFsuite's features and training alone."""
    docs, theta = bench.docs("conll2003", "train"), ours.theta(bench, System(), "conll2003")
    n_batches = sum(1 for _ in ours.minibatch_by_words(docs, 3000))
    n_steps = epochs_for(sum(map(len, docs))) * n_batches
    settings = {f"training.{k}": v for k, v in schedule(n_steps).items()}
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
    Bench.main(
        __doc__,
        from_text,
        transformer,
        presidio,
        one_line,
        command,
        tagger_alone,
        latency,
        kernel,
        package,
        compaction,
        rerun,
        training,
    )
