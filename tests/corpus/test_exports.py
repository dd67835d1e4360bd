"""Small files in the shapes that tools export. `files/expected.json` gives the reading of each."""

import json
from functools import cache
from pathlib import Path

import pytest
import spacy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import ReadOptions, read, read_labelled

FILES = Path(__file__).with_name("files")
CASES = json.loads((FILES / "expected.json").read_bytes())
REFUSED = {
    "bracket_column.txt": "entities in brackets",
    "byte_offsets.jsonl": "offsets in bytes",
    "cluener.json": "CLUENER",
    "dataturks.json": "Dataturks",
    "ontonotes.gold_conll": "OntoNotes",
    "rasa_legacy.md": "Rasa's old Markdown",
    "spacy_v2.json": "spacy convert",
    "split_surrogates.conll": "surrogate pair",
    "stanza.json": "Stanza",
    "token_index_spans.json": "count tokens by index",
    "webanno.tsv": "WebAnno",
}


blank = cache(spacy.blank)


@pytest.fixture(autouse=True)
def one_tokenizer(monkeypatch):
    monkeypatch.setattr(read, "blank", blank)


def convert(name, **options):
    words = CASES[name].get("flags", [])
    flags = dict(zip(words[::2], words[1::2], strict=True))
    labels = flags["--labels"].split(",") if "--labels" in flags else ()
    target, lang = flags.get("--target", "ents"), flags.get("--lang", "en")
    return read_labelled(FILES / name, target, lang, ReadOptions(labels=labels, **options))


def reading(labelled):
    tokens = [token for doc in labelled.docs for token in doc]
    return {
        "tokens": [token.text for token in tokens],
        "tags": [token.tag_ for token in tokens],
        "text": "".join(doc.text for doc in labelled.docs).strip(),
        "sentences": labelled.report.sentences,
        "entities": [[ent.text, ent.label_] for doc in labelled.docs for ent in doc.ents],
        "unknown": [token.text for token in tokens if not token.ent_iob],
    }


def expected(name):
    return {key: value for key, value in CASES[name].items() if key not in ("flags", "or")}


@pytest.mark.parametrize("name", sorted(CASES.keys() - REFUSED.keys()))
def test_an_export_is_read(name):
    found = reading(convert(name))
    assert {key: found[key] for key in expected(name)} == expected(name)


@pytest.mark.parametrize("name", REFUSED)
def test_an_export_is_refused_by_name(name):
    assert CASES[name]["or"] == "refuse"
    with pytest.raises(HucrfError, match=rf"{name}, (line|record) \d+: .*{REFUSED[name]}"):
        convert(name)


@pytest.mark.parametrize("name", sorted(CASES))
def test_no_flag_for_columns_leads_to_a_misreading(name):
    flags = [{"delimiter": mark} for mark in ("tab", "space", "comma", "pipe")]
    for options in [*flags, {"format": "columns"}, *({"format": "columns", **f} for f in flags)]:
        try:
            found = reading(convert(name, **options))
        except HucrfError as error:
            assert name in str(error)
        else:
            assert {key: found[key] for key in expected(name)} == expected(name), options
