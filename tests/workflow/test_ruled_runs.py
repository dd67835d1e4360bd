"""Runs from rules, with and without labels."""

import csv
import json
import random
from pathlib import Path

import pytest
import spacy
import tiny

from spacy_hucrf.corpus.raw import read_docs
from spacy_hucrf.corpus.rules import read_rules
from spacy_hucrf.model.rules.matcher import SILENT

_rng = random.Random(0)
DRUGS = ["".join(_rng.choices("bdklmoua", k=5)) + "mycin" for _ in range(120)]
OTHERS = ["".join(_rng.choices("bdklmoua", k=5)) + "ness" for _ in range(120)]
NO_LABELS = {"train": "", "dev": "", "test": "", "folds": 5, "teacher": "auto"}
RULED = {"rules": "rules.csv", "raw": "notes.txt", "pretrain": "none"}


@pytest.fixture(autouse=True)
def notes(project, monkeypatch):
    monkeypatch.setattr("spacy_hucrf.learning.rules.spread.MIN_TOKENS", 15_000)
    monkeypatch.setattr("spacy_hucrf.workflow.prepare.config.RULED_MIN_TOKENS", 15_000)
    lines = (
        f"she took {drug} daily for the {other} , in Oslo"
        for shift in (0, 1)
        for drug, other in zip(DRUGS, OTHERS[shift:], strict=False)
    )
    Path("notes.txt").write_text("\n".join(lines))
    rows = [f"DRUG,{drug}," for drug in DRUGS[:40]]
    rows += ["DRUG,unseen,", "LOC,Oslo,", r"ID,,\d+-\d+"]
    Path("rules.csv").write_text("\n".join(["label,term,regex", *rows]))


def found(text, model="best"):
    return [(ent.text, ent.label_) for ent in spacy.load(f"training/mine/model-{model}")(text).ents]


def table(name):
    return list(csv.reader(Path(f"metrics/mine.{name}.csv").read_text("utf-8-sig").splitlines()))


def test_rules_and_text_alone_give_a_model_that_finds_more_than_they_do(run):
    run("report", **NO_LABELS | RULED, corpus="starter")
    assert found("she took zzzmycin daily for 12-34") == [("zzzmycin", "DRUG"), ("12-34", "ID")]
    for text in (run.output, Path("metrics/mine.html").read_text()):
        for words in ("there is no F1", "41 of 43 rules match", r"No match: unseen, \d+-\d+."):
            assert words in text
    assert "Test F1" not in run.output and "ents_f" not in Path("metrics/mine.json").read_text()
    assert 0.2 < json.loads(Path("work/mine/coverage.json").read_text())["DRUG"] < 0.5
    assert table("rules")[:2] == [["label", "term", "regex", "matches"], ["LOC", "Oslo", "", "239"]]
    new = {rule.value for rule in read_rules(Path("metrics/mine.terms.csv"))}
    assert len(new) > 70 and new <= set(DRUGS[40:])
    assert "has not been scored" in next(Path("packages").glob("*.md")).read_text()
    assert run("report", **NO_LABELS | RULED) == set()


def test_rules_and_labels_work_together_and_the_labels_win(run):
    Path("rules.csv").write_text(Path("rules.csv").read_text() + "\nLOC,Monday,\nDAY,Friday,")
    Path("notes.txt").write_text(Path("notes.txt").read_text() + "\nwe left on Monday , Friday")
    run(**RULED, test="", folds=2)
    wanted = [("Ada", "PER"), ("Lima", "LOC"), (DRUGS[0], "DRUG"), ("Friday", "DAY")]
    assert found(f"Ada flew to Lima on Monday {DRUGS[0]} Friday") == wanted
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["folds"] == 2 and "DAY" not in scores["ents_per_type"]
    assert scores["ents_f"] == pytest.approx(scores["interval"]["value"])


