import json
import re
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import DocBin

from spacy_hucrf import HucrfError
from spacy_hucrf.clusters.labels import PseudoLabels
from spacy_hucrf.corpus.labelled import ReadOptions
from spacy_hucrf.workflow.settings import Settings

MINE = {"corpus": "mine", "train": "train.tsv"}


def config():
    return spacy.util.load_config("work/mine/config.cfg", interpolate=True)


def scores(name="mine"):
    return json.loads(Path(f"metrics/{name}.json").read_text())


def texts(part):
    docs = DocBin().from_disk(f"work/mine/corpus/{part}.spacy").get_docs(spacy.blank("en").vocab)
    return [doc.text for doc in docs]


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
        (MINE | {"target": "lemma"}, "ents, spans, tag, pos"),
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


def test_one_file_is_split_by_the_seed(run):
    run("corpus", dev="", test="")
    first = {part: texts(part) for part in ("train", "dev", "test")}
    assert sum(map(len, first.values())) == 80
    assert not set(first["train"]) & {*first["dev"], *first["test"]}
    assert texts("text") == first["train"]
    run("corpus", dev="", test="", seed=1)
    assert texts("dev") != first["dev"]
    run("corpus", dev="", test="")
    assert texts("test") == first["test"]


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
    hucrf("start", "pretrain=none", "folds=0")
    output = "".join(hucrf("step", step) for step in ("train", "evaluate", "report"))
    assert scores("starter")["synthetic"] and scores("starter")["ents_f"] > 0.75
    assert "Test F1 (synthetic)" in output
    assert "Test F1 (synthetic)" in Path("metrics/starter.html").read_text()
