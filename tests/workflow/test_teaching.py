import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import spacy
import tiny

from spacy_hucrf.learning.pretrain.config import read_tagger_config
from spacy_hucrf.learning.recipe import Recipe
from spacy_hucrf.model.features.subwords import REQUIREMENT
from spacy_hucrf.model.features.templates import attributes_of
from spacy_hucrf.workflow.settings import Settings

NEW = "\n".join(f"then Ada flew to Oslo for {i} days" for i in range(30))


@pytest.fixture(autouse=True)
def new_text(project):
    Path("new.txt").write_text(NEW)


def teaching():
    return json.loads(Path("metrics/mine.json").read_text())["teaching"]


def test_a_run_borrows_vectors_and_a_teacher_and_says_so(run):
    model = tiny.transformer(Path("tiny"))
    variables = {"raw": "new.txt", "pretrain": "none", "vectors": model, "teacher": model}
    assert "student" in run("report", **variables)
    assert teaching()["kept"] == "student" and teaching()["dev"]["teacher"] > 0.5
    for text in (run.output, Path("metrics/mine.html").read_text()):
        for words in ("The model alone", "The teacher, hf:tiny", "on 240 words", "Kept the stu"):
            assert words in text
        assert "tiny (teacher; licence: cc-by-4.0)" in text
    with zipfile.ZipFile(next(Path("packages").glob("*.whl"))) as wheel:
        meta = json.loads(wheel.read("xx_hucrf_mine/meta.json"))
        assert b"hf:tiny" not in wheel.read("xx_hucrf_mine/xx_hucrf_mine-0.1.0/config.cfg")
    assert {source["use"] for source in meta["sources"]} == {"subword vectors", "teacher"}
    assert [line for line in meta["requirements"] if "hucrf" not in line] == [REQUIREMENT]

    assert run("report", **variables) == set() and "Skipping 'teach'" in run.output
    assert run(**variables, train_seed=1) & {"train", "teacher", "student"} == {"student"}
    assert run(**variables | {"teacher": "none"}) & {"train", "evaluate"} == {"evaluate"}
    assert len(spacy.load("training/mine/model-best").meta["sources"]) == 1


def test_without_raw_text_an_encoder_gives_a_teacher_that_ships_whole(run, hucrf):
    run("report", pretrain="none", teacher=tiny.transformer(Path("tiny")))
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["teacher"]["ents_f"] > 0.9 and set(teaching()["dev"]) == {"alone", "teacher"}
    for words in ("Test F1, the teacher:", "There is no student", "words a second here, and the"):
        assert words in run.output
    assert "Add: --vars.teacher" not in run.output
    shutil.rmtree("tiny")
    hucrf(*run.output.partition("To ship it:\n")[2].splitlines()[0].split()[1:])
    with zipfile.ZipFile(next(Path("packages").glob("*teacher*.whl"))) as wheel:
        wheel.extractall("unpacked")
    nlp = spacy.load(folder := next(Path("unpacked").glob("*/*/config.cfg")).parent)
    assert [ent.label_ for ent in nlp("Ada flew to Oslo on Monday").ents] == ["PER", "LOC"]
    assert any(line.startswith("torch") for line in nlp.meta["requirements"])
    assert nlp.meta["sources"] == [{"name": "tiny", "license": "cc-by-4.0", "use": "frozen layers"}]
    assert not re.search("tiny|work/", (folder / "config.cfg").read_text())


@pytest.mark.parametrize("raw", ["", "new.txt"])
def test_cross_validation_covers_the_teacher_which_then_learns_from_all(run, monkeypatch, raw):
    sizes, fit = [], Recipe.fit

    def noted(self, docs, epochs=None):
        if self.config["components"]["hucrf_tagger"].get("encoder"):
            sizes.append(len(docs))
        return fit(self, docs, epochs)

    monkeypatch.setattr(Recipe, "fit", noted)
    teacher = tiny.transformer(Path("tiny"))
    run(pretrain="none", teacher=teacher, raw=raw, test="", folds=2)
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["folds"] == 2 and not scores["lower_bound"]
    assert max(sizes[:-1]) < sizes[-1] == 110
    meta = spacy.load("training/mine/model-teacher").meta
    assert meta["performance"]["ents_f"] == pytest.approx(scores["teacher"]["ents_f"])
    assert "cross-validation" in meta["scored_on"]


