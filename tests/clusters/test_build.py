"""The folder that `cluster` writes, and the commands that look inside it."""

import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.cli import app
from spacy_hucrf.clusters import build
from spacy_hucrf.clusters.browse import Clusters
from spacy_hucrf.clusters.build import METHODS, cluster
from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import open_executor

SETTINGS = ClusterSettings(n_clusters=8, rank=8)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def small_shards(tmp_path, text):
    (tmp_path / "text.txt").write_text(text, encoding="utf-8")
    return tokenize([tmp_path / "text.txt"], tmp_path / "shards")


@pytest.fixture(scope="module")
def clusters(planted, tmp_path_factory):
    return cluster(planted.shards.path, tmp_path_factory.mktemp("out"), "cca-multisense", SETTINGS)


def test_labels_run_parallel_to_the_shards(planted, clusters):
    assert (clusters.method, clusters.n_labels) == ("cca-multisense", 8)
    assert clusters.shards_fingerprint == planted.shards.fingerprint
    model = Clusters(clusters.path)
    for i in range(len(planted.shards)):
        labels = clusters.labels(i).reshape(-1, 5)
        sentences = np.array(planted.shards.words)[planted.shards.ids(i)].reshape(-1, 5)[:, :4]
        assert labels.dtype == np.int16
        assert (labels[:, 4] == -1).all()
        assert labels[:, :4].ravel().tolist() == model.label(sentences.tolist()).tolist()
    assert sum(model.sizes()) == planted.shards.n_tokens


def test_worker_processes_write_the_same_bytes(planted, clusters, tmp_path):
    with open_executor(2) as executor:
        cluster(planted.shards.path, tmp_path / "out", "cca-multisense", SETTINGS, executor)
    assert contents(tmp_path / "out") == contents(clusters.path)


def test_dask_writes_the_same_bytes(planted, clusters, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as dask,
        open_executor(scheduler=dask.scheduler_address) as executor,
    ):
        shards = tokenize([planted.text], tmp_path / "shards", shard_tokens=4000, executor=executor)
        cluster(shards.path, tmp_path / "out", "cca-multisense", SETTINGS, executor)
    assert contents(shards.path) == contents(planted.shards.path)
    assert contents(tmp_path / "out") == contents(clusters.path)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "vectors"])
@pytest.mark.parametrize("text", ["a b\n" * 2, "a\nb\n" * 30 + "The cat sat on 2 mats .\n" * 12])
def test_every_method_is_repeatable_on_a_tiny_text(tmp_path, method, text):
    shards = small_shards(tmp_path, text)
    labels = cluster(shards.path, tmp_path / "out", method)
    assert set(labels.labels(0)[shards.ids(0) != 0]) == set(range(labels.n_labels))
    first = contents(labels.path)
    assert contents(cluster(shards.path, tmp_path / "out", method).path) == first


def test_word_types_have_digits_as_zero_and_keep_their_case(tmp_path):
    shards = small_shards(tmp_path, "In 1984\nIn 2001\nin ٢٠٢٠\nin 7 Oslo\n")
    labels = cluster(shards.path, tmp_path / "out", "cca")
    _, arrays = storage.read(labels.path / "words.hucrf", "words")
    words = storage.unpack_strings(arrays["strings"])
    assert list(zip(words, arrays["counts"], strict=True)) == [("0000", 3), ("In", 2), ("in", 2)]
    assert "brown4" not in arrays


def test_caps_bound_the_words_and_contexts(planted, tmp_path):
    settings = ClusterSettings(max_words=10, max_contexts=4)
    labels = cluster(planted.shards.path, tmp_path / "out", "cca-multisense", settings)
    assert len(storage.read(labels.path / "words.hucrf", "words")[1]["counts"]) == 10
    assert len(labels.read_senses()[1]["table"]) == 4 * (7 + 4)


def test_text_without_repeated_words_is_refused(tmp_path):
    with pytest.raises(HucrfError, match="lower --min-count"):
        cluster(small_shards(tmp_path, "every word once").path, tmp_path / "out")


@pytest.mark.parametrize("changes", [{"n_clusters": 1}, {"rank": 2.5}, {"sense_test": "aic"}])
def test_bad_settings_are_refused(changes):
    with pytest.raises(HucrfError, match=f"--{next(iter(changes)).replace('_', '-')} must be"):
        ClusterSettings(**changes)


def test_the_shards_are_not_overwritten(planted):
    with pytest.raises(HucrfError, match="left alone"):
        cluster(planted.shards.path, planted.shards.path)


def test_a_full_disk_leaves_the_earlier_output(planted, clusters, tmp_path, monkeypatch):
    def fail(*args):
        raise OSError(28, "No space left on device")

    shutil.copytree(clusters.path, tmp_path / "out")
    monkeypatch.setattr(build, "write_words", fail)
    with pytest.raises(OSError, match="No space"):
        cluster(planted.shards.path, tmp_path / "out", "cca")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert contents(tmp_path / "out") == contents(clusters.path)


def test_mismatched_files_are_refused(clusters, tmp_path):
    with pytest.raises(HucrfError, match="were not made from the shards"):
        clusters.check(small_shards(tmp_path, "other text"))
    copy = shutil.copytree(clusters.path, tmp_path / "copy")
    shutil.copy(copy / "00001.hucrf", copy / "00000.hucrf")
    with pytest.raises(HucrfError, match="00000.hucrf does not belong"):
        PseudoLabels(copy).labels(0)


def test_each_sense_has_examples_of_its_own_topic(planted, clusters):
    model = Clusters(clusters.path)
    followers = set()
    examples = model.examples(planted.shards, "stock", 4)
    for sense, contexts in zip(model.senses("stock"), examples, strict=True):
        assert len(set(contexts)) == 4
        assert {(len(before.split()), token) for before, token, _ in contexts} == {(2, "stock")}
        (follower,) = {after[:-1] for _, _, after in contexts}
        followers.add(follower)
        assert sense in model.members(sense.cluster)
    assert followers == {"pot", "loan"}


def test_the_commands_run_from_text_to_senses(planted, tmp_path):
    def run(*args):
        return CliRunner().invoke(app, list(map(str, args)))

    shards, out = tmp_path / "shards", tmp_path / "out"
    assert "24,000 tokens of 62 word types" in run("tokenize", planted.text, shards).output
    result = run("cluster", shards, out, "--n-clusters", 8, "--rank", 8)
    assert "Wrote 8 cca-multisense clusters" in result.output
    shown = run("senses", out, shards, "stock", "--examples", 2).output
    assert [line[:8] for line in shown.splitlines()[::3]] == ["stock(1)", "stock(2)"]
    assert shown.count("[stock]") == 4
    assert len(run("members", out).output.splitlines()) == 8
    assert len(run("members", out, 3, "--limit", 2).output.split()) == 5
    for args, message in [
        (("senses", out, shards, "Stock"), "Mind its case"),
        (("members", out, 8), "from 0 to 7"),
        (("members", shards), "labels.hucrf is missing"),
        (("cluster", shards, out, "--method", "lda"), "Choose one of cca-multisense"),
    ]:
        result = run(*args)
        assert (result.exit_code, message in result.output) == (1, True)
