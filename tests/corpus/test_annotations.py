"""Texts and their spans are found by shape, and only what a person accepted is read."""

import json
import re

import pytest
import spacy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import ReadOptions, files_read, read_labelled

NLP = spacy.blank("en")
SAMPLES = [
    ("Mira Tolv flew to Oslo today", [("Mira Tolv", "PER"), ("Oslo", "LOC")]),
    ("Nobody came at all", []),
    ("Вчера Анна уехала в Тверь", [("Анна", "PER"), ("Тверь", "LOC")]),
    ("🙂🙂🙂 so\r\nwe met\r\nJonathan in Bergen", [("Jonathan", "PER"), ("Bergen", "LOC")]),
]
EXPECTED = [entities for _, entities in SAMPLES]
UNITS = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "characters-lf": lambda text: len(text.replace("\r\n", "\n")),
    "utf-16-lf": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
}
WRONG = [{"start": 0, "end": 2, "label": "WRONG"}]
TEXT = "in Oslo now"
OSLO = [{"start": 3, "end": 7, "label": "LOC"}]


@pytest.fixture
def load(tmp_path):
    def load(*records, **options):
        path = tmp_path / "data.json"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        labelled = read_labelled(path, "ents", NLP, ReadOptions(**options))
        assert not labelled.report.unknown
        return [[(ent.text, ent.label_) for ent in doc.ents] for doc in labelled.docs]

    return load


def written(record, span, size=len):
    def spans(text, entities):
        for quote, label in entities:
            start = size(text[: text.index(quote)])
            yield span(start, start + size(quote), label, quote)

    return [record(text, list(spans(text, entities))) for text, entities in SAMPLES]


def plain(start, end, label, quote):
    return {"start": start, "end": end, "label": label}


def quoted(start, end, label, quote):
    return {"start": start, "end": end, "label": label, "text": quote}


def region(start, end, label, quote):
    value = {"start": start, "end": end, "text": quote, "labels": [label]}
    return {"id": "a1", "from_name": "ner", "to_name": "t", "type": "labels", "value": value}


def usual(text, spans):
    return {"text": text, "spans": spans}


