"""A tagger follows the vectors of the pipeline that it is in."""

import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc
from spacy.vectors import Vectors

from spacy_hucrf import HucrfError

pytestmark = pytest.mark.filterwarnings("error::spacy_hucrf.HucrfWarning")


CAT, RAN = np.eye(20, dtype="f")[-2:]


def with_vectors(nlp, **vectors):
    for word, vector in vectors.items():
        nlp.vocab.set_vector(word, vector)
    return nlp


@pytest.fixture
def by_vector():
    """Tags a word cat, ran or none by its vector alone."""
    nlp = toy.blank(
        target="tag", templates=["pipeline_vector[0]"], trainer={"dropout": 0, "transitions": False}
    )
    docs = [Doc(nlp.vocab, [word], tags=[word]) for word in ("cat", "ran", "none")]
    return toy.train(with_vectors(nlp, cat=CAT, ran=RAN, dog=CAT), toy.examples_of(nlp, docs * 9))


def tags(nlp, text="dog Yak"):
    found = [token.tag_ for token in nlp(text)]
    assert toy.pipe(nlp).tag_words([text.split()]) == [found]
    return found


def test_answers_follow_every_change_to_the_vectors(by_vector):
    vocab = by_vector.vocab
    assert tags(by_vector) == ["cat", "none"]
    vocab.set_vector("dog", RAN)
    assert tags(by_vector) == ["ran", "none"]
    vocab.set_vector("yak", CAT)
    assert tags(by_vector) == ["ran", "cat"]
    vocab.vectors.add("yak", row=vocab.vectors.find(key="ran"))
    assert tags(by_vector) == ["ran", "ran"]
    vocab.vectors.data = np.asfortranarray(vocab.vectors.data, np.float64)
    vocab.vectors.data[vocab.vectors.find(key="dog")] = CAT
    assert tags(by_vector) == ["cat", "ran"]


def test_unchanged_vectors_keep_the_cache(by_vector):
    featurizer = toy.pipe(by_vector).crf.featurizer
    cache = featurizer._cache
    tags(by_vector), tags(by_vector)
    assert featurizer._cache is cache


@pytest.mark.filterwarnings("ignore:.*W113")
def test_a_sourced_tagger_reads_each_pipeline_s_own_vectors(by_vector):
    assert tags(by_vector) == ["cat", "none"]
    other = with_vectors(spacy.blank("en"), dog=RAN, Yak=CAT)
    other.add_pipe("hucrf_tagger", source=by_vector)
    assert [token.tag_ for token in other("dog Yak")] == ["ran", "cat"]
    assert toy.pipe(other).tag_words([["dog", "Yak"]]) == [["ran", "cat"]]
    assert [token.tag_ for token in by_vector("dog Yak")] == ["cat", "none"]
    for vector, tag in ((CAT, "cat"), (RAN, "ran")):
        table = np.tile(vector, (10, 1))
        other.vocab.vectors = Vectors(data=table, mode="floret", minn=2, maxn=3, hash_count=1)
        assert [token.tag_ for token in other("dog Yak")] == [tag, tag]
    other.vocab.vectors = Vectors()
    with pytest.raises(HucrfError, match="20-wide vectors"):
        other("dog Yak")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_in_the_vectors_is_an_error(by_vector, value):
    tags(by_vector)
    by_vector.vocab.set_vector("dog", np.full(20, value, "f"))
    with pytest.raises(HucrfError, match="NaN or infinity, in the vector for 'dog'"):
        by_vector("dog")
    with pytest.raises(HucrfError, match="NaN or infinity, in row 2"):
        toy.train(by_vector)
