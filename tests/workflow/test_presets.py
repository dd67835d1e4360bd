"""Which preset a run gets, and what it takes from it."""

import re
from pathlib import Path

import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.train import train

from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.model.files import THETA
from spacy_hucrf.workflow.settings import Settings


def config():
    return spacy.util.load_config("work/mine/config.cfg", interpolate=True)


def test_short_requests_get_their_preset_unless_the_user_has_chosen(run):
    run("report", preset="", pretrain="none")
    assert "Preset: slots." in run.output.rpartition("Wrote metrics")[2]
    assert config()["components"]["hucrf_tagger"]["templates"][0].startswith("slots")
    assert "corpus" not in run("corpus", preset="") and Settings.load("mine").preset == "slots"
    Path("long.tsv").write_text(Path("train.tsv").read_text().replace("on\tO\n", "on\tO\n" * 20))
    run("corpus", preset="", train="long.tsv")
    assert Settings.load("mine").preset == "ner"
    preset = Path("configs/ner.cfg")
    preset.write_text(preset.read_text().replace("rank = 50", "rank = 40"))
    run("corpus", preset="")
    assert Settings.load("mine").preset == "ner"


@pytest.mark.parametrize(("preset", "key"), [("ner", "ents"), ("slots", "ents"), ("pos", "pos")])
def test_presets_work_with_plain_spacy(project, hucrf, preset, key):
    if preset == "pos":
        tags = re.sub(r"[BI]-\w+", "PROPN", Path("train.tsv").read_text()).replace("\tO", "\tX")
        Path("train.tsv").write_text(tags)
    hucrf("convert", "train.tsv", "train.spacy", "--target", key)
    path = Path(f"configs/{preset}.cfg")
    paths = {"paths.train": "train.spacy", "paths.dev": "train.spacy"}
    debug_config(path, overrides=paths)
    train(path, "out", overrides=paths | {"training.max_steps": 4, "training.eval_frequency": 4})
    performance = spacy.util.load_meta("out/model-best/meta.json")["performance"]
    assert performance["ents_f" if key == "ents" else "pos_acc"] > 0.95


def test_the_workflow_and_the_commands_follow_the_section(run, hucrf, own_preset):
    own_preset(("n_clusters = 64", "n_clusters = 3"), ("max_rows = 300000", "max_rows = 20"))
    run("pretrain", preset="own", raw="raw.txt")
    assert PseudoLabels(Path("work/mine/clusters")).n_labels == 3 and "20 rows" in run.output
    run("pretrain", preset="own", raw="raw.txt", max_rows=30)
    assert "30 rows" in run.output
    cluster = ["cluster", "work/mine/shards", "out", "--workers=1", "--config=configs/own.cfg"]
    assert "Wrote 3 " in hucrf(*cluster) and "Wrote 4 " in hucrf(*cluster, "--n-clusters=4")
    pretrain = ["pretrain", "configs/own.cfg", "work/mine/shards", "out", "theta", "--workers=1"]
    assert "20 rows" in hucrf(*pretrain) and "25 rows" in hucrf(*pretrain, "--max-rows=25")


@pytest.mark.parametrize("preset", ["ner", "pos", "slots"])
def test_a_preset_without_the_section_is_refused_and_the_cure_gives_the_same_theta(
    run, refusal, preset
):
    run("pretrain", preset=preset, raw="raw.txt")
    theta = Path("work/mine/theta.hucrf").read_bytes()
    text = re.sub(r"(?s)\[hucrf\].*(?=\[corpora\])", "", Path(f"configs/{preset}.cfg").read_text())
    Path("configs/own.cfg").write_text(text)
    error = refusal("preset=own")
    assert "configs/own.cfg" in error and "hucrf init" in error and "add the line [hucrf]" in error
    Path("configs/own.cfg").write_text(f"{text}[hucrf]\n")
    run("pretrain", preset="own", raw="raw.txt", force="true")
    assert Path("work/mine/theta.hucrf").read_bytes() == theta


def test_the_papers_preset_has_a_cluster_a_tag_and_pretrains_on_brown_paths(run):
    run(preset="paper-slots", raw="raw.txt", pretrain="cca")
    assert PseudoLabels(Path("work/mine/clusters")).n_labels == 5  # O, and B and I of two types
    covered = THETA.read(Path("work/mine/theta.hucrf"))[0]["templates"]
    assert any(template.startswith("brown") for template in covered)
