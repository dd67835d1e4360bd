"""Tables 1 and 2 of Kim, Stratos and Sarikaya (2015). The rows differ in θ alone.

python benchmarks/paper.py DATA_DIR [--only SECTION ...]
"""

import statistics
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import ours
import peers
from bench import Bench, dev_test, heading, row, spread
from ours import System

from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.corpus.named import CORPORA
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.features.words import WordTable
from spacy_hucrf.workflow.prepare.config import GAUSSIAN

NER, POS, SLOTS = "conll2003", "conll2003-pos", "snips"
TEXTS = {NER: "news, 2M", POS: "news, 2M", SLOTS: "assistant"}  # the raw text of every row
OUR_TEST = {"sense_test": "classes", "split": "content", "decay": 1, "max_senses": 5}
# row: (clustering method, objective, changes to the preset's clustering)
ROWS: dict[str, tuple] = {
    "G": (None, None, {}),
    "R": ("cca", "rbm", {}),
    "B": ("brown", "clusters", {}),
    "C": ("cca", "clusters", {}),
    "S": ("mssg", "clusters", {}),
    "NS": ("np-mssg", "clusters", {}),
    "C+": ("cca-multisense", "clusters", {}),
    "C+, our test": ("cca-multisense", "clusters", OUR_TEST),
}
# The paper's test scores for NER, POS and slots
PUBLISHED = {
    "CRF": (86.37, 94.99, 90.39),
    "G": (86.72, 95.08, 90.52),
    "R": (86.43, 94.14, 90.06),
    "B": (87.24, 95.33, 91.36),
    "C": (86.89, 95.23, 91.37),
    "S": (86.84, 95.07, 90.84),
    "NS": (85.66, 94.82, 90.36),
    "C+": (88.41, 95.48, 92.22),
}
WITH_SEEDS = ("G", "C", "C+", "C+, our test")
LARGER = {"n_clusters": 64, "rank": 50}
# Choices that Figure 4 leaves open, as a row and changes to its clustering.
CHOICES = [
    ("C+", {"max_senses": 2}),
    ("C+", {"max_senses": 4}),
    ("C+", {"split": "content"}),
    ("C+", {"split": "capitalised"}),
    ("C", LARGER),
    ("C+", LARGER),
    ("C+, our test", LARGER),
]
SCALES = [
    {"init_V": 0.3, "margin": 10.0, "average_power": 0.0},
    {"init_V": 0.3, "margin": 30.0, "average_power": 0.0},
    {"init_V": 1.0, "margin": 30.0, "average_power": 0.0},
    {"init_V": 1.0, "margin": 30.0, "average_power": 2.0},
]


def system_of(label: str, name: str, **trainer: float) -> System:
    method, objective, clustering = ROWS[label]
    return System(
        preset=f"paper-{CORPORA[name].preset}",
        method=method,
        objective=objective,
        clustering=clustering,
        trainer=trainer | ({} if objective else {"init_theta": GAUSSIAN}),
        features_from="brown" if name == SLOTS else None,
        text=TEXTS[name],
    )


def runs_of(bench: Bench, system: System, name: str, seeds: tuple = (0,)) -> list[dict[str, float]]:
    """Each seed is that of the clusters, of θ and of fine-tuning."""
    seeded = ((replace(system, theta_seed=seed), seed) for seed in seeds)
    return [ours.scores(bench, own, name, (seed,))[0] for own, seed in seeded]


def crf(bench: Bench, name: str) -> list[dict[str, float]]:
    """CRFsuite on the very feature keys of row G, with its BILUO states."""
    system = system_of("G", name)

    def run() -> dict[str, float]:
        block, clusters = system.component(name), ours.start(bench, system, name).get("clusters")
        words = WordTable.from_clusters(clusters) if clusters else None
        featurizer = Featurizer(
            parse_templates(block["templates"]), block.get("patterns", {}), words
        )
        return peers.crfsuite_scores(bench, name, peers.features_of(featurizer))

    return [bench.cached(["crf", name], run)]


def scales(bench: Bench) -> None:
    """On row G with one seed. The presets take the best mean, for every row."""
    heading("dev", *TEXTS)
    for trainer in SCALES:
        runs = (runs_of(bench, system_of("G", name, **trainer), name) for name in TEXTS)
        row(trainer, *(spread(each, "dev") for each in runs))


def table(bench: Bench) -> None:
    heading("dev / test", *TEXTS)
    found = {"CRF": [crf(bench, name) for name in TEXTS]}
    for label in ROWS:
        seeds = ours.SEEDS if label in WITH_SEEDS else (0,)
        found[label] = [runs_of(bench, system_of(label, name), name, seeds) for name in TEXTS]
    for label in found:
        row(label, *map(dev_test, found[label]))
    draw(found)


def draw(found: dict[str, list[list[dict[str, float]]]]) -> None:
    """As gains over G, since our features and slots are not the paper's."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    titles = "NER, F1", "POS, accuracy", "Slots, F1"
    for i, (title, axes) in enumerate(zip(titles, figure.subplots(1, 3, sharey=True), strict=True)):
        scores = [[run["test"] for run in tasks[i]] for tasks in found.values()]
        start = statistics.mean(run["test"] for run in found["G"][i])
        gains = [statistics.mean(own) - start for own in scores]
        errors = [statistics.stdev(own) if own[1:] else 0 for own in scores]
        theirs = [own[i] - PUBLISHED["G"][i] for own in PUBLISHED.values()]
        axes.barh([y - 0.2 for y in range(len(gains))], gains, 0.4, xerr=errors, label="Ours")
        axes.barh([y + 0.2 for y in range(len(theirs))], theirs, 0.4, label="Published")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(title=title, xlabel="Gain over G on test", ylim=(len(found) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=5)
        axes.set_yticks(range(len(found)), list(found))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(Path(__file__).parent.parent / "docs" / "papers" / "kim-2015.png", dpi=110)


def choices(bench: Bench) -> None:
    names = NER, SLOTS
    heading("dev", "Changed", *names)
    for label, changes in CHOICES:
        systems = (system_of(label, name) for name in names)
        changed = (replace(own, clustering=own.clustering | changes) for own in systems)
        runs = map(partial(runs_of, bench), changed, names)
        row(label, changes, *(spread(each, "dev") for each in runs))


def senses(bench: Bench) -> None:
    heading("Share of tokens whose word has several senses", *TEXTS)
    for label in ("C+", "C+, our test"):
        cells = []
        for name in TEXTS:
            folder = ours.clusters(bench, system_of(label, name), name)
            arrays = PseudoLabels(folder).read_senses()[1]
            is_split = np.repeat(arrays["n_senses"] > 1, arrays["n_senses"])
            cells.append(f"{np.average(is_split[1:], weights=arrays['counts'][1:]):.0%}")
        row(label, *cells)


def amounts(bench: Bench) -> None:
    labels = ("C", "C+")
    heading("NER dev", *labels)
    for text in ("news, 2M", "news, 7M", "news"):
        systems = (replace(system_of(label, NER), text=text) for label in labels)
        row(text, *(spread(runs_of(bench, system, NER), "dev") for system in systems))


if __name__ == "__main__":
    Bench.main(__doc__, table, senses, choices, amounts, scales)
