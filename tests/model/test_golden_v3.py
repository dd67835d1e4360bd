"""A model of format version 3, with phrases and spared labels, must keep its answers.

`python tests/model/test_golden_v3.py`, with tests/support on PYTHONPATH, made it. Keep it as it is.
"""

import json
import tempfile
from pathlib import Path

import pytest
import toy

from spacy_hucrf.base import storage

GOLDEN = Path(__file__).parent / "golden" / "v3"
TEMPLATES = ["lower[-1,0]", "shape[0]", "lexicon:places[0]", "regex:name[0]"]
TEXTS = [
    toy.TEXT,
    "we met Al van Dyke in GIESSEN",
    "we met al van dyke in st. albans",
    "cy flew to İZMİR and 北 京 .",
]


def answers(data):
    return toy.readings(data, TEXTS, 3)


def test_the_golden_model_gives_its_answers(instruction_set):
    expected = json.loads((GOLDEN / "expected.json").read_text())
    data = (GOLDEN / "phrases.hucrf").read_bytes()
    assert answers(data) == [[labels, pytest.approx(x, abs=0.05)] for labels, x in expected]
    assert toy.pipe(toy.blank()).from_bytes(data).crf.spared == set(toy.VALUES)


def make_golden(scratch):
    places = scratch / "places.txt"
    entries = [*toy.VALUES["LOC"], "Gießen", "St. Albans", "Izmir", "北京"]
    places.write_text("\n".join(entries), encoding="utf-8")
    patterns = {"name": r"[A-Z]\w+ van [A-Z]\w+"}
    initialize = {"lexicons": {"places": str(places)}}
    tagger = toy.pipe(
        toy.train(toy.blank(initialize, templates=TEMPLATES, patterns=patterns, hidden=8))
    )
    tagger.add_label("DAY")
    GOLDEN.mkdir()
    (GOLDEN / "phrases.hucrf").write_bytes(data := tagger.to_bytes())
    (GOLDEN / "expected.json").write_text(json.dumps(answers(data), indent=1) + "\n")


if __name__ == "__main__":
    assert storage.FORMATS["model"][0] == 3
    with tempfile.TemporaryDirectory() as folder:
        make_golden(Path(folder))