SPANS = {
    "plain": plain,
    "region": region,
    "camel": lambda s, e, k, q: {"BeginOffset": s, "EndOffset": e, "Type": k, "Score": 0.5},
    "length": lambda s, e, k, q: {"offset": s, "length": e - s, "category": k, "text": q},
    "from": lambda s, e, k, q: {"id": 7, "from": s, "to": e, "class": k},
    "tokens": lambda s, e, k, q: {"token_start": 0, "token_end": 1, **plain(s, e, k, q)},
    "pair": lambda s, e, k, q: {"offsets": [[s, e]], "text": [q], "type": k, "id": "T1"},
    "nested": lambda s, e, k, q: {"range": {"begin": s, "end": e}, "label": {"id": 4, "name": k}},
    "entity": lambda s, e, k, q: {"start_idx": s, "end_idx": e, "type": k, "entity": q},
    "rasa": lambda s, e, k, q: {"start": s, "end": e, "entity": k, "value": "in", "role": "to"},
    "named": lambda s, e, k, q: {"start": s, "end": e, "name": k},
    "normal": lambda s, e, k, q: {**plain(s, e, k, q), "value": "Q42", "source": "model"},
    "spanish": lambda s, e, k, q: {"texto": q, "etiqueta": k, "inicio": s, "fin": e},
    "russian": lambda s, e, k, q: {"начало": s, "конец": e, "метка": k},
    "listed label": lambda s, e, k, q: {
        "begin": s,
        "end": e,
        "categories": [{"name": k}],
        "m": "a",
    },
    "corrected": lambda s, e, k, q: {"start": s, "end": e, "pred_label": "X", "gold_label": k},
    "list": lambda s, e, k, q: [s, e, k],
    "quote first": lambda s, e, k, q: [q, s, e, k],
    "label first": lambda s, e, k, q: [k, s, e, 0.9],
    "offsets last": lambda s, e, k, q: [q, k, s, e],
    "inner pair": lambda s, e, k, q: [[s, e], k],
    "no offsets": lambda s, e, k, q: {"entity_value": q, "entity_type": k},
    "two strings": lambda s, e, k, q: {"art": k, "wort": q},
}
RECORDS = {
    "usual": usual,
    "odd keys": lambda t, s: {"uid": "a-1", "lang": "xx", "Satz": t, "Stellen": s},
    "nested": lambda t, s: {"doc": {"id": 1, "body": {"raw": t}}, "out": {"ner": {"items": s}}},
    "string": lambda t, s: {"generated_text": t, "pii": json.dumps(s)},
    "with tokens": lambda t, s: {"source": t, "tokens": t.split(), "mask": s},
    "sentences": lambda t, s: {"title": "A title", "parts": [{"text": t, "mentions": s}]},
    "answers": lambda t, s: {
        "fields": {"body": t},
        "suggestions": {"q": {"value": WRONG}},
        "responses": {
            "q": [{"value": s, "status": "submitted"}, {"value": WRONG, "status": "discarded"}],
            "mood": [{"value": "good"}],
        },
        "status": "pending",
    },
    "flattened": lambda t, s: {
        "text": t,
        "q.suggestion": WRONG,
        "q.responses": [s, WRONG],
        "q.responses.status": ["submitted", "draft"],
    },
    "tasks": lambda t, s: {
        "data": {"body": t, "label": WRONG},
        "annotations": [{"id": 1, "completed_by": 2, "result": s, "prediction": {"result": WRONG}}],
        "drafts": [{"result": WRONG}],
        "predictions": [4],
    },
    "makers": lambda t, s: {
        "text": t,
        "versions": [{"source": "human", "spans": s}, {"annotator": "gpt-4", "spans": WRONG}],
    },
    "beside guesses": lambda t, s: {"text": t, "modelSpans": WRONG, "checked": s},
}


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("span", SPANS)
def test_any_span_in_any_record(load, span, record):
    assert load(*written(RECORDS[record], SPANS[span])) == EXPECTED


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("record", ["usual", "nested", "answers"])
@pytest.mark.parametrize("span", ["plain", "region", "spanish"])
def test_any_unit(load, span, record, unit):
    assert load(*written(RECORDS[record], SPANS[span], UNITS[unit])) == EXPECTED


def test_quotes_prove_rarer_units(load):
    assert load(*written(usual, quoted, lambda text: len(text.encode()))) == EXPECTED
    assert load(*written(usual, lambda s, e, k, q: quoted(s, e - 1, k, q))) == EXPECTED
    assert load(usual("a\nb\nin Oslo now", [quoted(9, 13, "LOC", "Oslo")])) == [[("Oslo", "LOC")]]


@pytest.mark.parametrize(
    "group",
    [
        lambda spans: {k: [q] for _, _, k, q in spans},
        lambda spans: {k: [[s, e]] for s, e, k, _ in spans},
        lambda spans: {k: [{"start": s, "end": e}] for s, e, k, _ in spans},
        lambda spans: {k: [plain(s, e, k, q)] for s, e, k, q in spans},
        lambda spans: {n: [x[i] for x in spans] for i, n in enumerate(["start", "end", "label"])},
    ],
)
@pytest.mark.parametrize("key", ["entities", "found"])
def test_spans_in_a_mapping(load, group, key):
    records = written(lambda t, s: {"input": t, "output": {key: group(s)}}, lambda *span: span)
    assert load(*records) == EXPECTED


@pytest.mark.parametrize(
    "whole",
    [
        lambda records: {"version": "1", "documents": records},
        lambda records: {"data": records},
        lambda records: {f"doc{at}": record for at, record in enumerate(records)},
        lambda records: {key: dict(enumerate(r[key] for r in records)) for key in records[0]},
        lambda records: {key: [r[key] for r in records] for key in records[0]},
    ],
)
@pytest.mark.parametrize("record", ["usual", "odd keys"])
def test_records_in_one_object(load, whole, record):
    assert load(whole(written(RECORDS[record], plain))) == EXPECTED


@pytest.mark.parametrize("key", ["annotations", "spans"])
def test_a_file_of_one_record(load, key):
    assert load({"full_text": TEXT, key: OSLO}) == [[("Oslo", "LOC")]]
    assert load({"data": {"a": TEXT}, key: [{"result": OSLO}]}) == [[("Oslo", "LOC")]]


