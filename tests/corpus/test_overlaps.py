import json
from pathlib import Path

import pytest
import toy
from spacy.vocab import Vocab

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import read_labelled, split_docs, write_docs
from spacy_hucrf.corpus.labelled.options import parse_options

pytestmark = pytest.mark.usefixtures("scratch")
TEXT, BOTH = "for Oslo United now", [("Oslo United", "ORG"), ("Oslo", "LOC")]
OUTER, INNER = ["O", "B-ORG", "I-ORG", "O"], ["O", "B-LOC", "O", "O"]
SPANS = [[4, 15, "ORG"], [4, 8, "LOC"]]


def table(*columns):
    return "".join("\t".join(row) + "\n" for row in zip(TEXT.split(), *columns, strict=True)) + "\n"


def read(files, target="spans", flags="", times=1):
    for name, text in files.items():
        Path(name).write_text(text * times, "utf-8")
    return read_labelled(next(iter(files)), target, "en", parse_options(flags, ""))


def jsonl(**record):
    return {"a.jsonl": json.dumps(record) + "\n"}


RESULTS = [{"value": {"start": a, "end": b, "labels": [label]}} for a, b, label in SPANS]
FILES = {
    "columns": {"a.tsv": table(OUTER, INNER)},
    "inner first": {"a.tsv": table(INNER, OUTER)},
    "stacked": {"a.tsv": table(["O", "B-ORG|U-LOC", "L-ORG|O", "O"])},
    "rows": {"a.csv": f"{TEXT},{' '.join(OUTER)},{' '.join(INNER)}\n"},
    "lists": jsonl(tokens=TEXT.split(), ner_tags=OUTER, nested_ner_tags=INNER),
    "spans": jsonl(text=TEXT, spans=SPANS),
    "label studio": jsonl(data={"text": TEXT}, annotations=[{"result": RESULTS}]),
    "quotes": jsonl(text=TEXT, entities=[{"text": x, "label": y} for x, y in BOTH]),
}
BRAT = {"a.ann": "T1\tORG 4 15\tOslo United\nT2\tLOC 4 8\tOslo\n", "a.txt": TEXT}


@pytest.mark.parametrize("files", [*FILES.values(), BRAT], ids=[*FILES, "brat"])
def test_formats(files):
    labelled = read(files)
    (doc,) = labelled.docs
    assert (toy.spans(doc), toy.ents(doc)) == (BOTH, BOTH[:1])
    assert (labelled.report.labels, labelled.report.unknown) == ({"ORG": 1, "LOC": 1}, 0)


@pytest.mark.parametrize("name", FILES)
def test_more_than_a_stray_overlap_chooses_the_target(name):
    stray = read(FILES[name], "auto")
    assert (stray.target, read(FILES[name], "auto", times=3).target) == ("ents", "spans")
    assert "--target spans keeps them" in str(stray.report)


def test_a_few_among_many_are_strays():
    files = {"a.tsv": table(OUTER, INNER) * 3 + table(OUTER, ["O"] * 4) * 400}
    assert read(files, "auto").target == "ents"


@pytest.mark.parametrize(
    "other",
    [["O", "B-club", "I-club", "O"], ["B-PC", "B-NC", "B-NC", "B-AC"]],
    ids=["the same spans", "chunks"],
)
def test_a_column_that_is_no_layer_is_read_only_by_name(other):
    files = {"a.tsv": table(OUTER, other)}
    assert read(files, "auto", times=9).target == "ents"
    assert toy.spans(read(files).docs[0]) == BOTH[:1]
    assert len(toy.spans(read(files, "auto", "tag-column=2,3").docs[0])) > 1


def test_one_column_by_name_is_the_only_one():
    assert toy.spans(read(FILES["columns"], flags="tag-column=3").docs[0]) == BOTH[1:]


def test_numbered_tags_in_several_lists():
    files = jsonl(tokens=TEXT.split(), a=[0, 1, 2, 0], b=[0, 3, 0, 0])
    assert (
        toy.spans(read(files, "auto", "tag-column=a,b labels=O,B-ORG,I-ORG,B-LOC").docs[0]) == BOTH
    )


def test_numbered_tags_are_a_layer_only_by_their_key():
    lists = {"ner_tags": [0, 1, 2, 0], "nested_ner_tags": [0, 3, 0, 0], "pos_tags": [3, 1, 1, 1]}
    files = jsonl(tokens=TEXT.split(), **lists)
    assert toy.spans(read(files, flags="labels=O,B-ORG,I-ORG,B-LOC").docs[0]) == BOTH


def test_entities_join_a_docbins_group():
    docs = toy.nested(Vocab(), 8)
    for doc in docs:
        doc.ents = [x for x in doc.spans["sc"] if x.label_ == "PER"]
        doc.spans["sc"] = [x for x in doc.spans["sc"] if x.label_ != "PER"]
    write_docs(docs, Path("a.spacy"))
    assert read_labelled("a.spacy", "spans").report.labels["PER"] == 6


def test_a_quote_that_stands_alone_is_not_also_meant_inside_another():
    quotes = [{"text": text, "label": label} for text, label in BOTH]
    (doc,) = read(jsonl(text="Oslo United left Oslo", entities=quotes)).docs
    assert [(x.start, x.label_) for x in doc.spans["sc"]] == [(0, "ORG"), (3, "LOC")]


def test_a_docbin_made_for_spancat():
    write_docs(toy.nested(Vocab(), 8), Path("a.spacy"))
    labelled = read_labelled("a.spacy", "auto")
    assert (labelled.target, labelled.report.unknown) == ("spans", 0)
    assert [label for _, label in toy.ents(labelled.docs[0])] == ["PER", "ORG"]


def test_a_split_keeps_the_spans_of_a_long_document():
    text = "-DOCSTART-\n\n" + "".join(
        table(OUTER, INNER).replace("now", "x" * i) for i in range(1, 30)
    )
    parts = split_docs(read({"a.tsv": text}).docs, 0)
    assert sorted(x for own in parts.values() for doc in own for x in toy.spans(doc)) == sorted(
        BOTH * 29
    )


@pytest.mark.parametrize(
    ("files", "target", "flags", "message"),
    [
        (FILES["columns"], "ents", "tag-column=2,3", "only --target spans"),
        (FILES["columns"], "spans", "tag-column=2,9", "no column '9'"),
        (FILES["spans"], "spans", "tag-column=spans,more", "several columns only of a table"),
        ({"a.tsv": table(OUTER, ["O", "B-LOC", "LOC", "O"])}, "spans", "", "line 3"),
    ],
)
def test_errors(files, target, flags, message):
    with pytest.raises(HucrfError, match=message):
        read(files, target, flags)
