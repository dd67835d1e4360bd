"""Annotation that is already on the Doc."""

import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, Span


def with_entity(nlp, start, end, label):
    doc = nlp.make_doc(toy.TEXT)
    doc.ents = [Span(doc, start, end, label, kb_id="Q1", span_id="id")]
    return doc


@pytest.mark.parametrize("label", ["FOOD", "UNSEEN"])
@pytest.mark.parametrize("split", [False, True])
def test_an_existing_entity_is_kept_exactly(trained, label, split):
    doc = with_entity(trained, 4, 6, label)
    doc[5].is_sent_start = split
    found = [(span.text, span.label_, span.kb_id_, span.id_) for span in trained(doc).ents]
    assert found == [("Bo Lind", "PER", "", ""), ("New York", label, "Q1", "id")]


def test_blocked_tokens_stay_blocked_and_an_existing_outside_does_not(trained):
    doc = trained.make_doc(toy.TEXT)
    doc.set_ents([], blocked=[doc[4:6]], default="outside")
    assert toy.ents(trained(doc)) == toy.ENTS[:1]
    assert [token.ent_iob_ for token in doc[4:6]] == ["B", "B"]


def test_an_entity_ruler_comes_first(trained):
    nlp = toy.copy_of(trained)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "ORG", "pattern": "New York"}])
    assert toy.ents(nlp(toy.TEXT)) == [("Bo Lind", "PER"), ("New York", "ORG")]


def test_overwrite_drops_existing_labels_and_their_ids(trained):
    nlp = toy.copy_of(trained, overwrite=True)
    doc = nlp(with_entity(nlp, 3, 5, "UNSEEN"))
    assert toy.ents(doc) == toy.ENTS
    assert not any(token.ent_id or token.ent_kb_id for token in doc)


@pytest.mark.parametrize("overwrite, first", [(False, ["noun", "mine"]), (True, ["propn"] * 2)])
def test_existing_tags(overwrite, first):
    nlp = toy.train(toy.blank(target="tag", overwrite=overwrite))
    doc = nlp.make_doc("Bo Lind \n likes tea")
    doc[0].tag_, doc[1].tag_ = "noun", "mine"
    assert [token.tag_ for token in nlp(doc)] == [*first, "_SP", "verb", "noun"]


def test_output_to_spans_leaves_entities_alone(trained):
    nlp = toy.copy_of(trained, spans_key="found")
    docs = list(nlp.pipe([with_entity(nlp, 3, 5, "OLD"), "", f"\n{toy.TEXT}"]))
    found = [[(span.text, span.label_) for span in doc.spans["found"]] for doc in docs]
    assert found == [toy.ENTS, [], toy.ENTS]
    assert [toy.ents(doc) for doc in docs] == [[("to New", "OLD")], [], []]


WORDS = st.sampled_from(["Bo", "Lind", "New", "York", "to", "tea", " ", "\n\n"])
PIECES = st.tuples(
    st.lists(st.tuples(WORDS, st.sampled_from([False, False, True])), min_size=1, max_size=3),
    st.sampled_from([None, None, "LOC", "PER", "UNSEEN", ""]),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(PIECES, min_size=1, max_size=5))
def test_any_existing_labels_are_kept_and_predictions_are_well_formed(trained, pieces):
    words, starts = zip(*(token for tokens, _ in pieces for token in tokens), strict=True)
    doc = Doc(trained.vocab, list(words), sent_starts=list(starts))
    spans, end = [], 0
    for tokens, label in pieces:
        end += len(tokens)
        if label is not None:
            spans.append(Span(doc, end - len(tokens), end, label))
    doc.set_ents([s for s in spans if s.label], blocked=[s for s in spans if not s.label])
    before = {(span.start, span.end, span.label_) for span in doc.ents}

    after = {(span.start, span.end, span.label_) for span in trained(doc).ents}

    assert before <= after
    for start, end, _ in after - before:
        assert not any(span.start < end and start < span.end for span in spans)
        assert not (doc[start].is_space or doc[end - 1].is_space)
        assert not any(starts[start + 1 : end]) and "\n\n" not in words[start:end]
