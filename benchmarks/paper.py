"""Tables 1 and 2 of Kim, Stratos and Sarikaya (2015), and multi-sense against single-sense.

python benchmarks/paper.py DATA_DIR [--only SECTION ...]
"""

import dataclasses
import statistics
from functools import partial

import ours
import peers
from bench import Bench, dev_test, heading, row, spread, target_of
from ours import NO_CLUSTER_FEATURES, System

from spacy_hucrf.corpus.named import CORPORA
from spacy_hucrf.features.featurizer import Featurizer
from spacy_hucrf.features.templates import parse_templates
from spacy_hucrf.features.words import WordTable
from spacy_hucrf.pipeline.gold import collect_labels
from spacy_hucrf.workflow import paper
from spacy_hucrf.workflow.config import GAUSSIAN

TASKS = {"conll2003": "news slice", "conll2003-pos": "news slice", "snips": "assistant"}
# row: (clustering method, objective)
ROWS = {
    "G": ("cca", None),
    "R": ("cca", "rbm"),
    "B": ("brown", "clusters"),
    "C": ("cca", "clusters"),
    "S": ("mssg", "clusters"),
    "NS": ("np-mssg", "clusters"),
    "C+": ("cca-multisense", "clusters"),
}
# NER dev and test, POS dev and test, and the mean over the paper's own nine slot domains.
PUBLISHED = {
    "CRF": ("90.75 / 86.37", "95.51 / 94.99", "90.39"),
    "G": ("89.99 / 86.72", "95.14 / 95.08", "90.52"),
    "R": ("90.12 / 86.43", "95.42 / 94.14", "90.06"),
    "B": ("90.27 / 87.24", "95.55 / 95.33", "91.36"),
    "C": ("90.90 / 86.89", "95.67 / 95.23", "91.37"),
    "S": ("90.18 / 86.84", "95.48 / 95.07", "90.84"),
    "NS": ("90.14 / 85.66", "95.35 / 94.82", "90.36"),
    "C+": ("92.04 / 88.41", "95.88 / 95.48", "92.22"),
}
PAPER_EPOCHS, OUR_EPOCHS = 8, 4  # of fine-tuning, for each table's 63 runs
WIDE_ROWS = 100_000  # of θ, at 500 hidden units


def default_system(bench: Bench, label: str, name: str) -> System:
    method, objective = ROWS[label]
    trainer = {} if objective else {"init_theta": GAUSSIAN, "init_V": GAUSSIAN}
    return System(
        method=method, objective=objective, trainer=trainer, text=TASKS[name], epochs=OUR_EPOCHS
    )


def paper_system(bench: Bench, label: str, name: str) -> System:
    system = default_system(bench, label, name)
    docs = [ours.Example(doc, doc) for doc in bench.docs(name, "train")]
    n_labels = len(collect_labels(docs, target_of(name), None))
    return dataclasses.replace(
        system,
        epochs=PAPER_EPOCHS,
        preset=f"paper-{CORPORA[name].preset}",
        clustering=paper.clustering(system.method, n_labels, target_of(name)),
        pretraining=paper.PRETRAINING | {"max_rows": WIDE_ROWS},
        features_from="brown" if name == "snips" else None,
    )


def crf(bench: Bench, system: System, name: str) -> dict[str, float]:
    """CRFsuite on the very feature keys that the system's templates give, less its vectors."""
    block, words = system.component(name), ours.start(bench, system, name)["clusters"]
    templates = [t for t in parse_templates(block["templates"]) if "vector" not in t[0].attribute]
    featurizer = Featurizer(templates, block.get("patterns", {}), WordTable.from_clusters(words))
    return peers.crfsuite_scores(bench, name, peers.features_of(featurizer), biluo=False)


def table(bench: Bench, title: str, make_system) -> None:
    heading(title, *(column for name in TASKS for column in (name, "paper")))
    for label, published in PUBLISHED.items():
        cells = []
        for name in TASKS:
            system = make_system(bench, "G" if label == "CRF" else label, name)
            if label == "CRF":
                runs = [bench.cached(["crf", title, name], partial(crf, bench, system, name))]
            else:
                runs = ours.scores(bench, system, name)
            cells.append(dev_test(runs))
        row(label, *(cell for pair in zip(cells, published, strict=True) for cell in pair))


def paper_preset(bench: Bench) -> None:
    table(bench, "The paper's preset", paper_system)


def our_defaults(bench: Bench) -> None:
    table(bench, "Our defaults", default_system)


def senses(bench: Bench) -> None:
    """On all the raw text, five seeds, dev."""
    heading("dev", "C", "C+", "gain")
    for title, templates, names in (
        ("θ alone", NO_CLUSTER_FEATURES, ("conll2003", "ewt", "snips")),
        ("with cluster features and vectors", (), ("conll2003",)),
    ):
        for name in names:
            runs = [
                ours.scores(bench, System(method=method, templates=templates), name, range(5))
                for method in ("cca", "cca-multisense")
            ]
            one, many = (statistics.mean(run["dev"] for run in each) for each in runs)
            row(f"{name}, {title}", *(spread(each, "dev") for each in runs), f"{many - one:+.2f}")


if __name__ == "__main__":
    Bench.main(__doc__, paper_preset, our_defaults, senses)
