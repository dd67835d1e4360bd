import csv
import gzip
import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
import spacy
import toy
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span
from typer.testing import CliRunner

from spacy_hucrf.cli import app
from spacy_hucrf.corpus.labelled import read_labelled
from spacy_hucrf.corpus.raw import Record
from spacy_hucrf.tools.bulk import pipeline, tagging
from spacy_hucrf.tools.bulk._json import Lines

TEXTS = [toy.TEXT, "  we met\u00a0 Ann in  Rome", "😀 we met Cy in Oslo", "nothing"]


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def spans_of(record):
    return [(record["text"][x["start"] : x["end"]], x["label"]) for x in record["spans"]]


def write_jsonl(rows, path="in.jsonl"):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def expected(model):
    return [toy.ents(doc) for doc in spacy.load(model).pipe(TEXTS)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_keep_their_text_and_numbers(hucrf, model, expected, end):
    Path("in.txt").write_bytes(end.join([TEXTS[0], "", *TEXTS[1:]]).encode("utf-8-sig"))
    hucrf("tag", model, "in.txt", "out.jsonl")
    found = lines_of("out.jsonl")
    assert [(x["line"], x["text"]) for x in found] == list(zip([1, 3, 4, 5], TEXTS, strict=True))
    assert list(map(spans_of, found)) == expected and expected[0] == toy.ENTS


def test_files_in_a_folder_stay_whole_with_their_line_ends(hucrf, model):
    Path("texts").mkdir()
    text = f"buy tea now\r\n\r\n{toy.TEXT}\r\n"
    Path("texts/a.txt").write_bytes(text.encode())
    Path("texts/b.txt.gz").write_bytes(gzip.compress(toy.TEXT.encode()))
    hucrf("tag", model, "texts", "out.jsonl")
    first, second = lines_of("out.jsonl")
    assert first["text"] == text and spans_of(first)[-2:] == spans_of(second) == toy.ENTS
    hucrf("tag", model, "texts", "out.jsonl", "--each", "line")
    assert len(lines_of("out.jsonl")) == 3


def test_fields_are_kept_even_those_in_the_way(hucrf, model):
    row = {"id": 7, "text": toy.TEXT, "spans": [1], "note": "\ud83d\u2028", "label": "good"}
    write_jsonl([row, {"text": ""}])
    hucrf("tag", model, "in.jsonl", "out.jsonl")
    found, empty = lines_of("out.jsonl")
    assert found | {"spans": [1]} == row | {"replaced": {"spans": [1]}}
    assert empty == {"text": "", "spans": []}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_csv_column(hucrf, model, delimiter):
    text = f'say "hi", then\r\n\r\n{toy.TEXT}'
    with Path("in.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "Body"], ["1", text], [], ["2"]])
    assert "one of id, Body" in hucrf("tag", model, "in.csv", "out.jsonl", exit_code=1)
    hucrf("tag", model, "in.csv", "out.jsonl", "--column", "Body")
    first, second = lines_of("out.jsonl")
    assert (first["id"], first["text"], second["text"]) == ("1", text, "")
    assert spans_of(first)[-2:] == toy.ENTS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", 'sep=;\n\nid;text\n1;"""Hi"" said Ann"\n'),
        ("in.csv", 'Name, first, last;text\nx;"""Hi"" said Ann"\n'),
        ("in.csv", 'Export of the text\nid, text\n1, """Hi"" said Ann"\n  \n'),
        ("in.tsv", 'id\ttext\n1\t"Hi" said Ann\n'),
        ("in.tsv", 'id\ttext\n1\t"""Hi"" said Ann"\n'),
    ],
)
def test_tables_as_people_save_them(hucrf, model, name, content):
    Path(name).write_text(content)
    hucrf("tag", model, name, "out.jsonl")
    assert [x["text"] for x in lines_of("out.jsonl")] == ['"Hi" said Ann']


def test_a_link_is_written_through_and_a_forgotten_output_is_noticed(hucrf, model):
    for name in "abc":
        write_jsonl([{"text": name}], f"{name}.jsonl")
    assert "last of the input" in hucrf("tag", model, *sorted(Path().iterdir()), exit_code=1)
    Path("link.jsonl").symlink_to("c.jsonl")
    hucrf("tag", model, "a.jsonl", "link.jsonl")
    assert lines_of("c.jsonl")[0]["text"] == "a"


