"""No run destroys what a user has done to its outputs."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from spacy_hucrf.base.folders import digest
from spacy_hucrf.tools.models import load

MODEL = Path("training/mine/model-best")


def listed(model=MODEL):
    """Which place the model's lexicon holds."""
    _, tagger = load(model)
    saved = tagger.crf.featurizer.lexicons["city"]

    def is_just(place):
        tagger.set_lexicon("city", [place])
        own = tagger.crf.featurizer.lexicons["city"]
        return all(np.array_equal(saved[key], own[key]) for key in own)

    return list(filter(is_just, ["Oslo", "Tromsk", "Lima"]))


@pytest.fixture
def with_lexicon(project):
    preset = Path("configs/ner.cfg")
    text = preset.read_text().replace("templates = [", 'templates = ["lexicon:city[0]", ', 1)
    preset.write_text(text + 'lexicons = {"city": "cities.txt"}\n')
    Path("cities.txt").write_text("Oslo\n")
    Path("new.txt").write_text("Tromsk\n")


@pytest.mark.parametrize("how", [{}, {"test": "", "folds": 2}])
def test_a_lexicon_that_was_set_outlives_runs_and_retraining(run, hucrf, with_lexicon, how):
    run("check", pretrain="none", **how)
    assert listed() == ["Oslo"]
    hucrf("set-lexicon", MODEL, "city", "new.txt")
    edited = digest(MODEL)
    run("check", pretrain="none", **how)
    assert digest(MODEL) == edited and not Path("edited").exists()

    run("check", pretrain="none", seed=1, **how)
    assert digest(MODEL) != edited and listed() == ["Tromsk"]
    assert [digest(copy / MODEL) for copy in Path("edited/mine").iterdir()] == [edited]

    Path("cities.txt").write_text("Lima\n")
    run("check", pretrain="none", seed=1, **how)
    assert listed() == ["Lima"]


def test_a_changed_output_is_copied_before_it_is_replaced(run):
    run("report", pretrain="none", folds=2)
    outputs = [
        Path("metrics/mine.suspects.jsonl"),
        Path("packages/xx_hucrf_mine-0.1.0.md"),
        Path("work/mine/config.cfg"),
    ]
    for path in outputs:
        path.write_text("mine")
    run("report", pretrain="none")
    assert "are kept in edited" in run.output
    copies = [copy for copy in Path("edited").rglob("*") if copy.is_file()]
    assert {Path(*copy.parts[3:]): copy.read_text() for copy in copies} == dict.fromkeys(
        outputs, "mine"
    )


def test_a_model_is_kept_when_the_records_of_it_are_gone(run):
    run("train", pretrain="none")
    before = digest(MODEL)
    shutil.rmtree("work")
    run("train", pretrain="none", seed=1)
    assert digest("edited/mine/1" / MODEL) == before != digest(MODEL)


def test_a_users_files_in_the_model_folder_are_kept(run):
    run("train", pretrain="none")
    model = Path("training/mine/model-best")
    before = (model / "hucrf_tagger/model.hucrf").read_bytes()
    own = [model / "NOTES.md", model / "hucrf_tagger/.keep", model / "plots/a.svg"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    run("train", pretrain="none", seed=1)
    assert (model / "hucrf_tagger/model.hucrf").read_bytes() != before
    assert [path.read_text() for path in own] == ["mine"] * 3
