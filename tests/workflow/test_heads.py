"""Runs on data with intents, and with spans that overlap."""

import json
from pathlib import Path

import pytest
import spacy
import srsly
import tiny

from spacy_hucrf.model.intents import intent_of

CITIES = ["Paris", "New York", "Oslo", "Lima", "Kyoto", "Quito", "Accra"]
FRAMES = {"fly": "{} fly to {}", "rain": "{} is it raining in {}", "join": "{} join {} United"}
ALONE = {"train": "train.jsonl", "dev": "", "test": "", "pretrain": "none", "preset": ""}


def requests(n, slots=True, nested=False):
    for i in range(n):
        intent, city = list(FRAMES)[i % 3], CITIES[i % 7]
        text = FRAMES[intent].format(
            " ".join(f"{x}{chr(97 + i % 26)}{chr(97 + i // 26)}" for x in "wxy"), city
        )
        spans = [[at := text.index(city), at + len(city), "LOC"]]
        spans += [[at, len(text), "ORG"]] * (nested and intent == "join")
        yield {"text": text} | {"spans": spans} if slots else {"text": text}, intent


def write(name="train.jsonl", n=90, intents=True, **kinds):
    srsly.write_jsonl(name, (x | {"intent": y} if intents else x for x, y in requests(n, **kinds)))


def tagged(text, model="best"):
    return spacy.load(f"training/mine/model-{model}")(text)


def metrics():
    return json.loads(Path("metrics/mine.json").read_text())


def test_intents_are_learned_scored_and_shipped(run):
    write()
    run("report", **ALONE | {"folds": 2, "teacher": "self", "raw": "raw.txt"})
    doc = tagged("please is it raining in Oslo")
    assert (intent_of(doc), [ent.text for ent in doc.ents]) == ("rain", ["Oslo"])
    assert metrics()["intent_acc"] > 0.95 and metrics()["request_acc"] > 0.9
    assert doc.cats["rain"] > 0.8
    for text in (run.output, Path("metrics/mine.html").read_text()):
        assert "Cross-validated intent accuracy" in text and "whole-request accuracy" in text
    assert "Its intent: " in run.output and "Preset: slots" in run.output
    card = next(Path("packages").glob("*.md")).read_text()
    assert "Intents: fly, join, rain" in card and "intent_acc" in card
    run("train", **ALONE, convert="intent-column=none")
    assert tagged("fly to Oslo").cats == {}


def test_intents_alone(run):
    write(slots=False)
    run("report", **ALONE | {"folds": 2, "teacher": "self", "raw": "raw.txt"})
    assert intent_of(tagged("please fly to Rome")) == "fly"
    assert "Cross-validated intent accuracy" in run.output
    assert "F1:" not in run.output and "Warning" not in run.output


def test_overlaps_choose_the_target_and_the_run_says_so(run):
    write(nested=True, intents=False)
    run("report", **ALONE | {"folds": 2})
    assert "Target: spans, since your labels overlap" in run.output
    doc = tagged("wa xa ya join Oslo United")
    assert [x.text for x in (*doc.spans["sc"], *doc.ents)] == ["Oslo United", "Oslo", "Oslo United"]
    assert metrics()["spans_sc_f"] > 0.9
    assert run("report", **ALONE | {"folds": 2}) == set()
    run("train", **ALONE, target="ents")
    assert "since your labels overlap" not in run.output and not tagged(doc.text).spans


@pytest.mark.parametrize("extra", [{"teacher": "hf:tiny"}, {"rules": "rules.csv"}])
def test_both_with_an_encoder_as_teacher_or_with_rules(run, extra):
    tiny.transformer(Path("tiny"))
    write(nested=True)
    Path("rules.csv").write_text("label,term\nDAY,Monday\n")
    Path("more.txt").write_text(
        "\n".join(x["text"] for x, _ in list(requests(300))[90:]) + " Monday"
    )
    run("evaluate", **ALONE | extra, raw="more.txt")
    for model in ("best", *["teacher"] * ("teacher" in extra)):
        doc = tagged("wa xa ya join Oslo United", model)
        assert (intent_of(doc), len(doc.spans["sc"])) == ("join", 2)