def test_standard_input_to_standard_output(model):
    result = CliRunner().invoke(app, ["tag", str(model), "-", "-"], input=toy.TEXT + "\n")
    assert spans_of(json.loads(result.stdout)) == toy.ENTS and "Found 2" in result.stderr


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("out.jsonl", []),
        ("out.json", []),
        ("out.spacy", []),
        ("out.jsonl", ["--format", "doccano"]),
        ("out.jsonl", ["--format", "prodigy"]),
    ],
)
@pytest.mark.parametrize("sure", [[], ["--confidence"]])
def test_convert_reads_it_back(hucrf, model, expected, name, flags, sure):
    old = {"entities": [[0, 1, "OLD"]], "answer": "reject", "status": "deleted"} if flags else {}
    old |= {"words": ["a"], "tags": ["NN"], "data": {}, "annotations": []} if flags else {}
    write_jsonl({"id": i, "text": text, **old} for i, text in enumerate(TEXTS))
    hucrf("tag", model, "in.jsonl", name, *flags, *sure)
    docs = read_labelled(name, "ents").docs
    assert [doc.text for doc in docs] == TEXTS and list(map(toy.ents, docs)) == expected


@pytest.mark.parametrize("name", ["out.conll", "out.jsonl", "out.spacy", "out.json"])
def test_tags_are_read_back_too(hucrf, scratch, name):
    toy.train(toy.blank(target="pos")).to_disk("pos")
    Path("in.txt").write_text(f"{toy.TEXT}\n{toy.TEXT}")
    hucrf("tag", "pos", "in.txt", name)
    assert [[t.pos_ for t in doc] for doc in read_labelled(name, "pos").docs] == [toy.POS] * 2


def test_a_docbin_keeps_the_tags_of_blank_tokens(hucrf, scratch):
    toy.train(toy.blank(target="tag")).to_disk("tag")
    write_jsonl([{"text": "Qux \u200b \n Zed"}])
    hucrf("tag", "tag", "in.jsonl", "out.spacy", "--threshold", 1)
    (doc,) = DocBin().from_disk("out.spacy").get_docs(spacy.blank("en").vocab)
    assert [token.tag_ for token in doc] == ["", "_SP", "_SP", ""]


def test_conll(hucrf, model):
    write_jsonl([{"text": f"{toy.TEXT}\n\n{toy.TEXT}"}])
    hucrf("tag", model, "in.jsonl", "out.conll", "--confidence")
    assert list(map(toy.ents, read_labelled("out.conll", "ents").docs)) == [toy.ENTS] * 2


@pytest.mark.parametrize("name", ["out.jsonl", "out.json", "out.csv", "out.spacy"])
def test_batches_workers_and_reloading_change_nothing(hucrf, model, monkeypatch, name):
    write_jsonl({"id": i, "text": f"{TEXTS[i % 4]} w{i}"} for i in range(40))

    def written(*flags):
        hucrf("tag", model, "in.jsonl", name, *flags)
        if name != "out.spacy":
            return Path(name).read_bytes()
        return [(d.to_json(), d.user_data) for d in read_labelled(name, "ents").docs]

    whole = written()
    monkeypatch.setattr(tagging, "_BATCH_RECORDS", 15)
    monkeypatch.setattr(pipeline, "_MAX_WORDS", 5)
    assert written("--workers", 2 if name == "out.jsonl" else 1) == whole


@pytest.mark.parametrize("target", ["ents", "pos"])
@pytest.mark.parametrize("sure", [False, True])
def test_the_answers_are_the_same_without_docs(scratch, target, sure):
    toy.train(toy.blank(target=target)).to_disk("model")
    job = tagging.Tagging("model", confidence=sure)
    odd = ["", " ", 'Ann\u200b \u200b isn\'t "Bo\nLind",\n\nin  Rome\\\x01.\u2028']
    batch = [Record(text, {}) for text in [*TEXTS, *odd, *TEXTS]]
    n_words = len(job.pipeline().nlp.vocab)
    quick = job.tag(batch, with_docs=False)
    assert len(job.pipeline().nlp.vocab) == n_words and quick[0].doc is None
    for one, other in zip(quick, job.tag(batch), strict=True):
        assert list(one.found) == list(other.found) and one.found.n_tokens == len(other.doc)
        spans = [
            {"start": x.start, "end": x.end, "label": x.label, "text": one.text[x.start : x.end]}
            | ({"p": x.confidence} if sure else {})
            for x in one.found
        ]
        (lines := Lines()).add_with_spans({"text": one.text}, one.found.rows, one.found.labels, "p")
        assert json.loads(bytes(lines)) == {"text": one.text, "spans": spans}


