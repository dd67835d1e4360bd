from itertools import combinations

import numpy as np
import pytest
from scipy.special import xlogy
from sklearn.metrics import adjusted_rand_score

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.clusters.brown import merge_words
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.build import cluster, open_text
from spacy_hucrf.clusters.lexicon import FIRST_WORD
from spacy_hucrf.clusters.paths import read_paths
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import Executor


def mutual_information(classes):
    joint = np.zeros((classes.max() + 1,) * 2)
    np.add.at(joint, (np.roll(classes, 1), classes), 1 / len(classes))
    return xlogy(joint, joint).sum() - 2 * xlogy(joint.sum(axis=0), joint.sum(axis=0)).sum()


@pytest.mark.parametrize("k", [3, 7, 100])
def test_each_merge_is_the_best_by_brute_force(tmp_path, k):
    rng = np.random.default_rng(k)
    lines = [rng.zipf(1.4, rng.integers(1, 9)) % 20 for _ in range(150)]
    source = tmp_path / "text.txt"
    source.write_text("\n".join(" ".join("w" + chr(97 + i) for i in line) for line in lines))
    shards = tokenize([source], tmp_path / "shards")
    text = open_text(shards.path, ClusterSettings(min_count=5), Executor(), tmp_path)
    rows, n = text.rows(0), len(text.lexicon)
    class_of = np.where(np.arange(n) < FIRST_WORD, np.arange(n), n)  # n: not yet added

    def after_merging(kept, gone):
        return mutual_information(np.where(class_of == gone, kept, class_of)[rows])

    merges = merge_words(text, k)
    assert len(merges) == len(text.lexicon.words) - 1 > 10
    for step, (kept, gone) in enumerate(merges):
        added = np.arange(FIRST_WORD, min(FIRST_WORD + k + step + 1, n))
        class_of[added] = np.where(class_of[added] == n, added, class_of[added])
        best = max(after_merging(*pair) for pair in combinations(set(class_of[added]), 2))
        assert after_merging(kept, gone) == pytest.approx(best, abs=1e-10)
        class_of[class_of == gone] = kept


def test_the_written_tree_can_be_read_back(planted, tmp_path):
    settings = ClusterSettings(n_clusters=8, brown_clusters=8)
    cluster(planted.shards.path, tmp_path / "first", "brown", settings)
    paths = tmp_path / "first" / "paths"
    entries = [line.split("\t") for line in paths.read_text().splitlines()]
    assert len({bits for bits, _, _ in entries}) == 8
    counts = dict(zip(planted.shards.words[1:], planted.shards.counts[1:], strict=True))
    assert {word: int(count) for _, word, count in entries} == counts

    settings = ClusterSettings(n_clusters=8, paths=paths)
    cluster(planted.shards.path, tmp_path / "second", "brown", settings)
    first, second = (Clusters(tmp_path / x).label(planted.sentences) for x in ("first", "second"))
    assert adjusted_rand_score(first, second) == 1


def test_a_given_tree_is_cut_at_its_heaviest_nodes(planted, tmp_path):
    paths = tmp_path / "paths"
    paths.write_text("000\tstock\n001\tchief\n10\tpotb\n11\tpotc\n01\tabsent\n")
    settings = ClusterSettings(n_clusters=3, paths=paths)
    cluster(planted.shards.path, tmp_path / "out", "brown", settings)
    labels = Clusters(tmp_path / "out").label([["stock", "chief", "potb", "potc", "potd"]])
    assert labels.tolist() == [0, 1, 2, 2, -1]


def test_any_method_takes_features_from_a_given_tree(planted, tmp_path):
    paths = tmp_path / "paths"
    paths.write_text("00000\tstock\t5\n00001\tchief\t4\n")
    cluster(planted.shards.path, tmp_path / "out", "cca", ClusterSettings(paths=paths))
    _, arrays = storage.read(tmp_path / "out" / "words.hucrf", "words")
    assert arrays["brown4"][:3].tolist() == [0, 0, -1]
    assert sorted(arrays["brown6"][:2]) == [0, 1]


def test_paths_are_read_as_windows_saves_them(tmp_path):
    path = tmp_path / "paths"
    path.write_bytes("\ufeff00\t1984\t2\r\n\r\n01\t2001\t9 \r\n1\tné\t3\t\r\n".encode())
    assert read_paths(path) == {"0000": "01", "né": "1"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0\tstock\t1\nchief\t1\t1\n", "line 2: .* is not a bit path"),
        ("1\tstock\t1\n10\tchief\t1\n", "line 1: the path 1 is the start of 10 on line 2"),
        ("\n", "is empty"),
        ("0\tHund\t1\n", "has no word of the text"),
        (None, "cannot be read"),
    ],
)
def test_bad_paths_are_refused(planted, tmp_path, content, message):
    if content is not None:
        (tmp_path / "paths").write_text(content)
    settings = ClusterSettings(paths=tmp_path / "paths")
    with pytest.raises(HucrfError, match=message):
        cluster(planted.shards.path, tmp_path / "out", "brown", settings)
    assert not (tmp_path / "out").exists()
