"""No command writes over what it reads."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
import toy
from spacy.tokens import DocBin

from spacy_hucrf.cli import app
from spacy_hucrf.workflow.project import init_project

# Each verb that replaces an output: its arguments, and the paths among them that it reads.
MODEL = ["model/meta.json", "model/hucrf_tagger/model.hucrf", "model/vocab/strings.json"]
VERBS = {
    "audit": ("gold.jsonl OUT --also more.jsonl", ["gold.jsonl", "more.jsonl"]),
    "cluster": ("shards OUT --paths clusters/paths", ["shards", "clusters"]),
    "compare": ("model model gold.jsonl --output OUT", ["gold.jsonl", *MODEL]),
    "convert": ("parts OUT", ["parts/gold.spacy"]),
    "embed": ("shards OUT", ["shards", "."]),
    "evaluate": (
        "model parts --code code.py --output OUT",
        ["parts/gold.spacy", "code.py", *MODEL],
    ),
    "pretrain": ("own.cfg shards clusters OUT", ["own.cfg", "names.txt", "clusters/paths"]),
    "report": ("model gold.jsonl OUT --code code.py", ["gold.jsonl", "read-by-code.txt", *MODEL]),
    "suggest": ("model raw OUT --format jsonl --labelled gold.jsonl", ["gold.jsonl", "raw/a.txt"]),
    "tag": ("model raw OUT --format jsonl", ["raw/a.txt", "linked.txt", *MODEL]),
    "teach": ("taught/taught.spacy parts/gold.spacy gold.jsonl OUT --raw raw", ["raw", "taught"]),
    "tokenize": ("raw OUT", ["raw", "."]),
}
WITHOUT_OUTPUT = {"explain", "members", "senses"}
IN_PLACE = {"calibrate", "init", "label", "package", "set-lexicon"}


def contents():
    files = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def files(model, planted):
    shutil.copytree(model, "model")
    shutil.copytree(planted.shards.path, "shards")
    init_project(Path())
    for name in ("parts", "raw", "clusters", "taught"):
        Path(name).mkdir()
    docs = toy.references(spacy.blank("en").vocab)
    DocBin(docs=docs).to_disk("parts/gold.spacy")
    DocBin(docs=toy.references(docs[0].vocab, 80, seed=1)).to_disk("taught/taught.spacy")
    Path("taught/teacher.json").write_text("{}")
    records = [
        {"text": doc.text, "spans": [[x.start_char, x.end_char, x.label_] for x in doc.ents]}
        for doc in docs
    ]
    for name in ("gold.jsonl", "more.jsonl"):
        Path(name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
    for name in ("raw/a.txt", "linked.txt", "names.txt", "read-by-code.txt", "clusters/paths"):
        Path(name).write_text(toy.TEXT)
    Path("raw/b.txt").symlink_to("../linked.txt")
    Path("code.py").write_text("try: open('read-by-code.txt').close()\nexcept Exception: pass")
    lexicons = '\n[initialize.components.hucrf_tagger.lexicons]\nnames = "names.txt"\n'
    for name in ("own.cfg", "configs/own.cfg"):
        Path(name).write_text(Path("configs/ner.cfg").read_text() + lexicons)


def test_every_verb_is_tried():
    verbs = {verb.name for verb in app.registered_commands if not verb.hidden}
    assert verbs == {*VERBS, *WITHOUT_OUTPUT, *IN_PLACE}


@pytest.mark.parametrize("verb", VERBS)
def test_no_verb_replaces_an_input_under_any_name(files, hucrf, verb):
    arguments, read = VERBS[verb]
    for i, path in enumerate(map(Path, read)):
        names = [path, Path("raw/..", path).absolute()]
        if path.name:
            names.append(link := Path(f"link{i}{path.suffix}"))
            link.symlink_to(path)
        if path.is_file():
            names.append(twin := Path(f"twin{i}{path.suffix}"))
            twin.hardlink_to(path)
        before = contents()
        for name in names:
            words = [name if word == "OUT" else word for word in arguments.split()]
            assert "the input" in hucrf(verb, *words, exit_code=1), name
        assert contents() == before


def test_a_report_replaces_no_other_kind_of_file(files, hucrf):
    before = contents()
    assert "no report" in hucrf("report", "model", "gold.jsonl", "more.jsonl", exit_code=1)
    assert contents() == before


def test_a_wheels_card_does_not_replace_the_data(files, hucrf):
    Path("en_hucrf_tagger-0.1.0.md").symlink_to("gold.jsonl")
    before = contents()
    assert "the input" in hucrf("package", "model", ".", "--data=gold.jsonl", exit_code=1)
    assert contents() == before


@pytest.mark.skipif(os.name == "nt", reason="it has no names for the standard streams")
def test_a_redirected_stream_counts_as_its_file(files):
    command = [sys.executable, "-m", "spacy", "hucrf", "tag", "model"]
    before = contents()
    with Path("gold.jsonl").open("a+") as file:
        for paths, stream in (("- gold.jsonl", "stdin"), ("gold.jsonl -", "stdout")):
            done = subprocess.run(command + paths.split(), stderr=subprocess.PIPE, **{stream: file})
            assert done.returncode == 1 and b"part of the input" in done.stderr
    assert contents() == before


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate model gold.jsonl --output model/scores.json",
        "tokenize raw raw/shards --workers 1",
        "tokenize raw en --lang en --workers 1",
        "calibrate model gold.jsonl",
    ],
)
def test_an_earlier_output_among_the_inputs_is_replaced(files, hucrf, arguments):
    for _ in range(2):
        hucrf(*arguments.split())


@pytest.mark.parametrize(
    ("variable", "source", "path"),
    [
        ("train", "gold.jsonl", "metrics/mine.suspects.jsonl"),
        ("dev", "parts/gold.spacy", "work/mine/corpus/dev.spacy"),
        ("test", "gold.jsonl", "metrics/mine.json"),
        ("raw", "raw/a.txt", "work/mine/corpus/text.txt"),
        ("teacher", "gold.jsonl", "metrics/mine.suspects.jsonl"),
        ("preset", "names.txt", "work/mine/corpus/names.txt"),
    ],
)
def test_the_workflow_refuses_to_read_its_own_outputs(files, hucrf, variable, source, path):
    Path(path).parent.mkdir(parents=True)
    shutil.copy(source, path)
    preset = Path("configs/own.cfg")
    preset.write_text(preset.read_text().replace("names.txt", path))
    given = {"corpus": "mine", "train": "gold.jsonl", "folds": 5}
    given[variable] = "own" if variable == "preset" else path
    assert "the input" in hucrf("start", *(f"{k}={x}" for k, x in given.items()), exit_code=1)
    assert Path(path).read_bytes() == Path(source).read_bytes()
