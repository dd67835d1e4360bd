"""What the workflow refuses, warns of and keeps."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import spacy

from spacy_hucrf.configs import read_config
from spacy_hucrf.workflow.cautions import cautions
from spacy_hucrf.workflow.lock import holding

MINE = ["corpus=mine", "lang=xx", "train=train.tsv"]
TEMPLATES = 'templates = ["ner.v2"]'
PATTERNS = {
    "capitals": "^[A-Z]+$",
    "price": r"\$[0-9]+",
    "two": "[$]$",
    "signs": r"\${2}",
    "dotted": r"\${a.b}",
    "doubled": r"\$\$|a$$",
}
MATCHES = {"capitals": "ADA", "price": "$12", "two": "$", "signs": "$$", "doubled": "a"}


def preset(old, new):
    text = Path("configs/ner.cfg").read_text()
    assert old in text
    Path("configs/own.cfg").write_text(text.replace(old, new))


def unpacked(wheel):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(wheel.parent)
    return next(wheel.parent.glob("*/*/config.cfg")).parent


def test_patterns_with_dollars_survive_training_saving_and_packaging(run, hucrf):
    templates = ["ner.v2", *(f"regex:{name}[0]" for name in PATTERNS)]
    preset(TEMPLATES, f"templates = {json.dumps(templates)}\npatterns = {json.dumps(PATTERNS)}")
    run("package", preset="own", raw="raw.txt")
    spacy.load("training/mine/model-best").to_disk("saved")  # spaCy doubles the signs here
    hucrf("package", "saved", "again")
    wheels = [unpacked(next(Path(folder).glob("*.whl"))) for folder in ("packages", "again")]
    words = [*MATCHES.values(), "$$12", "$$$", "$$$$", "ADA$", "a$"]

    def behaviour(patterns):
        return {k: [w for w in words if re.fullmatch(x, w)] for k, x in patterns.items()}

    for model in ("training/mine/model-best", "saved", *wheels):
        tagger = spacy.load(model).get_pipe("hucrf_tagger")
        assert behaviour(tagger._ready.featurizer.patterns) == behaviour(PATTERNS)
        assert tagger._patterns == tagger._ready.featurizer.patterns
    for model in (Path("training/mine/model-best"), *wheels):
        saved = read_config(model / "config.cfg")["components"]["hucrf_tagger"]["patterns"]
        assert behaviour(saved) == behaviour(PATTERNS)


def test_a_second_run_is_refused_until_the_first_ends_however_it_does(project, hucrf):
    program = (
        "import pathlib, sys; from spacy_hucrf.workflow.lock import holding\n"
        "with holding(pathlib.Path('work/mine')): print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as first:
        first.stdout.readline()
        for arguments in (["start", *MINE], ["step", "train", "--name=mine"]):
            assert f"name 'mine' (process {first.pid})" in hucrf(*arguments, exit_code=1)
        assert not Path("work/mine/corpus").exists()
        with holding(Path("work/other")):
            first.kill()
    hucrf("start", *MINE)


def test_names_that_would_share_a_wheel_are_refused(project, hucrf):
    hucrf("start", *MINE, "name=a-b")
    for twin in ("a_b", "A.b"):
        assert "give the same package" in hucrf("start", *MINE, f"name={twin}", exit_code=1)
    hucrf("start", *MINE, "name=a_b", "version=0.2.0")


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


def test_cautions_reach_the_summary_and_the_report(run):
    Path("test.tsv").write_text(Path("train.tsv").read_text() + "\n\nAda\tB-PRE\n")
    run("report", pretrain="none")
    for text in (run.output.rpartition("Test F1")[2], Path("metrics/mine.html").read_text()):
        assert "The test and training parts overlap: 99%" in text
        assert "Too rare to learn" in text and "looks like a misspelling" in text


def labelled(label_counts, word):
    vocab = spacy.blank("xx").vocab
    return [
        spacy.tokens.Doc(vocab, [f"{word}{label}", "a" * (i + 1)], ents=[f"B-{label}", "O"])
        for label, count in label_counts.items()
        for i in range(count)
    ]


@pytest.mark.parametrize(
    ("train", "dev", "wanted"),
    [
        ({"PER": 9, "LOC": 9}, {"PER": 2}, []),
        ({"SIZE1": 30, "SIZE2": 5}, {"SIZE1": 2}, []),
        ({"PER": 9}, {"WHO": 2}, ["dev part shares no label", "WHO (0)"]),
        ({"PER": 9, "LOC": 4}, {"PER": 2}, ["LOC (4)"]),
        ({"PERSON": 30, "PRESON": 5}, {"PERSON": 2}, ["'PRESON' (5) looks like"]),
        ({"COLOUR": 9, "COLOR": 8}, {"COLOR": 2}, ["looks like"]),
        ({"CITY": 9, "city": 8}, {"CITY": 2}, ["'city' (8) looks like"]),
    ],
)
def test_cautions_about_labels(train, dev, wanted):
    parts = {"train": labelled(train, "x"), "dev": labelled(dev, "y"), "test": labelled(train, "z")}
    parts["test"] = parts["test"][:1]
    found = cautions(parts, "ents")
    assert len(found) == len(wanted)
    assert all(words in caution for words, caution in zip(wanted, found, strict=True))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("entity_bias", "entity_bais", "no trainer setting 'entity_bais'"),
        (TEMPLATES, f"{TEMPLATES}\nhiden = 3", "hiden"),
        ("[system]", "[trainng]\npatience = 1\n[system]", "Spell it [training]"),
        ("retokenize", "retokenise", "retokenise"),
        ("eval_frequency", "eval_frequncy", "eval_frequncy"),
        (TEMPLATES, 'templates = ["ner.v2", "sufix3[0]"]', "sufix3"),
        (TEMPLATES, 'templates = ["ner.v2", "cluster65[0]"]', "cluster65"),
        (TEMPLATES, 'templates = ["ner.v2", "lexicon:city[0]"]', "lexicon:city"),
        ("theta = ${paths.theta}", "lexicon = {}", "lexicon"),
    ],
)
def test_a_presets_faults_are_refused_by_the_first_step(project, hucrf, old, new, message):
    preset(old, new)
    assert message in hucrf("start", *MINE, "preset=own", exit_code=1)
    assert not Path("work/mine/settings.json").exists()


def test_a_missing_lexicon_is_refused_by_the_first_step(project, hucrf):
    preset(TEMPLATES, 'templates = ["ner.v2", "lexicon:city[0]"]')
    with Path("configs/own.cfg").open("a") as file:
        file.write('lexicons = {"city": "gone.txt"}\n')
    assert "gone.txt" in hucrf("start", *MINE, "preset=own", exit_code=1)


def test_too_many_labels_are_refused_by_the_first_step(project, hucrf):
    Path("many.tsv").write_text("\n".join(f"a\tB-L{i}\nb\tO\n" for i in range(501)))
    given = ["corpus=mine", "lang=xx", "train=many.tsv", "dev=dev.tsv", "test=test.tsv"]
    assert "500" in hucrf("start", *given, exit_code=1)


def test_raw_text_is_read_through_links_in_its_encoding_and_counted(run):
    for folder in ("texts", "elsewhere"):
        Path(folder).mkdir()
    Path("texts/linked").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../texts")
    Path("elsewhere/café.txt").write_text("Zoë flew to Oslo", "cp1252")
    Path("texts/Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0\0\0")
    run("clusters", raw="texts", raw_encoding="cp1252")
    n_words = len(Path("train.tsv").read_text().split()) // 2 + 4
    assert f"Read {n_words} words from 2 file(s): text.spacy, café.txt" in run.output
    assert "Thumbs.db, which is Windows' cache of thumbnails" in run.output


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3", "is a PDF"),
        ("a.xlsx", b"PK\x03\x04\0\0", "is a spreadsheet"),
        ("a.xls", b"\xd0\xcf\x11\xe0\0", "is a spreadsheet"),
        ("a.spacy", b"cut", "not a DocBin"),
        ("a.txt", b"\x89PNG\r\n", "is an image"),
        ("a.txt", b"ok\nZo\xeb", "--vars.raw_encoding cp1252"),
    ],
)
def test_raw_files_that_are_not_text_are_named_by_the_first_step(
    project, hucrf, name, data, message
):
    Path("texts").mkdir()
    Path("texts", name).write_bytes(data)
    error = hucrf("start", *MINE, "raw=texts", exit_code=1).partition("Error")[2]
    assert name in error and message in error
    assert ("encoding" in error) == ("encoding" in message)


def test_a_change_to_any_file_of_a_folder_is_noticed(run):
    Path("brat").mkdir()
    Path("brat/a.txt").write_text("Ada flew\n")
    Path("brat/a.ann").write_text("T1\tPER 0 3\tAda\n")
    assert run("corpus", train="brat/a.ann") == {"corpus"} and not run("corpus", train="brat")
    Path("brat/a.txt").write_text("Ada left\n")
    assert run("corpus", train="brat") == {"corpus"}
