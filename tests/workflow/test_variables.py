import json
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import spacy
import yaml
from packaging.requirements import Requirement
from spacy.cli.debug_config import debug_config
from spacy.cli.train import train
from spacy.tokens import DocBin

from spacy_hucrf import HucrfError
from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.corpus.labelled import ReadOptions
from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.workflow import launch
from spacy_hucrf.workflow.config import schedule
from spacy_hucrf.workflow.project import project_yml
from spacy_hucrf.workflow.settings import Settings

MINE = {"corpus": "mine", "train": "train.tsv"}


def config():
    return spacy.util.load_config("work/mine/config.cfg", interpolate=True)


def scores(name="mine"):
    return json.loads(Path(f"metrics/{name}.json").read_text())


def texts(part):
    docs = DocBin().from_disk(f"work/mine/corpus/{part}.spacy").get_docs(spacy.blank("en").vocab)
    return [doc.text for doc in docs]


def test_project_yml_is_written_from_the_variables(project):
    assert (Path(__file__).parents[2] / "project.yml").read_text() == project_yml()
    document = yaml.safe_load(Path("project.yml").read_text())
    assert document["vars"] == asdict(Settings(teacher="auto", folds=5))
    passed = re.findall(r'"(\w+)=\$\{vars\.\1\}"', document["commands"][0]["script"][0])
    assert passed == list(document["vars"])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"corpus": "conll"}, "--vars.corpus must be one of starter"),
        ({"corpus": "mine"}, "--vars.train FILE"),
        ({"train": "train.tsv"}, "Add --vars.corpus mine"),
        ({"corpus": "ewt", "target": "ents"}, "Add --vars.corpus mine"),
        ({"name": "../up"}, "--vars.name must be"),
        ({"version": "new"}, "--vars.version must be"),
        ({"seed": "-1"}, "whole number"),
        ({"pretrain": "bert"}, "cca-multisense, cca, brown"),
        ({"preset": "chunks"}, "--vars.preset must be one of ner"),
        ({"raw": "nowhere"}, "--vars.raw: nowhere does not exist"),
        ({"vectors": "glove"}, "pipeline that has vectors"),
        (MINE | {"target": "lemma"}, "ents, tag, pos"),
        (MINE | {"convert": "colour=red"}, "The flags are format, encoding"),
    ],
)
def test_bad_variables_are_refused_at_once(project, variables, message):
    with pytest.raises(HucrfError, match=re.escape(message)):
        Settings.from_vars(variables)


def test_defaults_follow_the_corpus_then_the_target(project):
    assert Settings.from_vars({"corpus": "snips"}).preset == "slots"
    assert Settings.from_vars({"corpus": "conll2003-pos"}).target == "tag"
    assert Settings.from_vars(MINE).preset == "ner"
    assert Settings.from_vars(MINE | {"target": "tag"}).preset == "pos"
    flags = "scheme=BIOES 'tag-column=my tags' header=false labels=O,B-X"
    assert Settings.from_vars(MINE | {"convert": flags}).read_options() == ReadOptions(
        scheme="bioes", tag_column="my tags", header=False, labels=["O", "B-X"]
    )


@pytest.mark.parametrize(
    ("n_tokens", "n_batches", "steps"), [(600, 1, 30), (75_000, 25, 501), (210_000, 70, 1050)]
)
def test_schedule(n_tokens, n_batches, steps):
    plan = schedule(n_tokens, n_batches)
    assert (plan["max_steps"], 3 * plan["eval_frequency"]) == (steps, steps)


def test_one_file_is_split_by_the_seed(run):
    run("corpus", dev="", test="")
    first = {part: texts(part) for part in ("train", "dev", "test")}
    assert sum(map(len, first.values())) == 80
    assert not set(first["train"]) & {*first["dev"], *first["test"]}
    assert texts("text") == first["train"]
    run("corpus", dev="", test="", seed=1)
    assert texts("test") != first["test"]
    run("corpus", dev="", test="")
    assert texts("test") == first["test"]


def test_dev_and_test_text_is_never_clustered(run, hucrf):
    for file in ("train.tsv", "dev.tsv", "test.tsv", "raw.txt"):
        Path(file).write_text(Path(file).read_text().replace("flew", f"only{Path(file).stem}"))
    run("clusters", raw="raw.txt")
    words = Shards(Path("work/mine/shards")).words
    assert {word for word in words if word.startswith("only")} == {"onlytrain", "onlyraw"}
    run("corpus")
    assert "There is no --vars.raw" in hucrf("step", "clusters", "--name=mine")


