"""The commands, with a model of intents and with one of nested spans."""

import csv
import json
from pathlib import Path

import pytest
import srsly
import toy
from spacy.tokens import Span
from spacy.vocab import Vocab

from spacy_hucrf.corpus.labelled import read_labelled, write_docs
from spacy_hucrf.model.intents import intent_of

pytestmark = pytest.mark.usefixtures("scratch")
READ_BACK = {
    "jsonl": "o.jsonl",
    "conll": "o.conll",
    "docbin": "o.spacy",
    "label-studio": "o.json",
    "doccano": "o.jsonl",
    "prodigy": "o.jsonl",
    "rasa": "o.jsonl",
}


@pytest.fixture(scope="module")
def joint(tmp_path_factory):
    toy.with_intents().to_disk(path := tmp_path_factory.mktemp("joint"))
    return path


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    toy.with_layers().to_disk(path := tmp_path_factory.mktemp("layered"))
    return path


def tag(hucrf, model, texts, out, *flags):
    srsly.write_jsonl("in.jsonl", ({"text": text} for text in texts))
    hucrf("tag", model, "in.jsonl", out, *flags)
    return Path(out)


def saved(docs, name="data.spacy"):
    write_docs(docs, Path(name))
    return name


@pytest.mark.parametrize("form", READ_BACK)
def test_every_form_that_is_read_back_keeps_the_intent(hucrf, joint, form):
    out = tag(hucrf, joint, [toy.TEXT, "buy tea now"], READ_BACK[form], "--format", form)
    found = [(intent_of(doc), toy.ents(doc)) for doc in read_labelled(out, "ents").docs]
    assert found == [("fly", toy.ENTS), ("buy", [("tea", "FOOD")])]


@pytest.mark.parametrize("flags", [[], ["--confidence"]])
@pytest.mark.parametrize("form", READ_BACK)
def test_every_form_that_is_read_back_keeps_the_overlaps(hucrf, layered, form, flags):
    out = tag(
        hucrf, layered, [toy.NESTED_TEXT, toy.TEXT], READ_BACK[form], "--format", form, *flags
    )
    assert list(map(toy.spans, read_labelled(out, "spans").docs)) == [toy.SPANS, toy.ENTS]


def test_an_older_intent_is_not_read_back_from_doccano(hucrf, joint):
    srsly.write_jsonl("in.jsonl", [{"text": toy.TEXT, "intent": "stale"}])
    hucrf("tag", joint, "in.jsonl", "o.jsonl", "--format=doccano")
    assert read_labelled("o.jsonl", "ents").report.intents == {"fly": 1}


def test_a_flat_model_is_not_scored_on_a_group_alone(hucrf, model):
    assert "no ents labels" in hucrf("evaluate", model, saved(toy.nested(Vocab())), exit_code=1)


def test_rasas_shape(hucrf, joint):
    found, none = srsly.read_jsonl(
        tag(
            hucrf,
            joint,
            ["buy tea now", "zzz"],
            "o.jsonl",
            "--format=rasa",
            "--intent-threshold=0.97",
        )
    )
    assert found["intent"] == {"name": "buy", "confidence": pytest.approx(1, abs=0.03)}
    assert found["intent_ranking"][0] == found["intent"]
    assert found["entities"] == [
        {"entity": "FOOD", "start": 4, "end": 7, "value": "tea", "extractor": "hucrf_tagger"}
        | {"confidence_entity": pytest.approx(1, abs=0.2)}
    ]
    assert (none["intent"], len(none["intent_ranking"])) == ({"name": None, "confidence": 0}, 4)


def test_a_spreadsheet_has_a_row_for_a_request_without_slots(hucrf, joint):
    out = tag(hucrf, joint, [toy.TEXT, "we met"], "o.csv", "--threshold", 0.9)
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [(x["label"], x["intent"]) for x in rows] == [
        ("PER", "fly"),
        ("LOC", "fly"),
        ("", "meet"),
    ]


