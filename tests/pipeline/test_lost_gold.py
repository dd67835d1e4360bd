"""Gold that can never be predicted is counted and warned of."""

import pytest
import toy
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_hucrf import HucrfWarning

pytestmark = pytest.mark.filterwarnings("error::spacy_hucrf.HucrfWarning")


def lost(nlp, kind):
    words, ents, starts = ["at", "Elm", "St", "Oslo"], ["O", "B-LOC", "I-LOC", "I-LOC"], None
    if kind == "blank line":
        words[2] = "\n\n"
    elif kind == "white space":
        words[3] = "\u200b"
    elif kind == "sentence start":
        starts = [True, False, False, True]
    reference = Doc(nlp.vocab, words, ents=ents)
    if kind == "overlap":
        reference.spans["key"] = [Span(reference, 1, 3, "LOC"), Span(reference, 2, 4, "LOC")]
    if kind == "tokenizer":
        words = ["at Elm", "St", "Oslo"]
    return Example(Doc(nlp.vocab, words, sent_starts=starts), reference)


@pytest.mark.parametrize(
    "kind, count",
    [
        ("blank line", 3),
        ("white space", 3),
        ("sentence start", 3),
        ("tokenizer", 3),
        ("overlap", 6),
    ],
)
def test_lost_gold_is_counted_once(trained, kind, count):
    nlp = toy.blank(spans_key="key")
    examples = toy.examples_of(nlp) + [lost(nlp, kind) for _ in range(3)]
    with pytest.warns(HucrfWarning, match=f"{kind}.*: {count} in the training data") as caught:
        toy.train(nlp, examples, 2)
        nlp.update([lost(nlp, kind)])
    assert [warning.category for warning in caught].count(HucrfWarning) == 1
    with pytest.warns(HucrfWarning, match=f"{kind}.*: {count} in this batch"):
        toy.copy_of(trained, spans_key="key").update(examples)


def test_white_space_within_and_beside_an_entity_is_no_loss():
    nlp = toy.blank()
    text = "at Elm St\nOslo \n\n now"
    example = Example.from_dict(nlp.make_doc(text), {"entities": [(3, 14, "LOC")]})
    assert toy.ents(toy.train(nlp, [example] * 5)(text)) == [("Elm St\nOslo", "LOC")]


def test_tags_on_white_space_are_counted():
    nlp = toy.blank(target="tag")
    doc = Doc(nlp.vocab, ["a", "\n", "b", "\u200b"], tags=["x", "_SP", "y", "z"])
    with pytest.warns(HucrfWarning, match="tags on white space.*: 1 in"):
        nlp.initialize(lambda: [Example(doc, doc)])
