"""A model of format version 4, with an inner layer and intents, must keep its answers.

`python tests/model/test_golden_v4.py`, with tests/support on PYTHONPATH, made it. Keep it as it is.
"""

import json
from pathlib import Path

import pytest
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage

GOLDEN = Path(__file__).parent / "golden" / "v4"
TEXTS = [toy.NESTED_TEXT, "we met Cy in Paris United", "buy jam now", "zzz"]


def tagging(data):
    nlp = toy.blank(target="spans", confidence=True)
    toy.pipe(nlp).from_bytes(data)
    return nlp


def answers(data):
    """The probability of each span and of each intent."""
    return [
        {f"{x.text}/{x.label_}": x._.hucrf_tagger_confidence for x in doc.spans["sc"]} | doc.cats
        for doc in tagging(data).pipe(TEXTS)
    ]


def test_the_golden_model_gives_its_answers(instruction_set):
    expected = json.loads((GOLDEN / "expected.json").read_text())
    found = answers((GOLDEN / "heads.hucrf").read_bytes())
    assert found == [pytest.approx(own, abs=0.005) for own in expected]


@pytest.mark.parametrize(
    "change", [{"layers": 3}, {"layers": 1}, {"intents": []}, {"intents": ["a", "b", "c", ""]}]
)
def test_heads_that_do_not_fit_their_arrays_are_refused(change):
    meta, arrays = storage.read(GOLDEN / "heads.hucrf", "model")
    with pytest.raises(HucrfError, match="damaged"):
        tagging(storage.dumps("model", meta | change, arrays))


def make_golden():
    def docs(vocab, seed=0):
        found = toy.nested(vocab, seed=seed)
        for doc, request in zip(found, toy.requests(vocab), strict=True):
            doc.cats = request.cats
        return found

    nlp = toy.with_layers(docs, intents=True, hidden=8)
    toy.pipe(nlp).crf.temperatures = toy.pipe(nlp).crf.temperatures._make([3.0, 4.0])
    GOLDEN.mkdir()
    (GOLDEN / "heads.hucrf").write_bytes(data := toy.pipe(nlp).to_bytes())
    (GOLDEN / "expected.json").write_text(json.dumps(answers(data), indent=1) + "\n")


if __name__ == "__main__":
    assert storage.FORMATS["model"][0] == 4
    make_golden()