def test_a_page_shows_inner_spans_and_the_intent(hucrf, joint, layered):
    page = tag(hucrf, layered, [f"{toy.NESTED_TEXT} <b>"], "o.html").read_text("utf-8")
    assert (page.count("New York"), "LOC" in page, "<b>" in page) == (2, True, False)
    assert "intent: fly" in tag(hucrf, joint, [toy.TEXT], "o.html").read_text("utf-8")


def test_a_threshold_drops_each_span_on_its_own(hucrf, layered):
    (record,) = srsly.read_jsonl(tag(hucrf, layered, [toy.NESTED_TEXT], "o.jsonl", "--confidence"))
    least, *others = sorted(record["spans"][1:], key=lambda span: span["confidence"])
    flags = "--threshold", (least["confidence"] + others[0]["confidence"]) / 2
    (quick,) = srsly.read_jsonl(tag(hucrf, layered, [toy.NESTED_TEXT], "o.jsonl", *flags))
    (doc,) = read_labelled(tag(hucrf, layered, [toy.NESTED_TEXT], "o.spacy", *flags), "ents").docs
    assert [x for x in quick["spans"] if x["label"] != "PER"] == others
    assert toy.spans(doc) == toy.ents(doc) == [(x["text"], x["label"]) for x in quick["spans"]]


def test_a_model_without_intents_refuses_their_threshold(hucrf, model):
    Path("in.txt").write_text(toy.TEXT)
    said = hucrf("tag", model, "in.txt", "o.jsonl", "--intent-threshold", 0.5, exit_code=1)
    assert "has no intents" in said


def slipped():
    """Of 40 requests, two have another intent, and one more lacks a slot."""
    docs = toy.requests(Vocab(), seed=1)
    docs[0].cats = docs[4].cats = {"meet": 1.0}
    docs[1].ents = docs[1].ents[:1]
    return saved(docs)


def test_evaluate_and_report_give_the_intents(hucrf, joint):
    said = " ".join(hucrf("evaluate", joint, slipped(), "--output", "s.json").split())
    assert "Test intent accuracy: 95.00" in said
    assert "Test whole-request accuracy: 92.50" in said
    assert "meet taken for fly: 2" in said
    scores = json.loads(Path("s.json").read_text())
    assert (scores["intent_acc"], scores["request_acc"]) == (0.95, 0.925)
    hucrf("report", joint, "data.spacy", "r.html")
    page = Path("r.html").read_text("utf-8").partition('<h2 id="intents">')[2]
    assert all(x in page for x in ("95.00", "92.50", '<td>meet</td><td class="line">fly</td>'))


def test_compare_judges_slots_intents_and_whole_requests(hucrf, joint, model):
    def confused(vocab):
        docs = toy.requests(vocab)
        for doc in docs[::4]:
            doc.cats = {"buy": 1.0}
        return docs

    toy.with_intents(confused).to_disk("worse")
    said = hucrf(
        "compare", joint, "worse", saved(toy.requests(Vocab(), seed=1)), "--output", "c.json"
    )
    found = json.loads(Path("c.json").read_text())
    assert [own["better"] for own in (found, found["intent"], found["request"])] == [None, "A", "A"]
    assert all(x in said for x in ("whole-request accuracy 75.00", "fly taken for buy: 10"))
    assert "intent" not in hucrf("compare", joint, model, "data.spacy").replace(str(joint), "")


def test_scores_count_every_layer(hucrf, layered, model):
    docs = toy.nested(Vocab(), 8, seed=1)  # 18 spans
    docs[0].spans["sc"] = [x for x in docs[0].spans["sc"] if x.label_ != "LOC"]
    hucrf("evaluate", layered, saved(docs), "--output", "s.json")
    scores = json.loads(Path("s.json").read_text())
    found = scores["spans_sc_f"], scores["tokenizer"]["spans_sc_f"], scores["interval"]["value"]
    assert found == pytest.approx([34 / 35] * 3)
    hucrf("report", layered, "data.spacy", "r.html")
    assert '>nothing</i></td><td class="line">LOC</td>' in Path("r.html").read_text("utf-8")
    assert "[New York]LOC" in hucrf(
        "compare", layered, model, saved(toy.nested(Vocab())), "--top=50"
    )