@pytest.mark.parametrize(("few", "said"), [(10_000, True), (100, False)])
def test_a_run_with_few_labels_says_how_to_add_a_teacher(run, monkeypatch, few, said):
    monkeypatch.setattr("spacy_hucrf.workflow.steps.summary.FEW_TOKENS", few)
    monkeypatch.setattr("spacy_hucrf.workflow.steps.shipping.build_wheel", lambda *_, **__: None)
    run("report", pretrain="none")
    assert ("Add: --vars.teacher hf:FacebookAI/xlm-roberta-base" in run.output) == said


@pytest.mark.parametrize("raw", ["", "raw.txt"])
def test_subword_vectors_replace_the_clusters_of_a_small_training_text(run, raw):
    run("corpus", vectors=tiny.transformer(Path("tiny")), raw=raw)
    read = attributes_of(read_tagger_config(Path("work/mine/config.cfg")).templates)
    assert [name in read for name in ("cluster64", "casing", "vector")] == [bool(raw)] * 3


def test_a_bad_teacher_leaves_the_model_alone_in_place(run):
    lines = Path("raw.txt").read_text().splitlines()
    wrong = [f"{line} {i}" for i, line in enumerate(lines * 4) if "flew" in line]
    records = [{"text": text, "spans": [[0, text.index(" flew"), "LOC"]]} for text in wrong]
    records.append({"text": "Al", "spans": [[0, 2, "PER"]]})
    Path("dev.tsv").write_text("Ada\tB-PER\nflew\tO\n\nAlan\tB-PER\nflew\tO\n")
    Path("test.tsv").write_text("Donald\tB-PER\nflew\tO\n")
    Path("bad.jsonl").write_text("\n".join(map(json.dumps, records)))
    Path("train.tsv").write_text("Ada\tB-PER\nleft\tO\nOslo\tB-LOC\n\nAlan\tB-PER\nleft\tO\n")
    run(pretrain="none", teacher="bad.jsonl")
    assert teaching()["kept"] == "alone" and teaching()["dev"]["student"] < 0.5
    assert not spacy.load("training/mine/model-best").meta.get("sources")


@pytest.mark.parametrize(
    ("variables", "teacher"),
    [
        ({"raw": "new.txt"}, "self"),
        ({}, "none"),
        ({"raw": "new.txt", "preset": "paper-ner"}, "none"),
        ({"raw": "dev.spacy"}, "none"),
    ],
)
def test_auto_is_self_where_there_is_new_text_but_not_for_the_paper(run, variables, teacher):
    run("corpus")
    Path("dev.spacy").write_bytes(Path("work/mine/corpus/dev.spacy").read_bytes())
    run("corpus", teacher="auto", **variables)
    assert Settings.load("mine").teacher == teacher


def test_auto_teaches_with_the_tokenizer_that_suits_the_labels(run):
    run("corpus", teacher="auto", raw="new.txt", lang="zh")  # whose own tokens are letters
    assert Settings.load("mine").teacher == "self" and "Tokenizer: whitespace" in run.output


def test_auto_is_none_with_many_labels(run, monkeypatch):
    monkeypatch.setattr("spacy_hucrf.workflow.prepare.teacher.FEW_TOKENS", 100)
    run("corpus", teacher="auto", raw="new.txt")
    assert Settings.load("mine").teacher == "none"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (["teacher=self"], "Give it with --vars.raw"),
        (["teacher=hf:./nowhere", "raw=new.txt"], "neither a folder"),
        (["vectors=hf:./nowhere"], "neither a folder"),
        (["teacher=other.jsonl"], "as in --vars.teacher_labels"),
        (["teacher=training/mine/model-best"], "is an output of this run"),
        (["teacher_labels=A=PER"], "needs a teacher"),
    ],
)
def test_the_first_step_refuses_a_teacher_that_cannot_teach(refusal, variables, message):
    Path("other.jsonl").write_text('{"text": "Al sang", "spans": [[0, 2, "WHO"]]}')
    assert message in refusal(*variables)
