"""A model of format version 3 with rules, whose terms are stored as hashes, must keep its matches.

Running this file, with tests/support on PYTHONPATH, made it. Keep it as it is.
"""

import tempfile
from pathlib import Path

import srsly
import toy

from spacy_hucrf.base import storage

GOLDEN = Path(__file__).parent / "golden" / "v3" / "rules.hucrf"
RULES = [
    {"label": "DRUG", "term": "Süßholz tea-bag"},
    {"label": "ORG", "term": "WHO"},
    {"label": "ORG", "term": "Apple", "case": "capital"},
    {"label": "ID", "regex": r"\d{3}-\d{2}"},
    {"label": "DOSE", "pattern": [{"LIKE_NUM": True}, {"LOWER": "mg"}]},
]
TEXT = "buy SÜßHOLZ tea - bag , who , WHO , apple , APPLE , 123-45 , seven mg now"
FOUND = "DRUG SÜßHOLZ tea - bag", "ORG WHO", "ORG APPLE", "ID 123-45", "DOSE seven mg"


def test_the_golden_model_finds_what_its_rules_match():
    toy.pipe(nlp := toy.blank(lang="en")).from_bytes(GOLDEN.read_bytes())
    assert tuple(f"{x.label_} {x}" for x in nlp(TEXT).ents if x.label_ not in toy.VALUES) == FOUND


if __name__ == "__main__":
    assert storage.FORMATS["model"][0] == 3 and not GOLDEN.exists()
    with tempfile.TemporaryDirectory() as folder:
        srsly.write_jsonl(path := Path(folder, "rules.jsonl"), RULES)
        nlp = toy.train(toy.blank({"rules": str(path)}, lang="en", hidden=8))
        GOLDEN.write_bytes(toy.pipe(nlp).to_bytes())
