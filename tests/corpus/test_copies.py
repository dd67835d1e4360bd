import random
import re

import pytest
import spacy
import toy
from spacy.tokens import Doc

from spacy_hucrf.corpus import copies
from spacy_hucrf.corpus.copies import group_copies
from spacy_hucrf.corpus.labelled import split_docs
from spacy_hucrf.model.targets import ENTS, MORPH, POS, TAG
from spacy_hucrf.tools.judge.unseen import unseen

NLP = spacy.blank("xx")


def marked(text):
    """[Ann] is a PER."""
    doc, spans = NLP(re.sub(r"[][]", "", text)), []
    for i, found in enumerate(re.finditer(r"\[.*?\]", text)):
        spans.append(doc.char_span(found.start() - 2 * i, found.end() - 2 * i - 2, "PER"))
    doc.set_ents(spans)
    return doc


@pytest.mark.parametrize(
    ("a", "b", "together"),
    [
        ("Send an e-mail to [Ann].", "SEND  AN EMAIL TO Ann", True),
        ("Call [Ann]", "call [Di van Dam]!", True),
        ("Order 17 of 3 May is late", "Order A-9001 of 12 May is late", True),
        ("[Ann] will call you on Monday", "[Bo Lind] will call you on Friday", True),
        ("Позвоните [Анне] завтра", "позвоните [Борису Петрову] завтра", True),
        ("Call [Ann]", "Ask [Ann]", False),
        ("[Ann] will call you on Monday", "[Ann] left for good on Monday", False),
        ("[Ann] 12", "[Bo] 13", False),
        ("!", "?", False),
    ],
)
def test_what_counts_as_a_near_copy(a, b, together):
    assert group_copies([marked(a), marked(b)]) == ([[0, 1]] if together else [[0], [1]])


def test_names_are_slots_in_tagged_text_too():
    docs = toy.references(NLP.vocab, 40)[:: len(toy.FRAMES)]
    for doc in docs:
        doc.set_ents([], default="missing")
    assert len({doc.text for doc in docs}) > 1 and len(group_copies(docs)) == 1


def test_a_chain_of_near_copies_does_not_join_unlike_texts():
    words = [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    docs = [Doc(NLP.vocab, words[i : i + 8]) for i in range(16)]
    assert all(group[-1] - group[0] < 8 for group in group_copies(docs))


def test_each_text_is_compared_with_few_others(monkeypatch):
    rng, compared = random.Random(0), []
    monkeypatch.setattr(copies, "_within", lambda *pair: compared.append(pair))
    group_copies([Doc(NLP.vocab, rng.choices("abcdefgh", k=9)) for _ in range(2000)])
    assert 0 < len(compared) <= 4 * 2000


@pytest.mark.parametrize("one_document", [False, True])
def test_no_template_is_on_both_sides_of_a_split(one_document):
    docs = toy.references(NLP.vocab, 200)
    if one_document:
        for doc in docs:
            for token in doc:
                token.is_sent_start = token.i == 0
        docs = [Doc.from_docs(docs)]
    parts = split_docs(docs, 0).values()
    verbs = [{t.text for doc in own for t in doc if t.pos_ == "VERB"} for own in parts]
    assert list(map(len, verbs)) == [2, 1, 1] and sum(map(len, parts)) == 200


def test_one_template_is_still_split_with_its_copies_together():
    docs = toy.references(NLP.vocab, 200)[:: len(toy.FRAMES)]
    texts = [{doc.text for doc in own} for own in split_docs(docs, 0).values()]
    assert all(texts) and sum(map(len, texts)) == len({doc.text for doc in docs})


def test_a_group_that_is_too_large_to_hold_out_is_trained_on():
    docs = [marked("Call [Ann]")] * 60 + [marked(f"say {'x' * i}") for i in range(1, 41)]
    for seed in range(20):
        assert [len(own) for own in split_docs(docs, seed).values()] == [80, 10, 10]


@pytest.mark.parametrize(
    ("held_out", "left", "counts"),
    [
        (["Ask [Bo] about it."], ["Bo"], (1, 0, 0)),
        (["Please call [Cy] today.", "Ask [Bo] about it."], ["Bo"], (2, 1, 1)),
        (["Please call [Cy] today. Ask [Bo] about it."], ["Bo"], (2, 1, 1)),
        (["Please call [Cy] today.", "please call [ANN] today"], ["Cy"], (2, 2, 1)),
        (["Please call [Ann] today."], ["Ann"], (1, 1, 0)),
    ],
)
def test_what_is_left_to_score_on(held_out, left, counts):
    docs, *found = unseen(list(map(marked, held_out)), [marked("Please call [Ann] today.")], ENTS)
    assert [ent.text for doc in docs for ent in doc.ents] == left and tuple(found) == counts


@pytest.mark.parametrize("target", [TAG, POS, MORPH])
def test_a_known_sentence_stays_as_context_without_its_tags(target):
    def tagged(text):
        n = len(words := text.split())
        return Doc(NLP.vocab, words, tags=["x"] * n, pos=["X"] * n, morphs=["A=b"] * n)

    whole = tagged("we left early . they stayed")
    (doc,) = unseen([whole], [tagged("we left early .")], target).docs
    assert doc.text == whole.text and [len(target.marks(x)) for x in (doc, whole)] == [2, 6]
