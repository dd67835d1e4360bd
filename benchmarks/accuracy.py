"""Accuracy beside the peers, with and without an outside model, and the learning curve.

python benchmarks/accuracy.py DATA_DIR [--only SECTION ...]
"""

import statistics
from functools import partial
from pathlib import Path

import peers
import runs
from bench import CROSSNER, Bench, dev_test, heading, row

from spacy_hucrf.corpus.sentences import given_sentences
from spacy_hucrf.learning.pretrain.config import read_tagger_config
from spacy_hucrf.model.features.compiling import DENSE
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.words import WordTable

FEW, FEWEST, TWENTY = "conll2003:1000", "conll2003:100", "conll2003:20"
CORPORA = ("conll2003", FEW, FEWEST, "ewt", "snips", "atis", "wnut17", *CROSSNER)
SPACY_CORPORA = ("conll2003", FEW, FEWEST, "ewt")
BERT, ROBERTA = "hf:google-bert/bert-base-cased", "hf:FacebookAI/roberta-base"
SUBWORDS = {"vectors": BERT}
SMALL = (FEW, FEWEST)  # 500 real values a token make CRFsuite many times slower


def crfsuite(bench: Bench, name: str) -> list[dict[str, float]]:
    """With all our templates. On the small corpora it also tries the vectors, and dev decides."""

    def run(vectors: bool) -> dict[str, float]:
        runs.scores(bench, name, runs.SEEDS[:1])  # for its config and clusters
        work = runs.project(bench) / "work" / runs.run_name(name)
        tagger = read_tagger_config(work / "config.cfg", "hucrf_tagger")
        templates = [t for t in tagger.templates if vectors or t[0].attribute not in DENSE]
        words = WordTable.from_clusters(work / "clusters")
        features = peers.features_of(Featurizer(templates, tagger.patterns, words))
        biluo = name not in ("snips", "atis")  # training time grows with the square of the labels
        return peers.crfsuite_scores(bench, name, features, biluo)

    tried = [
        bench.cached(["crfsuite, our templates", name, vectors], partial(run, vectors))
        for vectors in ((False, True) if name in (*SMALL, TWENTY) else (False,))
    ]
    return [max(tried, key=lambda found: found["dev"])]


def spacy_cpu(bench: Bench, name: str) -> list[dict[str, float]]:
    run = partial(peers.spacy_scores, bench, name)
    return [bench.cached(["spacy", name], run)] if name in SPACY_CORPORA else []


def transformer(bench: Bench, name: str, model: str = ROBERTA) -> list[dict[str, float]]:
    from transformer import scores

    return [bench.cached(["transformer", name, model], partial(scores, bench, name, model))]


def cell(found: list[dict[str, float]]) -> str:
    return dev_test(found) if found else ""


def corpora(bench: Bench) -> None:
    heading("Nothing borrowed, dev / test", "hucrf_tagger", "CRFsuite", "spaCy")
    for name in CORPORA:
        row(name, *(cell(system(bench, name)) for system in (runs.scores, crfsuite, spacy_cpu)))


def subwords(bench: Bench) -> None:
    heading("dev / test", "With subword vectors", "Wheel, MB")
    for name in ("conll2003", FEW, FEWEST, "wnut17", *CROSSNER):
        found = runs.scores(bench, name, **SUBWORDS)
        row(name, cell(found), f"{found[0]['wheel, MB']:.1f}")


def teacher(bench: Bench, name: str) -> list[dict[str, float]]:
    """Where its student is not wanted, it labels next to no text."""
    budget = {} if name in SMALL else {"teacher_words": 5000}
    return [runs.scores(bench, name, runs.SEEDS[:1], teacher=ROBERTA, **budget)[0]["teacher"]]


def curve(bench: Bench) -> None:
    from matplotlib.figure import Figure

    total = sum(len(given_sentences(doc)) for doc in bench.docs("conll2003", "train"))
    names = {20: TWENTY, 100: FEWEST, 1000: FEW, total: "conll2003"}
    own = {
        "hucrf_tagger": (runs.scores, names.values()),
        "CRFsuite": (crfsuite, names.values()),
        "spaCy ner": (spacy_cpu, SPACY_CORPORA),
    }
    borrowing = {
        "Over roberta-base's layers": (teacher, (TWENTY, *SMALL)),
        "Its student": (partial(runs.scores, teacher=ROBERTA), SMALL),
        "roberta-base, fine-tuned": (transformer, SMALL),
    }
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    heading("Test F1, by labelled sentences", *map(str, names))
    for label, (system, corpora) in (own | borrowing).items():
        found = {size: system(bench, name) for size, name in names.items() if name in corpora}
        points = {size: statistics.mean(r["test"] for r in x) for size, x in found.items()}
        row(label, *(f"{points[size]:.1f}" if size in points else "" for size in names))
        style = "o-" if label in own else "s--"
        axes.semilogx(list(points), list(points.values()), style, label=label, markersize=4)
    axes.set(xlabel="Labelled sentences", ylabel="CoNLL-2003 test F1")
    axes.set_xticks(list(names), [f"{size:,}" for size in names])
    axes.grid(alpha=0.3)
    axes.legend(title="Dashed lines borrow an outside model")
    figure.savefig(Path(__file__).parent.parent / "docs" / "learning-curve.png", dpi=110)


if __name__ == "__main__":
    Bench.main(__doc__, corpora, subwords, curve)
