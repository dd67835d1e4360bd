import json
from pathlib import Path

import pytest
import toy
from spacy.vocab import Vocab

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import files_read, read_labelled, write_docs
from spacy_hucrf.corpus.labelled.options import parse_options
from spacy_hucrf.model.intents import intent_of

pytestmark = pytest.mark.usefixtures("scratch")
OSLO = {"start": 7, "end": 11, "label": "LOC"}
BOTH = [("fly", [("Oslo", "LOC")]), ("greet", [])]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def studio(text, *results):
    return {"data": {"text": text}, "annotations": [{"result": list(results)}]}


def choice(name):
    return {"from_name": "intent", "type": "choices", "value": {"choices": [name]}}


def read(files, flags=""):
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")
    return read_labelled(next(iter(files)), "ents", "en", parse_options(flags, ""))


SEQ = {"seq.in": "fly to Oslo\nhello you\n", "seq.out": "O O B-LOC\nO O\n", "label": "fly\ngreet\n"}
SLOT = {"type": "labels", "value": {"start": 7, "end": 11, "labels": ["LOC"]}}
PIECES = [{"text": "fly to "}, {"text": "Oslo", "slot_name": "LOC"}]
FILES = {
    "seq": SEQ,
    "seq, as Windows saves it": SEQ | {"label": "\ufefffly \r\ngreet"},
    "rasa": {
        "a.yml": "nlu:\n- intent: fly\n  examples: |\n    - fly to [Oslo](LOC)\n"
        "- intent: greet\n  examples: |\n    - hello you\n"
    },
    "snips": {"a.json": lines({"fly": [{"data": PIECES}], "greet": [{"data": [{"text": "hi"}]}]})},
    "a key, with the spans left out": {
        "a.jsonl": lines(
            {"text": "fly to Oslo", "intent": "fly", "spans": [OSLO]},
            {"text": "hello you", "intent": {"name": "greet"}},
        )
    },
    "doccano": {
        "a.jsonl": lines(
            {"text": "fly to Oslo", "cats": ["fly"], "entities": [[7, 11, "LOC"]]},
            {"text": "hello you", "cats": {"greet": 1, "fly": 0}, "entities": []},
        )
    },
    "label studio": {
        "a.json": lines([studio("fly to Oslo", SLOT, choice("fly")), studio("hi", choice("greet"))])
    },
    "lists": {
        "a.jsonl": lines(
            {"tokens": ["to", "Oslo"], "tags": ["O", "B-LOC"], "Intent": "fly"},
            {"tokens": ["hi"], "tags": ["O"], "Intent": "greet"},
        )
    },
    "a sentence a row": {
        "a.tsv": "id\tutterance\tslot_labels\tintent\n"
        "1\tfly to Oslo\tO O B-LOC\tfly\n2\thello you\tO O\tgreet\n"
    },
    "spans in a cell": {
        "a.csv": 'text,intent,spans\nfly to Oslo,fly,"[[7, 11, ""LOC""]]"\nhello you,greet,[]\n'
    },
    "marked in the text": {
        "a.jsonl": lines(
            {"utt": "fly to Oslo", "annot_utt": "fly to [LOC : Oslo]", "intent": "fly"},
            {"utt": "hello you", "annot_utt": "hello you", "intent": "greet"},
        )
    },
    "no blank lines": {"a.csv": "word,tag,intent\nto,O,fly\nOslo,B-LOC,\nhi,O,greet\n"},
    "conllu": {
        "a.conllu": "# intent = fly\n1\tOslo" + "\t_" * 7 + "\tNER=B-LOC\n\n"
        "# intent = greet\n1\thi" + "\t_" * 7 + "\tNER=O\n"
    },
    "a column": {"a.tsv": "word\ttag\tintent\nto\tO\tfly\nOslo\tB-LOC\tfly\n\nhi\tO\tgreet\n"},
    "comments": {
        "a.conll": "# text = to Oslo\n# intent = fly\n1\tto\tfly\tO\n2\tOslo\tfly\tB-LOC\n\n"
        "# intent: greet\n1\thello\tgreet\tO\n2\tyou\tgreet\tO\n"
    },
}


