"""A model of format version 2, with subword vectors and normal spelling, must keep its answers.

`python tests/model/test_golden_v2.py`, with tests/support on PYTHONPATH, made it. Keep it as it is.
"""

import json
import string
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import toy
from tokenizers import Tokenizer, models, pre_tokenizers

from spacy_hucrf.base import storage
from spacy_hucrf.model.features.subwords import SubwordTable
from spacy_hucrf.pipeline import resources

GOLDEN = Path(__file__).parent / "golden" / "v2"
TEMPLATES = ["lower[-1,0]", "shape[0]", "lexicon:places[0]", "subword_vector[-1,0]"]
TEXTS = [
    toy.TEXT,
    "we met Zoë in MÁLAGA",
    "we met Zoe\u0308 \u200b in Ma\u0301\u00adlaga",
    "\ufeffAnn likes \u0645\u06cc\u200c\u0631\u0648\u0645 ry\u200de bread 🙂",
]


def answers(data):
    return toy.readings(data, TEXTS, 3)


def test_the_golden_model_gives_its_answers(instruction_set):
    expected = json.loads((GOLDEN / "expected.json").read_text())
    found = answers((GOLDEN / "subwords.hucrf").read_bytes())
    assert found == [[labels, pytest.approx(log_p, abs=0.05)] for labels, log_p in expected]


def make_golden(scratch):
    letters = [*string.ascii_letters, "ë", "á"]
    pieces = ["[UNK]", "Ann", "York", "tea", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({x: i for i, x in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    rows = np.random.default_rng(0).normal(size=(len(pieces), 12))
    table = SubwordTable.build(tokenizer.to_str(), rows)
    places = scratch / "places.txt"
    places.write_text("\n".join([*toy.VALUES["LOC"], "Málaga"]), encoding="utf-8")
    initialize = {"subwords": "tiny", "lexicons": {"places": str(places)}}
    with mock.patch.object(resources, "_borrow_subwords", return_value=table):
        data = toy.pipe(toy.train(toy.blank(initialize, templates=TEMPLATES, hidden=8))).to_bytes()
    GOLDEN.mkdir()
    (GOLDEN / "subwords.hucrf").write_bytes(data)
    (GOLDEN / "expected.json").write_text(json.dumps(answers(data), indent=1) + "\n")


if __name__ == "__main__":
    assert storage.FORMATS["model"][0] == 2
    with tempfile.TemporaryDirectory() as folder:
        make_golden(Path(folder))
