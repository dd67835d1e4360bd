import errno
import os
import shutil
from functools import partial

import naive
import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc

from spacy_hucrf import HucrfError
from spacy_hucrf.base import storage
from spacy_hucrf.clusters.build import cluster
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.corpus.tokenize import tokenize
from spacy_hucrf.executor import Executor, open_executor
from spacy_hucrf.learning.pretrain.config import TaggerConfig, read_tagger_config
from spacy_hucrf.learning.pretrain.run import pretrain
from spacy_hucrf.learning.pretrain.settings import PretrainSettings
from spacy_hucrf.model.features.featurizer import Featurizer
from spacy_hucrf.model.features.templates import parse_templates

# Two topics, each a fixed sequence of three classes of twelve words. Spelling tells nothing.
LETTERS = np.random.default_rng(0).choice(list("bcdfghklmnpqrtvxz"), (6, 12, 6))
MEMBERS = np.array([["".join(word) for word in words] for words in LETTERS])
TEMPLATES = ["lower[0]", "suffix3[1]"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    classes = 3 * rng.integers(2, size=(4000, 1)) + np.arange(3)
    lines = MEMBERS[classes, rng.integers(12, size=classes.shape)]
    (folder / "text.txt").write_text("\n".join(map(" ".join, lines)))
    tokenize([folder / "text.txt"], folder / "shards", shard_tokens=3000)
    cluster(folder / "shards", folder / "clusters", "cca", ClusterSettings(n_clusters=6, rank=6))
    return folder


def run(corpus, out, executor=None, algorithm="likelihood", templates=TEMPLATES, **settings):
    tagger = TaggerConfig(parse_templates(templates), {"x": "a"}, 20, {"algorithm": algorithm})
    settings = PretrainSettings(**{"epochs": 3, "replicas": 2, "subsample": 1} | settings)
    shards, clusters = corpus / "shards", corpus / "clusters"
    return pretrain(shards, clusters, out, tagger, settings, executor or Executor())


@pytest.fixture(scope="module")
def theta(corpus):
    run(corpus, corpus / "theta.hucrf")
    return corpus / "theta.hucrf"


def nearest_words(rows):
    """For each word, the other whose row is nearest."""
    featurizer = Featurizer(parse_templates(["lower[0]"]), {})
    batch = naive.batch_of(featurizer, [MEMBERS.ravel().tolist()])
    ids = rows.table.find(featurizer.extractor.expand(batch, naive.everything(batch))[0])
    vectors = rows.values[ids] * rows.scales[ids, None]
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + 1e9 * np.eye(72)
    return distances.argmin(1)


def accuracy_on_unseen_words(templates=TEMPLATES, algorithm="likelihood", **initialize):
    """Lone words are tagged with their class, after training on a third of each class."""
    initialize = {name: str(path) for name, path in initialize.items()}
    settings = {"target": "tag", "templates": templates}
    nlp = toy.blank(initialize, **settings, trainer={"join": 0, "algorithm": algorithm})

    def examples(members):
        docs = [Doc(nlp.vocab, [str(w)], tags=[f"c{i}"]) for (i, _), w in np.ndenumerate(members)]
        return toy.examples_of(nlp, docs)

    toy.train(nlp, examples(MEMBERS[:, :4]), epochs=20)
    return toy.copy_of(nlp, **settings).evaluate(examples(MEMBERS[:, 4:]))["tag_acc"]


def test_theta_helps_on_words_that_only_raw_text_has(theta):
    assert accuracy_on_unseen_words() < 0.4
    assert accuracy_on_unseen_words(theta=theta) > 0.9


def test_theta_may_cover_only_some_templates(theta):
    assert accuracy_on_unseen_words([*TEMPLATES, "shape[-1,0]"], theta=theta) > 0.9


@pytest.mark.parametrize("template", ["cluster64[0]", "vector[0]"])
def test_word_features_come_from_the_clusters_or_from_theta(corpus, theta, template):
    def templates(**initialize):
        nlp = toy.train(toy.blank(initialize, templates=[*TEMPLATES, template]), epochs=1)
        return storage.loads(toy.pipe(nlp).to_bytes(), "model", "")[0]["features"]["templates"]

    assert templates() == TEMPLATES
    assert templates(theta=str(theta)) == [*TEMPLATES, template]
    assert templates(clusters=str(corpus / "clusters")) == [*TEMPLATES, template]


@pytest.mark.parametrize(
    "settings",
    [
        {"transitions": True},
        {"algorithm": "perceptron"},
        {"algorithm": "perceptron", "transitions": True},
        {"objective": "rbm", "epochs": 30},
    ],
    ids=str,
)
def test_other_ways_to_pretrain_bring_a_class_together(corpus, tmp_path, settings):
    rows = run(corpus, tmp_path / "theta", templates=["lower[-1,0,1]"], **settings).rows
    assert (nearest_words(rows) // 12 == np.arange(72) // 12).mean() > 0.8


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"hidden": 16}, "20 hidden units, and the config has 16"),
        ({"templates": ["lower[0]"]}, r"config lacks: suffix3\[1\]"),
        ({"patterns": {"x": "b"}}, "another pattern 'x'"),
    ],
)
def test_theta_that_conflicts_with_the_config_is_refused(theta, settings, message):
    with pytest.raises(HucrfError, match=message):
        toy.train(toy.blank({"theta": str(theta)}, **{"templates": TEMPLATES} | settings))


