import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy

from spacy_hucrf.workflow.steps import training

LEARNING = {"train", "evaluate"}
EVERYTHING = {"corpus", "tokenize", "clusters", "pretrain", *LEARNING}


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_each_change_redoes_only_what_depends_on_it(run):
    assert run(raw="raw.txt") == EVERYTHING
    assert run(raw="raw.txt") == set()

    replace("train.tsv", "LOC", "CITY")
    assert run(raw="raw.txt") == {"corpus", *LEARNING}

    replace("test.tsv", "LOC", "CITY")
    assert run(raw="raw.txt") == {"corpus", "evaluate"}

    replace("configs/ner.cfg", "tagger.trainer]", "tagger.trainer]\nmargin = 1")
    assert run(raw="raw.txt") == LEARNING

    assert run(raw="raw.txt", max_rows=50) == {"pretrain", *LEARNING}

    Path("raw.txt").rename("moved.txt")
    assert run(raw="moved.txt", max_rows=50, workers=2) == set()

    replace("moved.txt", "flew", "drove")
    assert run(raw="moved.txt", max_rows=50) == EVERYTHING - {"corpus"}

    replace("train.tsv", "flew", "walked")
    assert run(raw="moved.txt", max_rows=50) == EVERYTHING


def test_names_do_not_disturb_each_other_and_force_redoes_all(run):
    run(pretrain="none")
    assert run("train", pretrain="none", name="other", seed=1) == {"corpus", "train"}
    assert run(pretrain="none") == set()
    assert run(pretrain="none", force="true") == {"corpus", *LEARNING}


def test_a_missing_or_damaged_output_is_made_again(run):
    run(pretrain="none")
    Path("metrics/mine.json").write_text("{")
    assert run(pretrain="none") == {"evaluate"}
    shutil.rmtree("training")
    run(pretrain="none")
    assert spacy.load("training/mine/model-best")("Ada flew to Oslo").ents[0].label_ == "PER"
    shutil.rmtree("work/mine/model-alone/hucrf_tagger")
    assert "train" in run(pretrain="none")


def test_interrupted_training_leaves_no_model_and_is_redone(run, monkeypatch, hucrf):
    def die(nlp, folder):
        nlp.to_disk(folder)
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(training, "save_pipeline", die)
        run(pretrain="none")
    assert not any(
        map(Path.exists, [Path("training/mine/model-best"), Path("work/mine/model-alone")])
    )
    assert "model-best, which is missing" in hucrf("step", "evaluate", "--name=mine", exit_code=1)
    assert run(pretrain="none") == LEARNING


def test_later_steps_refuse_to_run_on_a_failed_corpus_step(run, hucrf):
    run("corpus")
    Path("train.tsv").write_bytes(b"caf\xe9\tB-LOC\n")
    error = hucrf("start", "corpus=mine", "train=train.tsv", exit_code=1)
    assert "train.tsv, line 1" in error and "--vars.convert" in error
    assert "Run the step `corpus`" in hucrf("step", "train", "--name=mine", exit_code=1)


def test_a_language_model_feeds_the_tagger_or_gives_the_pseudo_labels(run):
    assert run(raw="raw.txt", vectors="hlbl") == {"embed", *EVERYTHING}
    assert json.loads(Path("metrics/mine.json").read_text())["ents_f"] > 0.9
    assert run(raw="raw.txt", vectors="hlbl", pretrain="vectors") == {
        *("clusters", "pretrain", *LEARNING)
    }


def test_an_encoder_gets_the_language_models_vectors(run):
    block = '[components.hucrf_tagger.encoder]\n@architectures = "spacy_hucrf.TunableVectors.v1"'
    replace("configs/ner.cfg", "[corpora]\n", f"{block}\nwidth = 50\n\n[corpora]\n")
    run(raw="raw.txt", vectors="hlbl", pretrain="gaussian")
    assert json.loads(Path("metrics/mine.json").read_text())["ents_f"] > 0.9


def test_a_pipelines_vectors_can_be_clustered_and_are_watched(run):
    def save_vectors(seed):
        source, rng = spacy.blank("xx"), np.random.default_rng(seed)
        for word in sorted(set(Path("raw.txt").read_text().split())):
            source.vocab.set_vector(word, rng.normal(size=8).astype("f"))
        source.to_disk("own")

    save_vectors(0)
    assert run(raw="raw.txt", vectors="own", pretrain="vectors") == EVERYTHING
    save_vectors(1)
    assert run(raw="raw.txt", vectors="own", pretrain="vectors") == {
        "clusters",
        "pretrain",
        *LEARNING,
    }


def test_a_change_to_any_file_of_a_folder_is_noticed(run):
    Path("brat").mkdir()
    Path("brat/a.txt").write_text("Ada flew\n")
    Path("brat/a.ann").write_text("T1\tPER 0 3\tAda\n")
    assert run("corpus", train="brat/a.ann") == {"corpus"} and not run("corpus", train="brat")
    Path("brat/a.txt").write_text("Ada left\n")
    assert run("corpus", train="brat") == {"corpus"}