@pytest.mark.parametrize("workers", [1, 2])
def test_other_components_still_run(hucrf, model, monkeypatch, workers):
    nlp = spacy.load(model)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "VERB", "pattern": "met"}])
    nlp.to_disk("ruled")
    write_jsonl([{"text": "we met Ann"}] * 3)
    monkeypatch.setattr(tagging, "_BATCH_RECORDS", 1)
    hucrf("tag", "ruled", "in.jsonl", "out.jsonl", "--workers", workers)
    assert [spans_of(x)[0] for x in lines_of("out.jsonl")] == [("met", "VERB")] * 3


def test_the_vocabulary_stays_bounded(model, monkeypatch):
    monkeypatch.setattr(pipeline, "_MAX_WORDS", 100)
    job = tagging.Tagging(str(model))
    sizes = []
    for batch in range(4):
        job.tag([Record(" ".join(f"w{batch}x{i}" for i in range(200)), {})])
        sizes.append(len(job.pipeline().nlp.vocab))
    assert len(set(sizes)) == 1


def test_a_docbin_keeps_its_tokens_and_not_its_labels(hucrf, model):
    words = ["we", "met", "Ann", "in", "Rome-Oslo"]
    doc = Doc(spacy.blank("en").vocab, words, ents=["B-OLD", "O", "O", "O", "O"])
    DocBin(docs=[doc]).to_disk("in.spacy")
    hucrf("tag", model, "in.spacy", "out.spacy")
    (found,) = read_labelled("out.spacy", "ents").docs
    assert [t.text for t in found] == words and toy.ents(found)[0] == ("Ann", "PER")


def test_a_threshold_drops_the_less_sure(hucrf, model):
    write_jsonl([{"text": "Zed flew to Qux . we met Ann in Oslo"}])
    hucrf("tag", model, "in.jsonl", "out.jsonl", "--confidence")
    spans = lines_of("out.jsonl")[0]["spans"]
    cut = max(x["confidence"] for x in spans)
    kept = [x for x in spans if x["confidence"] == cut]
    assert len(kept) < len(spans)
    for name in ("out.jsonl", "out.spacy"):
        hucrf("tag", model, "in.jsonl", name, "--threshold", cut)
        assert toy.ents(read_labelled(name, "ents").docs[0]) == [
            (x["text"], x["label"]) for x in kept
        ]


DOUBTFUL = "Zed Qux flew to Vex Wot . we met Bo Lind in New York"


@Language.component("test_rename")
def rename(doc):
    doc.ents = [Span(doc, x.start, x.end, x.label_.lower()) for x in doc.ents]
    return doc


@Language.component("test_trim")
def trim(doc):
    doc.ents = [Span(doc, x.end - 1, x.end, x.label) for x in doc.ents]
    return doc


@Language.component("test_rebuild")
def rebuild(doc):
    return Doc(doc.vocab).from_bytes(doc.to_bytes(exclude=["user_data"]))


@Language.component("test_leave_notes")
def leave_notes(doc):
    doc.user_data |= {"note": "kept", "span": doc[:1]}
    return doc


def tagged_spans(hucrf, model, *flags):
    hucrf("tag", model, "in.jsonl", "out.jsonl", *flags)
    return lines_of("out.jsonl")[0]["spans"]


def with_a_cut(hucrf, model):
    """A threshold that drops some of DOUBTFUL's results, and those that it keeps."""
    write_jsonl([{"text": DOUBTFUL}])
    spans = tagged_spans(hucrf, model, "--confidence")
    cut = sorted(x["confidence"] for x in spans)[-2]
    kept = [x for x in spans if x["confidence"] >= cut]
    assert len(kept) < len(spans)
    return cut, kept