def test_a_teacher_learns_from_the_rules_and_no_test_text_is_labelled(run):
    held_out = Path("notes.txt").read_text().splitlines()[0].split()
    tags = ["O", "O", "B-DRUG", *"OOOOOO", "B-LOC"]
    Path("test.tsv").write_text("\n".join(map("\t".join, zip(held_out, tags, strict=True))))
    teacher = tiny.transformer(Path("tiny"))
    run(**NO_LABELS | RULED | {"teacher": teacher, "test": "test.tsv"})
    scores = json.loads(Path("metrics/mine.json").read_text())
    assert scores["teaching"]["kept"] == "student"
    assert scores["ents_f"] == scores["teacher"]["ents_f"] == 1
    assert found("1-2", "teacher") == found("1-2") == [("1-2", "ID")]
    for name in ("ruled", "taught/taught"):
        docs = list(read_docs(Path(f"work/mine/{name}.spacy")))
        assert len(docs) > 200 and held_out not in [doc.text.split() for doc in docs]


def test_the_rules_override_an_outside_teacher_and_teach_what_it_lacks(run):
    spans = [[0, 2, "PER"], [8, 12, "PER"]]
    Path("said.jsonl").write_text(json.dumps({"text": "Al left Oslo", "spans": spans}))
    run("teach", **RULED, teacher="said.jsonl")
    first, *ruled = read_docs(Path("work/mine/taught/taught.spacy"))
    assert [ent.label_ for ent in first.ents] == ["PER", "LOC"] and len(ruled) > 200


def test_a_token_pattern_labels_the_raw_text(run):
    Path("notes.txt").write_text(Path("notes.txt").read_text().replace("daily", "12 MG daily"))
    pattern = '"[{""LIKE_NUM"": true}, {""LOWER"": ""mg""}]"'
    Path("rules.csv").write_text(f"label,pattern\nDOSE,daily\nDOSE,{pattern}")
    Path("test.tsv").write_text("in\tO\nRome\tB-CITY")
    run("train", **NO_LABELS | RULED | {"test": "test.tsv"})
    first = next(read_docs(Path("work/mine/ruled.spacy")))
    assert [ent.text for ent in first.ents] == ["12 MG", "daily"]
    assert found("she took 7 mg") == [("7 mg", "DOSE")]
    assert "labels that no rule has, which all count as missed: CITY (1)" in run.output


def test_a_student_brings_back_no_rule_that_the_labels_reject(run):
    Path("rules.csv").write_text("label,regex\nDRUG,[a-z]+mycin")
    rows = [f"she\tO\ntook\tO\n{drug}\tB-DRUG" for drug in DRUGS[:3]]
    rows += [f"a\tO\nband\tO\ncalled\tO\n{name}mycin\tO" for name in ("x", "y", "z", "w")]
    Path("train.tsv").write_text("\n\n".join([Path("train.tsv").read_text(), *rows]))
    run("teach", **RULED, teacher="self")
    student = spacy.load("work/mine/model-student")
    matches = student.get_pipe("hucrf_tagger").rules.find_in([student.make_doc("punkmycin")])
    assert matches.label.tolist() == [SILENT]


def test_without_raw_text_the_model_only_holds_the_rules(run):
    assert "spread" not in run(rules="rules.csv", pretrain="none")
    assert found("Ada flew to Lima on 1-2") == [("Ada", "PER"), ("Lima", "LOC"), ("1-2", "ID")]


def test_a_names_capital_counts_only_where_the_text_writes_names_so(run):
    Path("rules.csv").write_text(f"label,term\nLOC,Oslo\nLOC,Bath\nDRUG,{DRUGS[0].title()}")
    run("corpus", **NO_LABELS | RULED)
    cases = [rule.case for rule in read_rules(Path("work/mine/rules.jsonl"))]
    assert cases == ["capital", "capital", ""]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (["train="], "give both --vars.rules and --vars.raw"),
        (["train=", "raw=empty.txt"], "No rule of rules.csv matches"),
        (["target=pos"], "marks entities"),
        (["rules=raw.txt"], "raw.txt, line 1: there is no header"),
        (["rules=metrics/mine.terms.csv"], "metrics/mine.terms.csv"),
    ],
)
def test_the_first_step_refuses_rules_that_cannot_serve(refusal, variables, message):
    Path("empty.txt").write_text("nothing to see here")
    Path("metrics").mkdir()
    Path("metrics/mine.terms.csv").write_text("label,term\nA,b")
    assert message in refusal("rules=rules.csv", *variables)