def test_the_text_is_the_one_that_the_spans_quote(load, tmp_path):
    span = {"value": "Oslo", **OSLO[0]}
    assert load({"text": "in XXXX now", "raw": TEXT, "mask": [span]}) == [[("Oslo", "LOC")]]
    with pytest.raises(HucrfError, match="fit both 'a' and 'b'.*--token-column"):
        load({"a": "in XXXX now", "b": TEXT, "mask": OSLO})
    assert load({"a": "in XXXX now", "b": TEXT, "mask": OSLO}, token_column="b")[0][0][0] == "Oslo"
    with pytest.raises(HucrfError, match="line 2: 'raw' must be a string"):
        load({"id": "a", "raw": TEXT, "mask": OSLO}, {"id": "b", "raw": None, "mask": OSLO})


def test_the_only_record_with_spans_lacks_its_text(load):
    with pytest.raises(HucrfError, match="line 1: 'text' must be a string"):
        load({"id": "a", "tokens": ["a"], "mask": OSLO}, {"text": TEXT, "mask": []})


def test_a_span_that_misses_its_quote_is_unknown(tmp_path):
    span = {"entity_type": "LOC", "entity_value": "Oslo", "start_position": 0, "end_position": 2}
    path = tmp_path / "a.json"
    path.write_text(json.dumps([usual(TEXT, [span]), usual("to Oslo", OSLO)]))
    assert [t.ent_iob_ for t in read_labelled(path, "ents", NLP).docs[0]] == ["", "", ""]


@pytest.mark.parametrize(
    "other",
    [
        {"status": "Discarded", "annotation_agent": "kim", "spans": WRONG},
        {"status": "pending", "_server_id": "a", "spans": WRONG},
        {"was_cancelled": True, "annotation_id": 1, "spans": WRONG},
        {"annotation_status": "rejected", "spans": WRONG},
        {"is_labeled": False, "spans": WRONG},
        {"annotator": "model", "spans": WRONG},
        {"annotator": "gpt-4o", "spans": WRONG},
        {"status": "discarded", "spans": WRONG},
        {"review": "rejected", "spans": WRONG},
        {"meta": {"status": "rejected"}, "spans": WRONG},
        {"is_deleted": 1, "spans": WRONG},
        {"job-metadata": {"human-annotated": "no"}, "spans": WRONG},
        {"llm_spans": WRONG},
        {"text": None, "spans": []},
        {"status": "Default", "annotation": None, "prediction": None, "spans": []},
        {"spans": None, "predicted_spans": WRONG},
        {"pre_annotations": WRONG},
    ],
    ids=str,
)
def test_what_nobody_accepted_is_skipped(load, other):
    done = {"text": TEXT, "status": "validated", "spans": OSLO}
    assert load({"text": "to Rome", **other}, done) == [[("Oslo", "LOC")]]


@pytest.mark.parametrize("key", ["llm_response", "spacy_results", "response", "weak_labels"])
def test_a_programs_answer_does_not_beat_the_spans(load, key):
    assert load({"text": TEXT, "spans": OSLO, key: WRONG}) == [[("Oslo", "LOC")]]


@pytest.mark.parametrize(
    "span",
    [
        {"type": "entity", "className": "LOC"},
        {"kind": "span", "name": "LOC"},
        {"annotation_kind": "TextEntity", "name": "LOC"},
    ],
    ids=str,
)
def test_a_kind_of_object_is_no_label(load, span):
    assert load(usual(TEXT, [{"start": 3, "end": 7} | span])) == [[("Oslo", "LOC")]]


@pytest.mark.parametrize(
    "rows", ["token,pred,gold\nin,B-X,O\nOslo,O,B-LOC\n", "text,pred,gold\nin Oslo,B-X O,O B-LOC\n"]
)
def test_a_column_of_predictions_is_not_the_gold(tmp_path, rows):
    (path := tmp_path / "data.csv").write_text(rows)
    (doc,) = read_labelled(path, "ents", NLP).docs
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("Oslo", "LOC")]


