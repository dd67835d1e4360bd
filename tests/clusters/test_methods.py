"""Every method must recover the classes and senses planted in a generated text."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, homogeneity_score

from spacy_hucrf.base import storage
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.build import cluster, open_text, project_words
from spacy_hucrf.clusters.lexicon import FIRST_WORD
from spacy_hucrf.clusters.senses import Senses, Window
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.executor import Executor


def fit(planted, out, method, **changes):
    settings = ClusterSettings(**{"n_clusters": 8, "rank": 8, "brown_clusters": 20, **changes})
    cluster(planted.shards.path, out, method, settings)
    return Clusters(out)


@pytest.mark.parametrize("method", ["cca", "brown"])
def test_single_sense_methods_recover_the_classes(planted, tmp_path, method):
    labels = fit(planted, tmp_path / "out", method).label(planted.sentences)
    plain = ~np.isin(planted.words, ["stock", "chief"])
    assert adjusted_rand_score(planted.classes[plain], labels[plain]) == 1
    assert len(set(labels[planted.words == "stock"])) == 1


def test_multisense_splits_just_the_ambiguous_words(planted, tmp_path):
    model = fit(planted, tmp_path / "out", "cca-multisense")
    assert adjusted_rand_score(planted.classes, model.label(planted.sentences)) == 1
    n_senses = {str(word): len(model.senses(word)) for word in set(planted.words)}
    assert {word: n for word, n in n_senses.items() if n > 1} == {"stock": 2, "chief": 2}


@pytest.mark.parametrize("sense_test", ["gap", "threshold"])
def test_cautious_tests_split_a_word_whose_senses_differ_on_both_sides(
    planted, tmp_path, sense_test
):
    model = fit(planted, tmp_path / "out", "cca-multisense", sense_test=sense_test)
    assert len(model.senses("stock")) == 2
    tokens = planted.words != "chief"  # It starts every sentence that it is in.
    assert adjusted_rand_score(planted.classes[tokens], model.label(planted.sentences)[tokens]) == 1


@pytest.mark.parametrize(
    ("method", "changes"),
    [("cca-multisense", {"sense_test": "bic"}), ("mssg", {"rank": 20}), ("np-mssg", {"rank": 20})],
)
def test_methods_that_oversplit_still_recover_classes_and_senses(
    planted, tmp_path, method, changes
):
    labels = fit(planted, tmp_path / "out", method, **changes).label(planted.sentences)
    assert adjusted_rand_score(planted.classes, labels) > 0.95
    for word in ("stock", "chief"):
        tokens = planted.words == word
        assert homogeneity_score(planted.classes[tokens], labels[tokens]) > 0.9


@pytest.mark.parametrize("changes", [{"max_senses": 1}, {"split": "capitalised"}])
def test_settings_can_forbid_a_split(planted, tmp_path, changes):
    assert len(fit(planted, tmp_path / "out", "cca-multisense", **changes).senses("stock")) == 1


def test_word_features_hold_the_classes(planted, tmp_path):
    fit(planted, tmp_path / "out", "brown")
    meta, arrays = storage.read(tmp_path / "out" / "words.hucrf", "words")
    words = storage.unpack_strings(arrays["strings"])
    assert meta == {"lang": "en"}
    assert set(words[:2]) == {"stock", "chief"}
    assert arrays["counts"].sum() == 24_000
    assert arrays["vectors"].shape == (62, 100)
    assert arrays["vectors"].dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(arrays["vectors"], axis=1), 1, atol=1e-5)
    for name in ("cluster64", "cluster256", "cluster1000", "brown4", "brown6", "brown10"):
        assert arrays[name].dtype == np.int32
        assert arrays[name].shape == (62,)
        assert arrays[name].min() == 0
    assert len(set(arrays["brown20"])) == 20
    classes = [word[:-1] for word in words[2:]]
    assert homogeneity_score(classes, arrays["brown20"][2:]) == pytest.approx(1)


def test_counts_and_projection_agree_with_dense_arithmetic(planted, tmp_path):
    settings = ClusterSettings()
    text = open_text(planted.shards.path, settings, Executor(), tmp_path)
    n = len(text.lexicon)
    row = {word: i for i, word in enumerate(text.lexicon.words, FIRST_WORD)}
    expected = np.zeros((n, 4 * n))
    for line in planted.text.read_text().splitlines():
        rows = [0, 0, *map(row.get, line.split()), 0, 0]
        for at in range(2, 6):
            for slot, offset in enumerate((-2, -1, 1, 2)):
                expected[rows[at], slot * n + rows[at + offset]] += 1
    window = Window(2, np.arange(n, dtype=np.int32))
    counts = text.count(Senses.one_a_word(window), window)
    assert (counts != sparse.csr_array(expected)).nnz == 0

    u, v = np.maximum(expected.sum(axis=1) / 4, 1), np.maximum(expected.sum(axis=0), 1)
    left = np.linalg.svd(expected**0.5 / u[:, None] ** 0.25 / v**0.1875)[0][:, :8]
    exact, found = left / u[:, None] ** 0.25, project_words(text, settings).words[:, :8]
    np.testing.assert_allclose(found @ found.T, exact @ exact.T, atol=1e-5)


def test_a_window_stops_at_the_ends_of_its_line():
    rows = np.array([1, 2, 0, 3, 0], np.int32)
    window = Window(2, np.arange(4, dtype=np.int32), positional=False)
    columns = window.columns(rows, np.array([0, 1, 3]))
    assert columns.tolist() == [[0, 0, 2, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