@pytest.mark.parametrize("name", FILES)
def test_formats(name):
    labelled = read(FILES[name])
    assert [(intent_of(doc), toy.ents(doc)) for doc in labelled.docs] == BOTH
    assert "intents  fly=1, greet=1" in str(labelled.report)
    assert not labelled.report.unknown
    assert not any(doc.cats for doc in read(FILES[name], "intent-column=none").docs)


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"seq.in": SEQ["seq.in"], "label": SEQ["label"]}, ""),
        ({"a.csv": "id,was,intent\nq1,fly to Oslo,['fly']\nq2,hello you,greet\n"}, ""),
        (
            {
                "a.json": lines(
                    [studio("fly to Oslo", choice("fly")), studio("hello you", choice("greet"))]
                )
            },
            "",
        ),
        (
            {
                "a.jsonl": lines(
                    {"text": "fly to Oslo", "intent": "fly", "answer": "accept"},
                    {"text": "go away", "intent": "fly", "answer": "reject"},
                    {"text": "hello you", "intent": "greet", "answer": "accept"},
                )
            },
            "",
        ),
        (
            {
                "a.jsonl": lines(
                    {"text": "fly to Oslo", "meta": {"y": "fly"}},
                    {"text": "hello you", "meta": {"y": "greet"}},
                )
            },
            "intent-column=meta.y",
        ),
        ({"a.csv": "Our requests,\n,\ntext,intent\nfly to Oslo,fly\nhello you,greet\n"}, ""),
        ({"a.csv": "text,intent\nfly to Oslo,fly\nhello you,greet\n"}, ""),
        ({"a.csv": "class;query\nfly;fly to Oslo\ngreet;hello you\n"}, "intent-column=class"),
        ({"a.tsv": "fly to Oslo\tfly\nhello you\tgreet\n"}, "intent-column=2"),
        (
            {"a.jsonl": lines({"q": "fly to Oslo", "y": "fly"}, {"q": "hello you", "y": "greet"})},
            "intent-column=y",
        ),
    ],
)
def test_a_file_of_intents_alone_says_nothing_of_slots(files, flags):
    labelled = read(files, flags)
    found = [(doc.text.strip(), intent_of(doc)) for doc in labelled.docs]
    assert found == [("fly to Oslo", "fly"), ("hello you", "greet")]
    assert labelled.report.unknown == 5


def test_no_intent_and_several_are_unknown():
    values = [None, "", float("nan"), ["a", "b"], "N/A", 3.0]
    records = ({"text": "fly to Oslo", "spans": [OSLO], "intent": value} for value in values)
    labelled = read({"a.jsonl": lines(*records)})
    assert list(map(intent_of, labelled.docs)) == [None, None, None, None, None, "3"]
    assert len(labelled.report.notes["texts without one clear intent, left unknown"]) == 1


@pytest.mark.parametrize(
    "records",
    [
        [{"text": "to Oslo", "spans": [[3, 7, "LOC"]]}, {"text": "hello you", "spans": None}],
        [{"tokens": ["to", "Oslo"], "tags": ["O", "B-LOC"]}, {"tokens": ["hello", "you"]}],
    ],
)
def test_a_requests_slots_may_be_unknown(records):
    report = read({"a.jsonl": lines(*(x | {"intent": "fly"} for x in records))}).report
    assert (report.unknown, report.intents) == (2, {"fly": 2})


def test_other_fields_are_no_intents():
    record = {"text": "fly to Oslo", "spans": [OSLO], "category": "travel", "intentional": "no"}
    assert not read({"a.jsonl": lines(record)}).report.intents


def test_a_docbin_keeps_them():
    write_docs(toy.requests(Vocab(), 4), Path("a.spacy"))
    assert read_labelled("a.spacy", "ents").report.intents.keys() == {*toy.INTENTS}


def test_the_file_of_intents_is_an_input():
    read(SEQ)
    assert Path("label") in files_read(Path())


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        (SEQ | {"label": "fly\n"}, "", "label, line 2: seq.in has 2 lines"),
        (SEQ | {"label": "a\nb\nc\n"}, "", "label, line 3: seq.in has 2 lines"),
        ({"a.csv": "said,reply,intent\nfly me there,of course,fly\n"}, "", "'said' or 'reply'"),
        ({"a.csv": "text,intent,slots\nto Oslo,fly,3:7:LOC\n"}, "", "'slots' may hold slots"),
        (FILES["lists"], "intent-column=kind", "no intents under 'kind'"),
        ({"a.tsv": "fly me to Oslo\tfly\nhow are you\tgreet\n"}, "", "--intent-column"),
    ],
)
def test_errors(files, flags, message):
    with pytest.raises(HucrfError, match=message):
        read(files, flags)
