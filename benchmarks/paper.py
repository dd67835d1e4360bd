"""Tables 1 and 2 of Kim, Stratos and Sarikaya (2015). The rows differ in θ alone.

python benchmarks/paper.py DATA_DIR [--only SECTION ...]
"""

from functools import partial

import ours
import peers
from bench import Bench, dev_test, heading, row, spread
from ours import System

from spacy_hucrf.corpus.named import CORPORA
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.features.words import WordTable
from spacy_hucrf.workflow.prepare.config import GAUSSIAN

# task: (a slice of raw text, all of it)
TASKS = {
    "conll2003": ("news slice", "news"),
    "conll2003-pos": ("news slice", "news"),
    "snips": ("assistant", "assistant"),
}
# row: (clustering method, objective)
ROWS = {
    "G": (None, None),
    "R": ("cca", "rbm"),
    "B": ("brown", "clusters"),
    "C": ("cca", "clusters"),
    "S": ("mssg", "clusters"),
    "NS": ("np-mssg", "clusters"),
    "C+": ("cca-multisense", "clusters"),
}
SCALES = [
    {"init_V": 0.3, "margin": 10.0, "average_power": 0.0},
    {"init_V": 0.3, "margin": 30.0, "average_power": 0.0},
    {"init_V": 1.0, "margin": 30.0, "average_power": 0.0},
    {"init_V": 1.0, "margin": 30.0, "average_power": 2.0},
]


def system_of(label: str, name: str, whole: bool = False, **trainer: float) -> System:
    method, objective = ROWS[label]
    return System(
        preset=f"paper-{CORPORA[name].preset}",
        method=method,
        objective=objective,
        trainer=trainer | ({} if objective else {"init_theta": GAUSSIAN}),
        features_from="brown" if name == "snips" else None,
        text=TASKS[name][whole],
    )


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
    heading("dev", *TASKS)
    for trainer in SCALES:
        runs = (ours.scores(bench, system_of("G", name, **trainer), name, (0,)) for name in TASKS)
        row(trainer, *(spread(each, "dev") for each in runs))


def table(bench: Bench, labels: list[str], whole: bool = False, seeds: tuple = (0,)) -> None:
    for label in labels:
        systems = map(partial(system_of, label, whole=whole), TASKS)
        row(label, *map(dev_test, map(partial(ours.scores, bench, seeds=seeds), systems, TASKS)))


def random_start(bench: Bench) -> None:
    heading("dev / test", *TASKS)
    row("CRF", *(dev_test(crf(bench, name)) for name in TASKS))
    table(bench, ["G"], seeds=ours.SEEDS)


def on_a_slice(bench: Bench) -> None:
    heading("θ from a slice, dev / test", *TASKS)
    table(bench, [label for label in ROWS if label != "G"])


def on_all_text(bench: Bench) -> None:
    heading("θ from all the text, dev / test", *TASKS)
    table(bench, ["C", "C+"], whole=True)


if __name__ == "__main__":
    Bench.main(__doc__, scales, random_start, on_a_slice, on_all_text)