def saved_docs(path):
    return list(DocBin().from_disk(path).get_docs(spacy.blank("en").vocab))


@pytest.mark.parametrize(
    "later", ["merge_entities", "token_splitter", "test_rename", "test_trim", "test_rebuild"]
)
def test_confidences_and_the_threshold_outlast_later_components(hucrf, model, later):
    cut, kept = with_a_cut(hucrf, model)
    nlp = spacy.load(model)
    nlp.add_pipe(later, config={"min_length": 3, "split_length": 2} if "split" in later else {})
    nlp.to_disk("longer")
    found = tagged_spans(hucrf, "longer", "--threshold", cut)
    assert [(x["end"], x["confidence"]) for x in found] == [
        (x["end"], x["confidence"]) for x in kept
    ]
    hucrf("tag", "longer", "in.jsonl", "out.spacy", "--threshold", cut)
    assert [x.end_char for x in saved_docs("out.spacy")[0].ents] == [x["end"] for x in kept]
    hucrf("suggest", "longer", "in.jsonl", "chosen.jsonl")
    assert "'Vex'" in lines_of("chosen.jsonl")[0]["reason"]


def test_tags_keep_their_confidences_when_tokens_are_split(hucrf, scratch):
    nlp = toy.train(toy.blank(target="tag"))
    nlp.to_disk("model")
    cut, kept = with_a_cut(hucrf, "model")
    nlp.add_pipe("token_splitter", config={"min_length": 3, "split_length": 2})
    nlp.to_disk("longer")
    found = tagged_spans(hucrf, "longer", "--threshold", cut)
    assert {x["confidence"] for x in found} == {x["confidence"] for x in kept}


@pytest.mark.parametrize("ruler_first", [False, True])
@pytest.mark.parametrize("spans_key", [None, "sc"])
def test_a_threshold_leaves_a_rulers_entities_alone(hucrf, model, spans_key, ruler_first):
    nlp = spacy.load(model, config={"components.hucrf_tagger.spans_key": spans_key})
    ruler = nlp.add_pipe("entity_ruler", first=ruler_first or None, config={"overwrite_ents": True})
    ruler.add_patterns([{"label": "RULED", "pattern": x, "id": x} for x in ("Zed Qux", "we")])
    nlp.to_disk("ruled")
    cut, kept = with_a_cut(hucrf, model)
    hucrf("tag", "ruled", "in.jsonl", "out.spacy", "--threshold", cut - 0.01)
    (doc,) = saved_docs("out.spacy")
    assert [x.id_ for x in doc.ents if x.label_ == "RULED"] == ["Zed Qux", "we"]
    own = doc.spans["sc"] if spans_key else [x for x in doc.ents if x.label_ != "RULED"]
    assert [x.text for x in own] == [x["text"] for x in kept]


def test_a_docbin_holds_what_the_pipeline_gives(hucrf, model):
    nlp = spacy.load(model, config={"components.hucrf_tagger.spans_key": "sc"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "RULED", "pattern": "nothing"}])
    nlp.add_pipe("test_leave_notes")
    nlp.to_disk("ruled")
    Path("in.txt").write_text("\n".join(texts := [toy.TEXT, "nothing " * 9]))
    hucrf("tag", "ruled", "in.txt", "out.spacy")
    docs = saved_docs("out.spacy")
    assert [x.to_json() for x in docs] == [x.to_json() for x in nlp.pipe(texts)]
    assert [x.user_data for x in docs] == [{"note": "kept"}] * 2


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_each_tool_gets_offsets_in_its_own_unit(hucrf, model, end):
    write_jsonl([{"text": f"😀 𠀀{end}{end}we met Cy in Oslo 😀"}])
    names = [x["text"] for x in tagged_spans(hucrf, model)]
    assert names[-2:] == ["Cy", "Oslo"]
    hucrf("tag", model, "in.jsonl", "out.jsonl", "--format", "doccano")
    (record,) = lines_of("out.jsonl")
    units = record["text"].encode("utf-16-le")
    found = [units[2 * a : 2 * b].decode("utf-16-le") for a, b, _ in record["label"]]
    assert found == [name.replace("\r", "") for name in names] and "\r" not in record["text"]
    hucrf("tag", model, "in.jsonl", "out.jsonl", "--format", "prodigy")
    assert [text for text, _ in spans_of(lines_of("out.jsonl")[0])] == names
    hucrf("tag", model, "in.jsonl", "out.json")
    (task,) = json.loads(Path("out.json").read_text("utf-8"))
    values = [x["value"] for x in task["predictions"][0]["result"]]
    assert [task["data"]["text"][x["start"] : x["end"]] for x in values] == names


