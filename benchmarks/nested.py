"""Entities inside entities, on GermEval 2014: beside spaCy's `spancat` and our flat tagger.

python benchmarks/nested.py DATA_DIR [--only SECTION ...]
"""

from collections.abc import Iterable
from itertools import chain

import speed  # first, since it sets the number of threads

# isort: split
import peers
import runs
import spacy
from bench import GERMEVAL, NESTED, Bench, dev_test, heading, row
from spacy.tokens import Doc
from teachers import XLMR

from spacy_hucrf.model.targets import SPANS

PARTS = ("dev", "test")
# What is predicted, and what it is scored against: as slices of the layers.
EVERY, OUTER, INNER = slice(None), slice(1), slice(1, None)
MEASURES = {
    "Both layers": (EVERY, EVERY),
    "Its outer layer, against both": (OUTER, EVERY),
    "Outer layer": (OUTER, OUTER),
    "Inner layer": (INNER, INNER),
}


def _spans(docs: Iterable[Doc], layers: slice) -> set[tuple]:
    return {(i, *x) for i, doc in enumerate(docs) for x in chain(*SPANS.layers(doc)[layers])}


def _scores(bench: Bench, nlp: spacy.Language) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {name: {} for name in MEASURES}
    for part in PARTS:
        gold = bench.docs(NESTED, part)
        tagged = list(nlp.pipe(Doc(nlp.vocab, [token.text for token in doc]) for doc in gold))
        for name, layers in MEASURES.items():
            ours, theirs = map(_spans, (tagged, gold), layers)
            found[name][part] = 200 * len(ours & theirs) / (len(ours) + len(theirs))
    return found


def _systems(bench: Bench) -> dict[str, spacy.Language]:
    wheels = {
        "Ours": runs.packaged(bench, NESTED),
        "Ours, with subword vectors": runs.packaged(bench, NESTED, vectors=XLMR),
        "Ours, flat": runs.packaged(bench, GERMEVAL),
    }
    ours = {label: spacy.load(folder) for label, folder in wheels.items()}
    return ours | {"`spancat`": peers.spacy_peer(bench, NESTED)}


def accuracy(bench: Bench) -> None:
    heading("F1, dev / test", *MEASURES)
    for label, nlp in _systems(bench).items():
        row(label, *(dev_test([x]) for x in _scores(bench, nlp).values()))


def cost(bench: Bench) -> None:
    """The whole corpus is read once, a sentence a text, by newly loaded pipelines."""
    texts = [doc.text for part in ("train", *PARTS) for doc in bench.docs(NESTED, part)]
    entrants = {label: (iter, nlp.pipe) for label, nlp in _systems(bench).items()}
    speed.show("From text", speed.race(texts, entrants), "Ours")


if __name__ == "__main__":
    Bench.main(__doc__, accuracy, cost)
