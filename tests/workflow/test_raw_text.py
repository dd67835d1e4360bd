"""Which text is clustered, and how it is read."""

import re
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_hucrf.corpus.shards import Shards
from spacy_hucrf.workflow.prepare import data
from spacy_hucrf.workflow.settings import Settings


def texts(part):
    docs = DocBin().from_disk(f"work/mine/corpus/{part}.spacy").get_docs(spacy.blank("en").vocab)
    return [doc.text for doc in docs]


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
def test_raw_files_that_are_not_text_are_named_by_the_first_step(refusal, name, data, message):
    Path("texts").mkdir()
    Path("texts", name).write_bytes(data)
    error = refusal("raw=texts")
    assert name in error and message in error
    assert ("encoding" in error) == ("encoding" in message)


def test_dev_and_test_text_is_never_clustered(run, hucrf):
    for file in ("train.tsv", "dev.tsv", "test.tsv", "raw.txt"):
        Path(file).write_text(Path(file).read_text().replace("flew", f"only{Path(file).stem}"))
    run("clusters", raw="raw.txt")
    words = Shards(Path("work/mine/shards")).words
    assert {word for word in words if word.startswith("only")} == {"onlytrain", "onlyraw"}
    run("corpus")
    assert "There is no --vars.raw" in hucrf("step", "clusters", "--name=mine")


@pytest.mark.parametrize("raw", ["more.txt", "more.spacy"])
def test_dev_and_test_text_is_cut_from_the_raw_text(run, hucrf, raw):
    for part in ("dev", "test"):
        Path(f"{part}.tsv").write_text(Path(f"{part}.tsv").read_text().replace("flew", "sailed"))
    run("corpus")
    lines = [f"Zoe rowed home. {text.upper()}." for text in texts("dev") + texts("test")]
    Path("more.txt").write_text("\n".join(lines))
    DocBin(docs=map(spacy.blank("xx"), lines)).to_disk("more.spacy")
    run("clusters", raw=raw)
    words = Shards(Path("work/mine/shards")).words
    assert "rowed" in words and not [word for word in words if "SAIL" in word]


def test_a_dev_file_is_cut_from_the_raw_text_of_a_cross_validation(run):
    Path("dev.tsv").write_text(Path("dev.tsv").read_text().replace("flew", "sailed"))
    run("corpus", test="", folds=2)
    other = ["Zoe rowed home to her own little town"] * 200
    Path("more.txt").write_text("\n".join(texts("dev") + other))
    run("clusters", raw="more.txt", test="", folds=2)
    assert not data.own_text(Settings.load("mine"))
    assert "sailed" not in Shards(Path("work/mine/shards")).words


def test_copies_of_the_labelled_text_are_no_raw_text_for_the_folds(run):
    own = {"dev": "", "test": "", "folds": 2}
    run("corpus", **own)
    labelled = "\n".join(texts("all"))
    Path("more.txt").write_text(labelled * 3)  # with no other text, the folds do without θ
    run("clusters", raw="more.txt", **own)
    assert data.own_text(Settings.load("mine"))


@pytest.mark.parametrize("dev", ["dev.tsv", ""])
def test_new_labels_leave_theta_alone_where_the_raw_text_dwarfs_them(run, monkeypatch, dev):
    monkeypatch.setattr(data, "_DWARFED", 2)
    Path("test.tsv").write_text(re.sub(r"\w+day", "sailed", Path("test.tsv").read_text()))
    run("corpus")
    other = [f"Zoe rowed {i % 7} times to her own little town" for i in range(300)]
    Path("more.txt").write_text("\n".join(texts("test") + other))
    assert "pretrain" in run("train", raw="more.txt", dev=dev)
    assert "sailed" not in Shards(Path("work/mine/shards")).words
    with Path("train.tsv").open("a") as file:
        file.write("\n\nZoe\tB-PER\nswam\tO\n")
    assert run("train", raw="more.txt", dev=dev) == {"corpus", "train"}