def test_the_audit_finds_a_wrong_intent(hucrf):
    docs = toy.requests(Vocab(), 120)
    for i, doc in enumerate(docs):
        doc[-1].norm_ = str(i)
    docs[7].cats = {"buy": 1.0}
    hucrf("audit", saved(varied(docs)), "out.jsonl", "--repeats=1", "--folds=3")
    first = next(srsly.read_jsonl("out.jsonl"))
    assert (first["line"], first["intent"]) == (8, {"given": "buy", "likelier": "like"})
    assert "likelier like" in first["reason"]


def test_the_audit_finds_a_missing_inner_span(hucrf):
    docs = toy.nested(Vocab(), 160)
    docs[8].spans["sc"] = [x for x in docs[8].spans["sc"] if x.label_ != "LOC"]
    hucrf("audit", saved(varied(docs)), "out.jsonl", "--repeats=1", "--folds=3")
    first = next(srsly.read_jsonl("out.jsonl"))
    assert (first["line"], first["reason"].count("]LOC")) == (9, 1)


def varied(docs):
    """With other last words for each, or near copies would all be held out together."""
    found = []
    for i, doc in enumerate(docs):
        words = [
            *(token.text for token in doc),
            *(f"{x}{'abcdefghijklm'[i % 13]}{'nopqrstuvwxyz'[i // 13]}" for x in "xyz"),
        ]
        found.append(longer := type(doc)(doc.vocab, words))
        for spans, key in [(doc.ents, None), (doc.spans.get("sc", ()), "sc")]:
            own = [Span(longer, x.start, x.end, x.label_) for x in spans]
            if own and key:
                longer.spans[key] = own
            elif own:
                longer.ents = own
        longer.cats = doc.cats
    return found


def test_suggest_counts_a_doubtful_intent_and_offers_inner_spans(hucrf, joint, layered):
    Path("in.txt").write_text(f"{toy.TEXT}\nwe met now buy\n")
    hucrf("suggest", joint, "in.txt", "o.jsonl")
    first, second = srsly.read_jsonl("o.jsonl")
    assert ("the intent" in first["reason"], second["intent"]) == (True, "fly")
    Path("in.txt").write_text(toy.NESTED_TEXT)
    hucrf("suggest", layered, "in.txt", "o.jsonl")
    assert [
        (x["text"], x["label"]) for x in next(srsly.read_jsonl("o.jsonl"))["spans"]
    ] == toy.SPANS


def taught(hucrf, teacher, train, *flags):
    Path("raw.txt").write_text("Cy flew to Rome United . \n\nDi van Dam likes tea . ")
    hucrf(
        "teach",
        teacher,
        saved(train[:4]),
        saved(train[4:6], "dev.spacy"),
        "out",
        "--raw=raw.txt",
        *flags,
    )
    return sorted(read_labelled("out/taught.spacy", "ents").docs, key=lambda doc: doc.text)


@pytest.mark.parametrize("is_own", [False, True])
def test_a_teacher_gives_intents_and_inner_spans(hucrf, joint, layered, is_own):
    def lesson(model, train, *flags):
        return taught(
            hucrf, "self" if is_own else model, train, *flags, *["--model", model] * is_own
        )

    assert list(map(intent_of, lesson(joint, toy.requests(Vocab())))) == ["fly", "like"]
    first, _ = lesson(layered, toy.nested(Vocab()), "--target=spans")
    assert toy.spans(first) == [("Cy", "PER"), ("Rome United", "ORG"), ("Rome", "LOC")]


def test_a_teachers_intents_are_mapped_and_a_flat_one_leaves_inner_spans_open(hucrf, joint):
    train = toy.nested(Vocab())
    for doc in train:
        doc.cats = {"travel": 1.0}
    first, second = taught(hucrf, joint, train, "--target=spans", "--teacher-labels=fly=travel")
    assert (first.cats, second.cats, bool(first.ents)) == ({"travel": 1.0}, {}, True)
    assert "sc" not in first.spans
