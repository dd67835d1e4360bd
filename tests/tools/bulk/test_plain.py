"""A pipeline that is read without spaCy gives spaCy's answers, and any other is left to spaCy."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import spacy
import toy

from spacy_hucrf.corpus.raw import Record
from spacy_hucrf.tools.bulk.plain import Plain
from spacy_hucrf.tools.bulk.tagging import Tagging

TEXTS = [toy.TEXT, toy.NESTED_TEXT, "we met Bo\nLind in Rome, didn't we?", "buy x-17 tea4two", ""]


def ruled():
    Path("terms.csv").write_text("label,term\nLOC,we\n")
    return toy.train(toy.blank({"rules": "terms.csv"}))


def with_own_tokens():
    nlp = toy.train(toy.blank())
    nlp.tokenizer.add_special_case("tea4two", [{"ORTH": "tea"}, {"orth": "4two", "NORM": "too"}])
    nlp.tokenizer.infix_finditer = None
    return nlp


KINDS = {
    "intents": lambda: toy.with_intents(intent_threshold=0.9),
    "layers": toy.with_layers,
    "a group": lambda: toy.train(toy.blank(spans_key="found")),
    "lines": lambda: toy.train(toy.blank(split_lines=True)),
    "a bias": lambda: toy.copy_of(toy.train(toy.blank()), trainer={"entity_bias": 30.0}),
    "patterns": lambda: toy.train(
        toy.blank(templates=[*toy.TEMPLATES, "regex:id[0]"], patterns={"id": r"^\w-\d+$"})
    ),
    "rules": ruled,
    "own tokens": with_own_tokens,
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_answers_are_the_pipelines(scratch, kind):
    KINDS[kind]().to_disk("model")
    assert Plain.read("model", "")
    job, records = Tagging("model", confidence=True), [Record(text, {}) for text in TEXTS]
    found = [
        [(list(x.found), x.found.n_tokens, x.found.intent) for x in job.tag(records, with_docs)]
        for with_docs in (False, True)
    ]
    assert found[0] == found[1] and found[0][0][0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("disabled = []", 'disabled = ["hucrf_tagger"]'),
        ("after_creation = null", 'after_creation = {"@callbacks": "mine"}'),
        ('lang = "en"', 'lang = "mine"'),
        ("spacy.Tokenizer.v1", "mine.Tokenizer.v1"),
        ("split_lines = false", "split_lines = ${vars.lines}"),
        ("split_lines = false", "spilt_lines = true"),
        ("split_lines = false", 'split_lines = "false"'),
        ("encoder = null", 'encoder = {"@architectures": "mine"}'),
        ("threads = 1", "threads = 0"),
        ('target = "ents"', 'target = "pos"'),
    ],
)
def test_an_unusual_or_faulty_config_is_left_to_spacy(model, old, new):
    config = shutil.copytree(model, Path("model")) / "config.cfg"
    assert Plain.read("model", "") and not Plain.read("model", "another")
    config.write_text(config.read_text().replace(old, new))
    assert not Plain.read("model", "")


def test_a_package_is_read_unless_it_has_code_of_its_own(model, monkeypatch):
    meta = spacy.util.load_meta(model / "meta.json")
    shutil.copytree(model, Path("site/en_toy/en_{name}-{version}".format(**meta)))
    shutil.copy(model / "meta.json", "site/en_toy")
    Path("site/en_toy/__init__.py").touch()
    monkeypatch.syspath_prepend("site")
    assert [x.label for x in Plain.read("en_toy", "").find([toy.TEXT], False)[0]] == ["PER", "LOC"]
    Path("site/en_toy/custom.py").touch()
    assert not Plain.read("en_toy", "")


def test_the_command_imports_neither_spacy_nor_its_parts(model):
    script = Path(sysconfig.get_path("scripts"), "hucrf")
    command = [sys.executable, "-X", "importtime", script, "tag", model, "-", "-"]
    done = subprocess.run(command, input=toy.TEXT, text=True, capture_output=True, check=True)
    assert [(x["text"], x["label"]) for x in json.loads(done.stdout)["spans"]] == toy.ENTS
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not {"spacy", "thinc", "srsly", "scipy"} & imported