def test_max_rows_keeps_the_most_frequent_features(corpus, tmp_path):
    everything = run(corpus, tmp_path / "all", epochs=1).rows.keys
    assert len(everything) > 100
    assert run(corpus, tmp_path / "few", epochs=1, max_rows=9).rows.keys.tolist() == list(
        everything[:9]
    )


def test_features_that_give_the_pseudo_label_away_are_left_out(corpus, tmp_path):
    templates = ["lower[0]", "cluster64[0]", "vector[0]"]
    covered = run(corpus, tmp_path / "theta", templates=templates, epochs=1).templates
    assert list(map(str, covered)) == ["lower[0]"]
    with pytest.raises(HucrfError, match="No template can be pre-trained"):
        run(corpus, tmp_path / "theta", templates=templates[1:])


def test_two_workers_give_the_same_theta(corpus, theta, tmp_path):
    with open_executor(2) as executor:
        run(corpus, tmp_path / "theta", executor)
    assert (tmp_path / "theta").read_bytes() == theta.read_bytes()


class FillsTheDisk(Executor):
    """Counts its maps, and fails after the first task of one of them."""

    def __init__(self, failing=0):
        self.maps, self.failing = 0, failing

    def map(self, function, items):
        self.maps += 1
        for result in super().map(function, items):
            yield result
            if self.maps == self.failing:
                raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("failing, seed, maps", [(1, 0, 4), (2, 0, 3), (4, 0, 1), (4, 1, 4)])
def test_a_resumed_run_equals_an_uninterrupted_one(corpus, theta, tmp_path, failing, seed, maps):
    with pytest.raises(OSError, match="No space"):
        run(corpus, tmp_path / "theta", FillsTheDisk(failing), seed=seed)
    assert not (tmp_path / "theta").exists()
    run(corpus, tmp_path / "theta", executor := FillsTheDisk())
    assert executor.maps == maps  # a checkpoint from other settings saves none
    assert (tmp_path / "theta").read_bytes() == theta.read_bytes()
    assert list(tmp_path.iterdir()) == [tmp_path / "theta"]


def test_dask_gives_the_same_theta_even_if_a_worker_is_killed(corpus, theta, tmp_path):
    distributed = pytest.importorskip("distributed")
    died = tmp_path / "died"

    def die_once(function, task):
        result = function(task)
        if function.__name__ == "train_replica" and task.number == 2 and not died.exists():
            died.touch()
            os._exit(1)
        return result

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as dask,
        open_executor(scheduler=dask.scheduler_address) as executor,
    ):
        run(corpus, tmp_path / "calm", executor)
        calm_map = executor.map
        executor.map = lambda function, tasks: calm_map(partial(die_once, function), tasks)
        run(corpus, tmp_path / "killed", executor)
    assert died.exists()
    assert (tmp_path / "calm").read_bytes() == theta.read_bytes()
    assert (tmp_path / "killed").read_bytes() == theta.read_bytes()


@pytest.mark.parametrize("name", ["shards/00002.hucrf", "clusters/00001.hucrf", "theta.hucrf"])
def test_damaged_inputs_are_refused(corpus, theta, tmp_path, name):
    copy = shutil.copytree(corpus, tmp_path / "copy")
    nlp = toy.blank({"theta": str(copy / name)}, templates=TEMPLATES)
    for data in toy.mutations((corpus / name).read_bytes(), 10):
        (copy / name).write_bytes(data)
        with pytest.raises(HucrfError, match=f"{name}.*damaged"):
            toy.train(nlp) if name == theta.name else run(copy, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_settings_come_from_the_taggers_config(tmp_path):
    nlp = toy.blank(templates=TEMPLATES, trainer={"algorithm": "perceptron"})
    nlp.config.to_disk(tmp_path / "config.cfg")
    expected = TaggerConfig(parse_templates(TEMPLATES), {}, 20, toy.pipe(nlp)._trainer)
    assert read_tagger_config(tmp_path / "config.cfg") == expected
    spacy.blank("en").config.to_disk(tmp_path / "config.cfg")
    with pytest.raises(HucrfError, match="needs a component"):
        read_tagger_config(tmp_path / "config.cfg")


@pytest.mark.parametrize("flag", ["--teacher=en_core_web_lg", "--teacher-target=pos"])
def test_a_teacher_is_sent_to_the_command_that_takes_one(hucrf, scratch, flag):
    assert "`hucrf teach`" in hucrf("pretrain", "a.cfg", "shards", "in", "out", flag, exit_code=1)
