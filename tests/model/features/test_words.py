"""Clusters and vectors as features."""

import numpy as np
import pytest
import toy
from spacy.tokens import Doc

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.model.features.featurizer import Featurizer, Tokens
from spacy_hucrf.model.features.templates import parse_templates
from spacy_hucrf.model.features.words import WordTable

WORDS = ["the", "Oslo", "tea", "oslo", "Zanzibar", "yam"]  # in order of frequency


@pytest.mark.parametrize("template", ["cluster64[0]", "vector[0]"])
def test_labels_carry_over_to_similar_words_in_any_casing(tmp_path, template):
    words = {
        "strings": storage.pack_strings(["cat", "dog", "ran", "sat"]),
        "counts": np.array([90, 80, 70, 60]),
        "cluster64": np.array([0, 0, 1, 1], np.int16),
        "vectors": np.array([[1, 0], [2, 0.2], [0, 1], [0.1, 3]], np.float32),
    }
    storage.write(tmp_path / "words.hucrf", "words", {}, words)
    nlp = toy.blank({"clusters": str(tmp_path)}, target="tag", templates=[template])
    docs = [Doc(nlp.vocab, [word], tags=[word]) for word in ("cat", "ran", "unknown")]
    nlp = toy.copy_of(toy.train(nlp, toy.examples_of(nlp, docs * 9)), target="tag")
    tags = toy.pipe(nlp).tag_words([["sat", "DOG", "hot-dog", "zebra"]])
    assert tags == [["ran", "cat", "cat", "unknown"]]


@pytest.fixture
def vectors():
    return np.random.default_rng(0).normal(size=(len(WORDS), 100)).astype(np.float32)


@pytest.fixture
def clusters(tmp_path, vectors):
    words = {
        "strings": storage.pack_strings(WORDS),
        "counts": np.array([90, 80, 70, 60, 50, 40]),
        "cluster64": np.arange(len(WORDS), dtype=np.int16),
        "vectors": vectors,
    }
    storage.write(tmp_path / "words.hucrf", "words", {}, words)
    return tmp_path


def described(table, words):
    """Each word's cluster, and its vector."""
    featurizer = Featurizer(parse_templates(["cluster64[0]", "vector[0]"]), {}, table)
    batch = featurizer.batch(Tokens.of_words([words], None), 16)
    values = np.asarray(batch.words.attributes)[batch.entries, featurizer.columns["cluster64"][0]]
    return (values.astype(int) - 3).tolist(), np.asarray(batch.words.vectors)[batch.entries]


def test_four_bit_vectors_keep_their_direction_in_half_the_bytes(clusters, vectors):
    small = WordTable.from_clusters(clusters).compacted(len(WORDS))
    assert (small.listing.width, small.arrays["vector"].nbytes) == (100, 50 * len(WORDS))
    found = described(small, WORDS)[1]
    assert np.allclose(np.linalg.norm(found, axis=1), 1)
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(vectors, axis=1)
    cosines = (found * vectors).sum(axis=1) / lengths
    assert cosines.mean() > 0.99
    assert cosines.min() > 0.98  # an outlying value is clipped
    assert np.array_equal(small.compacted(len(WORDS)).arrays["vector"], small.arrays["vector"])


def test_compaction_drops_rare_words_and_a_rare_casing_takes_the_usual_one(clusters):
    full, words = WordTable.from_clusters(clusters), [*WORDS, "TEA", "YAM"]
    assert described(full, words)[0] == [0, 1, 2, 3, 4, 5, 2, 5]
    rows, found = described(full.compacted(3), words)
    assert rows == [0, 1, 2, 1, -1, -1, 2, -1]
    assert found.any(axis=1).tolist() == [row >= 0 for row in rows]


@pytest.mark.parametrize("attribute", ["brown4", "cluster128"])
def test_an_attribute_that_the_clusters_lack_is_refused(clusters, attribute):
    nlp = toy.blank({"clusters": str(clusters)}, templates=["lower[0]", f"{attribute}[0]"])
    with pytest.raises(HucrfError, match=f"uses {attribute}, .* only: cluster64, casing, vector"):
        toy.train(nlp)