def test_spans_written_twice_or_in_columns(load):
    again = json.dumps([[0, 3, "O"], [3, 7, "LOC"]])
    assert load({"raw": TEXT, "again": again, "mask": OSLO}) == [[("Oslo", "LOC")]]
    columns = {"start": [0, 3], "end": [2, 7], "label": ["X", "LOC"]}
    assert load({"text": TEXT, "ents": [{"value": columns}]}) == [[("in", "X"), ("Oslo", "LOC")]]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"meta": {"keywords": ["Oslo"]}}, "the keys are"),
        ({"answers": {"text": ["Oslo"], "answer_start": [3]}}, "the keys are"),
        ({"tokens": TEXT.split(), "ner": [[1, 2, "LOC"]]}, "count tokens"),
        ({"ner": [quoted(0, 1, "X", "in"), quoted(1, 2, "LOC", "Oslo")]}, "not tokens or bytes"),
        ({"tokenized_text": TEXT.split(), "ner": [[1, 1, "LOC"]]}, "count tokens"),
    ],
)
def test_what_only_looks_like_spans_is_refused(load, more, message):
    with pytest.raises(HucrfError, match=message):
        load({"text": TEXT, **more})


@pytest.mark.parametrize(
    "field",
    [
        {"status": "pending"},
        {"status": "cancelled"},
        {"order_state": "Rejected"},
        {"was_cancelled": True},
        {"verified": False},
        {"source": "model"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "record",
    [
        lambda own: usual(TEXT, OSLO) | own,
        lambda own: {"text": TEXT, "annotations": OSLO} | own,
        lambda own: {"text": TEXT, "label": OSLO, "annotator": 1} | own,
        lambda own: {"tokens": TEXT.split(), "tags": ["O", "B-LOC", "O"]} | own,
        lambda own: {"shop": "a", "orders": [{"body": TEXT, "spans": OSLO} | own]},
    ],
)
def test_a_field_of_the_datas_own_skips_no_record(load, record, field):
    assert load(record(field), record({"status": "completed"})) == [[("Oslo", "LOC")]] * 2


def test_a_status_that_might_be_a_verdict_is_noted(load, tmp_path):
    load(usual(TEXT, OSLO), usual(TEXT, OSLO) | {"status": "cancelled"})
    report = read_labelled(tmp_path / "data.json", "ents", NLP).report
    assert list(report.notes.values()) == [["line 2: status 'cancelled'"]]


def test_an_object_with_only_labels_may_give_their_verdict(load):
    versions = [{"spans": OSLO}, {"spans": WRONG, "status": "rejected"}]
    assert load({"text": TEXT, "versions": versions}) == [[("Oslo", "LOC")]]


def test_token_lists_under_any_keys(load):
    words, tags = TEXT.split(), ["O", "B-LOC", "O"]
    record = {"x": {"Wörter": words}, "pred": ["B-X", "O", "O"], "y": tags, "pos": ["A", "B", "A"]}
    assert load(record, record | {"annotation_status": "discarded"}) == [[("Oslo", "LOC")]]
    record = {"tokens": words, "ner_tags": tags}
    assert load(record, record | {"answer": "ignore"}) == [[("Oslo", "LOC")]]


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"data": {"text": TEXT}, "predictions": [{"result": OSLO}]}, {}),
        ({"data": {"text": TEXT}, "annotations": [], "predictions": [{"result": OSLO}]}, {}),
        ({"text": TEXT, "q.suggestion": OSLO, "q.responses": None}, {}),
        ({"text": TEXT, "spans": [], "prediction": OSLO}, {}),
        ({"text": TEXT, "spans": OSLO, "annotator": "model"}, {}),
        ({"text": TEXT, "a": {"b": OSLO}}, {"tag_column": "c"}),
        ({"a": {"b": TEXT}, "spans": OSLO}, {"token_column": "c"}),
        (
            {"data": {"text": TEXT}, "annotations": [{"result": OSLO}], "predictions": [7]},
            {"tag_column": "predictions"},
        ),
    ],
)
def test_the_advice_of_an_error_works(load, record, options):
    with pytest.raises(HucrfError, match="data.json, line 1") as error:
        load(record, **options)
    flag, name = re.search(r"--(\w+)-column (?:one of )?(\S+)\.$", str(error.value)).groups()
    assert load(record, **{f"{flag}_column": name}) == [[("Oslo", "LOC")]]


