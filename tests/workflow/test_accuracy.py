"""Scores on a small real corpus must not fall. The floors are 1.5 F1 under three seeds' mean."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared" / "data" / "crossner" / "politics"


@pytest.mark.skipif(not DATA.is_dir(), reason=f"CrossNER is not in {DATA}")
@pytest.mark.parametrize(
    ("vectors", "floor"), [("cca", 0.59), ("hf:google-bert/bert-base-cased", 0.63)]
)
def test_dev_f1_from_200_sentences(run, vectors, floor):
    run(train=DATA / "train.txt", dev=DATA / "dev.txt", lang="en", vectors=vectors)
    assert json.loads(Path("metrics/mine.json").read_text())["dev"]["ents_f"] > floor
