"""target = "morph" beside spaCy's CPU morphologizer, on the same documents and no raw text.

python benchmarks/morphology.py DATA_DIR [--only SECTION ...]
"""

from functools import partial

import peers
import runs
from bench import Bench, dev_test, heading, row


def compare(bench: Bench, name: str) -> None:
    peer = bench.cached(["spacy", name], partial(peers.spacy_scores, bench, name))
    heading("morph_acc, dev / test", "hucrf_tagger", "spaCy")
    row(name, dev_test(runs.scores(bench, name, runs.SEEDS[:1])), dev_test([peer]))


def english(bench: Bench) -> None:
    compare(bench, "ewt-morph")


def slovenian(bench: Bench) -> None:
    compare(bench, "sl-morph")


if __name__ == "__main__":
    Bench.main(__doc__, english, slovenian)