def test_the_advice_of_a_note_works(load, tmp_path):
    listed = {"data": {"text": "to Rome"}, "annotations": [], "predictions": [7]}
    done = {"data": {"text": TEXT}, "annotations": [{"result": OSLO}]}
    load(listed, done)
    assert "--tag-column" not in str(read_labelled(tmp_path / "data.json", "ents", NLP).report)
    done["annotations"][0]["prediction"] = {"result": WRONG}
    load(listed, done)
    report = str(read_labelled(tmp_path / "data.json", "ents", NLP).report)
    name = re.search(r"under '(\S+)', dropped \(--tag-column", report)[1]
    assert load(listed, done, tag_column=name) == [[("in", "WRONG")]]


def test_a_whole_name_comes_before_a_part_of_one(load):
    record = {"text": TEXT, "spans": WRONG, "gold": {"spans": OSLO, "text": "at Rome now"}}
    assert load(record, tag_column="spans", token_column="text") == [[("in", "WRONG")]]
    assert load(record, token_column="text") == [[("Oslo", "LOC")]]


def test_the_advice_on_offsets_works(load):
    record = {"text": "a\r\nb\r\nc d e f", "label": [[6, 7, "L"]]}
    with pytest.raises(HucrfError) as error:
        load(record)
    ways = re.findall(r"\['(\w)'\] with --offsets ([\w-]+)", str(error.value))
    assert ways == [("d", "characters-lf"), ("c", "characters")]
    for word, unit in ways:
        assert load(record, offsets=unit) == [[(word, "L")]]


def test_the_newest_annotation_wins(load):
    def task(*annotations):
        return {"id": 1, "data": {"text": TEXT}, "annotations": annotations}

    old, new = ({"updated_at": f"2024-0{month}-01T10:00:00.5Z"} for month in (1, 2))
    right = [[("Oslo", "LOC")]]
    assert load(task({"result": WRONG}, {"result": OSLO})) == right
    assert load(task({"result": OSLO, **new}, {"result": WRONG, **old})) == right
    assert load(task({"result": OSLO, **new}), task({"result": WRONG, **old})) == right
    assert load(task({"result": WRONG, **old}, {"result": [], **new})) == [[]]
    assert load(task({"result": OSLO, "ground_truth": True}, {"result": WRONG, **new})) == right
    assert load({"id": 1, **usual(TEXT, WRONG)}, {"id": 1, **usual(TEXT, OSLO)}) == right
    assert load(usual(TEXT, OSLO) | new, usual(TEXT, WRONG) | old) == right
    assert load(usual(TEXT, OSLO) | new, usual(TEXT, OSLO) | old) == right * 2
    passes = ([quoted(0, 7, "X", "in Oslo")], OSLO)
    assert load(*({"_input_hash": 1, **usual(TEXT, spans)} for spans in passes)) == right


@pytest.mark.parametrize(
    "older",
    [
        {"label": WRONG, "Comments": []},
        {"entities": WRONG},
        {"tokens": TEXT.split(), "ner_tags": ["B-WRONG", "O", "O"]},
        {"annotations": [{"result": WRONG}]},
    ],
    ids=str,
)
def test_what_tag_wrote_is_newer_than_the_fields_that_it_kept(load, older):
    records = (older | usual(TEXT, spans) for spans in ([], [quoted(3, 7, "LOC", "Oslo")]))
    assert load(*records) == [[], [("Oslo", "LOC")]]


def test_a_folder_with_a_file_for_each_annotation(tmp_path):
    task = {"id": 1, "data": {"text": TEXT}}
    for number, spans in ((9, WRONG), (10, OSLO)):
        (tmp_path / str(number)).write_text(
            json.dumps({"id": number, "result": spans, "task": task})
        )
    (doc,) = read_labelled(tmp_path, "ents", NLP).docs
    assert [ent.text for ent in doc.ents] == ["Oslo"]
    assert len(files_read(tmp_path)) == 2
