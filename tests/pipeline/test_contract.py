"""Where the tagger must act as spaCy's own components do."""

from types import SimpleNamespace

import numpy as np
import pytest
import spacy
import toy
from spacy.attrs import ORTH
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_hucrf import HucrfError, HucrfWarning
from spacy_hucrf.model.features.vectors import N_SOURCE_COLUMNS, PipelineVectors, check_finite


def test_a_scorer_gets_the_labels_and_the_spans_key(trained):
    nlp = toy.copy_of(trained, spans_key="mine")
    toy.pipe(nlp).scorer = lambda examples, **settings: settings
    assert toy.pipe(nlp).score([]) == {"labels": ("FOOD", "LOC", "PER"), "spans_key": "mine"}
    assert toy.pipe(nlp).score([], labels=["A"])["labels"] == ["A"]
    toy.pipe(nlp).scorer = lambda examples: {"n": len(examples)}
    assert toy.pipe(nlp).score([]) == {"n": 0}


@pytest.mark.parametrize(
    ("settings", "assigns", "score"),
    [
        ({}, {"doc.ents", "token.ent_iob", "token.ent_type"}, "ents_f"),
        ({"target": "pos"}, {"token.pos"}, "pos_acc"),
        ({"target": "tag"}, {"token.tag"}, "tag_acc"),
        ({"spans_key": "sc"}, {"doc.spans"}, "spans_sc_f"),
    ],
)
def test_it_claims_only_what_it_sets(settings, assigns, score):
    nlp = toy.blank(**settings)
    assert set(nlp.analyze_pipes()["summary"]["hucrf_tagger"]["assigns"]) == assigns
    assert nlp.config["training"]["score_weights"][score] == 1


def test_the_model_can_be_excluded(trained):
    tagger = toy.pipe(trained)
    fresh = toy.blank()
    for data, exclude in ((tagger.to_bytes(exclude=["model"]), []), (tagger.to_bytes(), ["model"])):
        assert toy.pipe(fresh).from_bytes(data, exclude=exclude).labels == tagger.labels
        with pytest.raises(HucrfError, match="not been trained"):
            fresh(toy.TEXT)
    toy.pipe(fresh).from_bytes(tagger.to_bytes(exclude=["vocab"]), exclude=["vocab"])
    assert toy.ents(fresh(toy.TEXT)) == toy.ENTS


@pytest.mark.parametrize("rehearses", [False, True])
def test_rehearsal_keeps_the_old_labels(rehearses):
    nlp = toy.blank()
    toy.train(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=["PER", "LOC"])))
    food = [doc for doc in toy.references(nlp.vocab, labels=["FOOD"]) if doc.ents]
    for doc in food:
        doc.user_data["hucrf_annotated_labels"] = list(toy.VALUES)
    raw = [doc.text for doc in toy.references(nlp.vocab, seed=1)]
    optimizer = nlp.resume_training()
    for _ in range(12):
        nlp.update(toy.examples_of(nlp, food), sgd=optimizer)
        if rehearses:
            nlp.rehearse([Example.from_dict(nlp.make_doc(x), {}) for x in raw], sgd=optimizer)
    found = toy.ents(nlp("Ann likes tea ."))
    assert found == [("Ann", "PER")] * rehearses + [("tea", "FOOD")]


def test_rehearsal_needs_resume_training(trained):
    nlp = toy.copy_of(trained)
    with pytest.warns(HucrfWarning, match="resume_training"):
        nlp.rehearse(toy.examples_of(nlp))


def vectors_of(vocab, words):
    source, sources = PipelineVectors(2, True), np.zeros((len(words), N_SOURCE_COLUMNS), np.uint64)
    return source, sources, source.find(words, vocab, sources).tolist()


@pytest.mark.parametrize("attr", ["ORTH", "LOWER", "NORM"])
def test_vectors_are_found_by_their_attribute(attr):
    vocab, words = spacy.blank("en").vocab, ["Apple", "£"]
    data = np.arange(8, dtype="f").reshape(4, 2)
    vocab.vectors = Vectors(data=data, keys=["Apple", "apple", "£", "$"], attr=attr)
    assert vectors_of(vocab, words)[2] == [vocab.get_vector(word).tolist() for word in words]


class OnGpu:
    """As much of a CuPy array as matters."""

    def __init__(self, array):
        self.get = lambda: array

    def __len__(self):
        return len(self.get())

    def __getitem__(self, rows):
        return OnGpu(self.get()[rows])

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")


def test_a_table_on_the_gpu():
    data, keys = np.array([[1, 2]], "f"), {spacy.strings.get_string_id("a"): 0}
    table = SimpleNamespace(data=OnGpu(data), shape=(1, 2), key2row=keys, mode="default", attr=ORTH)
    check_finite(table)
    source, sources, found = vectors_of(vocab := SimpleNamespace(vectors=table), ["a", "b"])
    assert found == [[1, 2], [0, 0]] and source.are_current(vocab, sources)
    data[0] = 3
    assert not source.are_current(vocab, sources)
