"""The settings of clustering and pre-training, in a config's [hucrf] section."""

import re
from pathlib import Path

import pytest

from spacy_hucrf import layouts
from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.clusters.settings import ClusterSettings
from spacy_hucrf.configs import read_config
from spacy_hucrf.model.settings import TrainerSettings
from spacy_hucrf.pretrain.config import read_tagger_config
from spacy_hucrf.pretrain.settings import PretrainSettings
from spacy_hucrf.sections import Section


def own_preset(*changes, section=True):
    text = Path("configs/ner.cfg").read_text()
    if not section:
        text = re.sub(r"(?s)\[hucrf\].*(?=\[corpora\])", "", text)
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path("configs/own.cfg").write_text(text)


PERCEPTRON = ("tagger.trainer]", 'tagger.trainer]\nalgorithm = "perceptron"')


@pytest.mark.parametrize("preset", ["ner", "pos", "slots"])
def test_our_presets_show_the_commands_defaults(project, preset):
    section = Section.read(Path(f"configs/{preset}.cfg"))
    assert section.cluster("cca-multisense", None) == ClusterSettings()
    assert section.pretrain() == PretrainSettings(trainer={"algorithm": "likelihood", "margin": 0})


def test_the_workflow_and_the_commands_follow_the_section(run, hucrf):
    own_preset(("n_clusters = 64", "n_clusters = 3"), ("max_rows = 300000", "max_rows = 20"))
    run("pretrain", preset="own", raw="raw.txt")
    assert PseudoLabels(Path("work/mine/clusters")).n_labels == 3 and "20 rows" in run.output
    run("pretrain", preset="own", raw="raw.txt", max_rows=30)
    assert "30 rows" in run.output
    cluster = ["cluster", "work/mine/shards", "out", "--workers=1", "--config=configs/own.cfg"]
    assert "Wrote 3 " in hucrf(*cluster) and "Wrote 4 " in hucrf(*cluster, "--n-clusters=4")
    pretrain = ["pretrain", "configs/own.cfg", "work/mine/shards", "out", "theta", "--workers=1"]
    assert "20 rows" in hucrf(*pretrain) and "25 rows" in hucrf(*pretrain, "--max-rows=25")


def test_the_perceptron_switches_nothing_in_a_config_with_the_section(run):
    own_preset(PERCEPTRON)
    run("corpus", preset="own")
    section = Section.read(Path("work/mine/config.cfg"))
    assert section.cluster("cca-multisense", 5) == ClusterSettings()
    assert section.teaches_itself and not section.pretrain().transitions


def test_a_config_without_the_section_behaves_as_in_version_0_1(run):
    own_preset(PERCEPTRON, section=False)
    run("corpus", preset="own", pretrain="gaussian")
    path = Path("work/mine/config.cfg")
    section = Section.read(path)
    assert section.cluster("cca-multisense", 121) == ClusterSettings(
        n_clusters=121, rank=121, max_senses=100, sense_test="bic", split="all", decay=0
    )
    assert section.cluster("cca", 5) == ClusterSettings(n_clusters=5, rank=5)
    assert section.cluster("mssg", 5) == ClusterSettings(n_clusters=5)
    assert section.pretrain() == PretrainSettings(transitions=True, dropout=0, word_dropout=0)
    assert read_config(path)["components"]["hucrf_tagger"]["trainer"]["init_V"] == 0.01


def test_the_papers_theta_has_the_taggers_templates_and_scales(run):
    run(preset="paper-slots", raw="raw.txt", pretrain="cca")
    assert PseudoLabels(Path("work/mine/clusters")).n_labels == 5  # O, and B and I of two types
    assert len(layouts.THETA.read(Path("work/mine/theta.hucrf"))[0]["templates"]) == 28
    path = Path("work/mine/config.cfg")
    tuning = read_tagger_config(path).trainer
    assert Section.read(path).pretrain().for_trainer(tuning) == TrainerSettings.from_config(tuning)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("rank = 50", "rnak = 50"), "[hucrf.cluster] has no setting 'rnak'"),
        (("rank = 50", "rank = 1"), "in [hucrf.cluster], rank must be"),
        (("subsample = 0.0001", 'subsample = "a"'), "in [hucrf.pretrain], subsample must be"),
        (("margin = 0", "margn = 0"), "no trainer setting 'margn'"),
        (("[hucrf.cluster]", "[hucrf.clusters]"), "[hucrf] has no setting 'clusters'"),
    ],
)
def test_a_fault_in_the_section_stops_the_first_step(project, hucrf, change, message):
    own_preset(change)
    error = hucrf("start", "corpus=mine", "lang=xx", "train=train.tsv", "preset=own", exit_code=1)
    assert "configs/own.cfg" in error and message in error
