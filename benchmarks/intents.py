"""Intents with the slots: their accuracy beside two peers, and what they cost.

python benchmarks/intents.py DATA_DIR [--only SECTION ...]
"""

import statistics
from collections.abc import Iterable
from functools import partial

import speed  # first, since it sets the number of threads

# isort: split
import numpy as np
import peers
import runs
import spacy
from accuracy import ROBERTA
from bench import HWU, Bench, heading, row, spread
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from spacy.tokens import Doc

from spacy_hucrf.model.intents import intent_of

CORPORA, PARTS = ("snips", "atis", HWU), ("dev", "test")
MPNET = "hf:sentence-transformers/all-mpnet-base-v2"
ALONE = {"preset": "slots-alone"}


def _accuracy(said: Iterable[str | None], docs: list[Doc]) -> float:
    return 100 * statistics.mean(a == b for a, b in zip(said, map(intent_of, docs), strict=True))


def svm(bench: Bench, name: str) -> dict[str, float]:
    """On the TF-IDF of words, their pairs, and 2 to 5 characters. Dev chooses its C."""
    texts = {part: [doc.text for doc in bench.docs(name, part)] for part in ("train", *PARTS)}

    def scores(C: float) -> dict[str, float]:
        words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", sublinear_tf=True)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        model = make_pipeline(make_union(words, characters), LinearSVC(C=C, random_state=0))
        model.fit(texts["train"], list(map(intent_of, bench.docs(name, "train"))))
        return {x: _accuracy(model.predict(texts[x]), bench.docs(name, x)) for x in PARTS}

    return max(map(scores, (0.1, 0.3, 1, 3, 10)), key=lambda found: found["dev"])


def textcat(bench: Bench, name: str) -> dict[str, float]:
    nlp, docs = peers.spacy_peer(bench, name, pipe="textcat"), partial(bench.docs, name)
    said = {part: nlp.pipe(doc.text for doc in docs(part)) for part in PARTS}
    return {part: _accuracy(map(intent_of, said[part]), docs(part)) for part in PARTS}


def _write_preset_without_intents(bench: Bench) -> None:
    presets = runs.project(bench) / "configs"
    text = (presets / "slots.cfg").read_text().replace("intents = true", "intents = false")
    (presets / f"{ALONE['preset']}.cfg").write_text(text)


def _cell(found: list[dict[str, float]], key: str = "") -> str:
    return " / ".join(spread(found, f"{part} {key}".strip()) for part in PARTS)


def accuracy(bench: Bench) -> None:
    _write_preset_without_intents(bench)
    heading("dev / test", "Intent", "SVM", "textcat", "Whole request", "Slot F1", "Without intents")
    for name in CORPORA:
        ours, alone = runs.scores(bench, name), runs.scores(bench, name, (0,), **ALONE)
        others = (bench.cached([x.__name__, name], partial(x, bench, name)) for x in (svm, textcat))
        cells = *(_cell([x]) for x in others), _cell(ours, "request_acc"), _cell(ours), _cell(alone)
        row(name, _cell(ours, "intent_acc"), *cells)


def teacher(bench: Bench) -> None:
    heading("HWU64, over an encoder's layers, dev / test", "Intent", "Whole request", "Slot F1")
    for name in (ROBERTA, MPNET):
        found = [runs.scores(bench, HWU, runs.SEEDS[:1], teacher=name)[0]["teacher"]]
        row(name, _cell(found, "intent_acc"), _cell(found, "request_acc"), _cell(found))


def calibration(bench: Bench) -> None:
    """Over ten bins of the likeliest intent's probability."""
    heading("Test", "Expected calibration error")
    for name in CORPORA:
        nlp, docs = spacy.load(runs.packaged(bench, name)), bench.docs(name, "test")
        tagged = list(nlp.pipe(doc.text for doc in docs))
        sure = np.array([max(doc.cats.values()) for doc in tagged])
        right = [intent_of(a) == intent_of(b) for a, b in zip(tagged, docs, strict=True)]
        gaps = np.bincount(np.minimum(10 * sure, 9).astype(int), sure - right)
        row(name, f"{np.abs(gaps).sum() / len(docs):.3f}")


def cost(bench: Bench) -> None:
    """On the distinct requests of raw/open, each read once."""
    _write_preset_without_intents(bench)
    texts = list(dict.fromkeys(speed.news(bench, "raw/open/assistant.txt.gz", lines=1)))[:40_000]
    heading("Time with intents, as a ratio", "A request a call", "`nlp.pipe`", "A call, µs")
    for name in CORPORA:
        wheels = {"with": runs.packaged(bench, name), "alone": runs.packaged(bench, name, **ALONE)}
        calls = speed.race(
            texts, {k: (iter, partial(map, spacy.load(x))) for k, x in wheels.items()}
        )
        pipes = speed.race(texts, {k: (iter, spacy.load(x).pipe) for k, x in wheels.items()})
        size = statistics.mean(map(len, spacy.blank("en").pipe(texts)))
        ratios = (f"{x['alone'] / x['with']:.2f}" for x in (calls, pipes))
        row(name, *ratios, f"{1e6 * size / calls['with']:.0f}")


if __name__ == "__main__":
    Bench.main(__doc__, accuracy, teacher, calibration, cost)