def test_doccano_output_is_read_back_where_either_unit_would_fit(hucrf, scratch):
    nlp = toy.blank(lang="zh")
    docs = [Doc(nlp.vocab, list("😀在北京住"), [False] * 5, ents=["O", "O", "B-LOC", "I-LOC", "O"])]
    toy.train(nlp, toy.examples_of(nlp, docs), epochs=30).to_disk("zh")
    write_jsonl([{"text": docs[0].text}])
    hucrf("tag", "zh", "in.jsonl", "out.jsonl", "--format", "doccano")
    assert toy.ents(read_labelled("out.jsonl", "ents", "zh").docs[0]) == [("北京", "LOC")]


def test_line_breaks_can_be_boundaries(hucrf, model):
    text = "we met Bo\nLind in New\r\nYork"
    write_jsonl([{"text": text}])
    hucrf("tag", model, "in.jsonl", "out.jsonl")
    assert ("Bo\nLind", "PER") in spans_of(lines_of("out.jsonl")[0])
    hucrf("tag", model, "in.jsonl", "out.jsonl", "--split-lines")
    apart = [ent for doc in spacy.load(model).pipe(text.splitlines()) for ent in toy.ents(doc)]
    nlp = spacy.load(model, config={"components.hucrf_tagger.split_lines": True})
    assert spans_of(lines_of("out.jsonl")[0]) == toy.ents(nlp(text)) == apart


def test_text_stays_text(hucrf, scratch):
    label = "=<b>X"
    nlp = toy.blank()
    docs = [Doc(nlp.vocab, ["see", "@SUM", "<i>"], ents=["O", f"B-{label}", "O"])]
    toy.train(nlp, toy.examples_of(nlp, docs), epochs=30).to_disk("odd")
    DocBin(docs=docs).to_disk("in.spacy")
    hucrf("tag", "odd", "in.spacy", "out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (row["start"], row["text"], row["label"]) == ("4", "'@SUM", f"'{label}")
    write_jsonl([{"<u>": "<script>", "text": "see @SUM <i>"}])
    hucrf("tag", "odd", "in.jsonl", "out.html")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(Path("out.html").read_text())
    assert "mark" in tags and not {"b", "i", "u", "script"} & set(tags)


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("in.jsonl", b'{"text": "a"}\n{"body": "b"}', [], "in.jsonl, line 2: not a JSON object"),
        ("in.txt", b"fine\ncaf\xe9", [], "in.txt, line 2: not utf-8"),
        ("in.txt", b'{"text": "a"}', [], "--input-format jsonl"),
        ("in.csv", b"text\na,b", [], "in.csv, line 2: 2 cells"),
        ("in.csv", b'text\na\n"b\nc', [], "in.csv, line 3: unexpected end"),
        ("in.txt", b"a", ["--threshold", "80"], "from 0 to 1"),
        ("in.txt", b"a", ["--format", "xml"], "must be one of"),
        ("out.jsonl", b"old", [], "is part of the input"),
    ],
)
def test_bad_input_leaves_the_old_output(hucrf, model, name, content, flags, message):
    Path(name).write_bytes(content)
    Path("out.jsonl").write_text("old")
    assert message in hucrf("tag", model, name, "out.jsonl", *flags, exit_code=1)
    assert Path("out.jsonl").read_text() == "old" and not list(Path().glob(".*"))


def test_a_missing_model_and_an_unknown_suffix(hucrf, model):
    Path("in.txt").write_text("a")
    assert "not a trained pipeline" in hucrf("tag", "absent", "in.txt", "o.jsonl", exit_code=1)
    assert "--format" in hucrf("tag", model, "in.txt", "out.xlsx", exit_code=1)