@pytest.mark.parametrize(
    ("system", "method", "has_theta"),
    [("brown", "brown", True), ("rbm", "cca", True), ("gaussian", "cca", False)],
)
def test_systems(run, system, method, has_theta):
    run(pretrain=system, raw="raw.txt")
    assert PseudoLabels(Path("work/mine/clusters")).method == method
    assert bool(config()["initialize"]["components"]["hucrf_tagger"]["theta"]) == has_theta
    trainer = config()["components"]["hucrf_tagger"]["trainer"]
    assert (trainer.get("init_theta") == 0.01) == (system == "gaussian") and "init_V" not in trainer
    assert scores()["ents_f"] > 0.95


def test_a_faulty_preset_stops_the_first_step(project, hucrf):
    preset = Path("configs/ner.cfg")
    preset.write_text(preset.read_text().replace("templates =", "hiden = 3\ntemplates ="))
    error = hucrf("start", "corpus=mine", "train=train.tsv", exit_code=1)
    assert "configs/ner.cfg has a fault" in error and "hiden" in error


def test_tags_in_another_language(run):
    run(target="tag", lang="de", pretrain="none")
    nlp = spacy.load("training/mine/model-best")
    assert (nlp.lang, nlp("Ada flew to Oslo")[3].tag_) == ("de", "B-LOC")
    weights = config()["training"]["score_weights"]
    assert {key: x for key, x in weights.items() if x is not None} == {"tag_acc": 1}
    assert scores()["tag_acc"] > 0.95


def test_vectors(run):
    run("corpus", vectors="none")
    assert config()["components"]["hucrf_tagger"]["templates"] == ["ner.v2", "-vector"]
    source = spacy.blank("en")
    source.vocab.set_vector("Oslo", np.arange(4, dtype="f"))
    source.to_disk("my vectors")
    with pytest.raises(HucrfError, match="vectors for the language de"):
        Settings.from_vars(MINE | {"vectors": "my vectors", "lang": "de"})
    run("train", vectors="my vectors", pretrain="none", lang="en")
    nlp = spacy.load("training/mine/model-best")
    reasons = nlp.get_pipe("hucrf_tagger").explain(nlp.make_doc("Oslo"), 100)[0].reasons
    assert "pipeline_vector[0]" in [reason.template for reason in reasons]


def test_the_starter_is_called_synthetic_wherever_it_is_scored(project, hucrf):
    hucrf("start", "pretrain=none")
    output = "".join(hucrf("step", step) for step in ("train", "evaluate", "report"))
    assert scores("starter")["synthetic"] and scores("starter")["ents_f"] > 0.75
    assert "Test F1 (synthetic)" in output
    assert "Test F1 (synthetic)" in Path("metrics/starter.html").read_text()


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


def test_init_restores_missing_files_and_refuses_changed_ones(project, hucrf):
    Path("configs/pos.cfg").unlink()
    Path("project.yml").write_text("changed")
    assert "would overwrite project.yml" in hucrf("init", ".", exit_code=1)
    assert Path("project.yml").read_text() == "changed" and not Path("configs/pos.cfg").exists()
    Path("project.yml").unlink()
    assert hucrf("init", ".").count("Wrote") == 2


def test_the_launcher_passes_any_text_and_refuses_misspelt_variables(project):
    Path("project.yml").write_text(re.sub(r"    - (?!corpus)\w+\n", "", project_yml()))
    command = [sys.executable, "-m", "spacy_hucrf.workflow.launch", "--vars.corpus=mine"]
    misspelt = subprocess.run([*command, "--vars.trian", "x"], capture_output=True, text=True)
    assert (misspelt.returncode, "'trian'" in misspelt.stderr) == (2, True)
    name = "--a \"b\" \\n $HOME `c` 'd' é.tsv"
    Path("train.tsv").rename(name)
    subprocess.run([*command, "--vars.train", name, "-F"], check=True, capture_output=True)
    assert (Settings.load("mine").train, Settings.load("mine").force) == (name, True)


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ({"teacher": "self", "vectors": "cca"}, set()),
        ({"vectors": "hf:a"}, {"huggingface_hub", "safetensors", "tokenizers"}),
        (
            {"teacher": "hf:a"},
            {"huggingface_hub", "safetensors", "tokenizers", "torch", "transformers"},
        ),
    ],
)
def test_the_launcher_installs_the_extras_that_are_needed_and_absent(
    monkeypatch, variables, wanted
):
    assert not list(launch.lacking(variables))
    monkeypatch.setattr(launch.metadata, "distributions", lambda name: [])
    assert {Requirement(line).name for line in launch.lacking(variables)} == wanted
