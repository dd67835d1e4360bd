"""Each kind of file in other shapes, and what must not pass for labelled text."""

import csv
import gzip
import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
import spacy

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import ReadOptions, archive, files_read, read, read_labelled

FILES = Path(__file__).with_name("files")
NLP = spacy.blank("en")
WORDS = [["Zoë", "O'Lee", "left", ",", "too"], ["in", "Oslo"]]
TAGS = [["B-PER", "I-PER", "O", "O", "O"], ["O", "B-LOC"]]
PAIRS = list(zip(WORDS, TAGS, strict=True))
TEXTS = ["Zoë O'Lee left, too", "in Oslo"]
SPANS = [(0, 9, "PER"), (3, 7, "LOC")]
EXPECTED = ["[Zoë O'Lee PER] left , too", "in [Oslo LOC]"]
CONLL = "\n".join("".join(f"{w}\t{t}\n" for w, t in zip(*p, strict=True)) for p in PAIRS)
PROSE = (
    "The committee met again yesterday morning and agreed that several proposals about harbour "
    "traffic would need further study before anyone could decide whether ferries should leave "
    "earlier during winter months when daylight fades quickly over northern waters"
)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "blank", lambda lang: NLP)

    def load(content, name="data.txt", target="ents", **options):
        for path, each in content.items() if isinstance(content, dict) else [(name, content)]:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(each if isinstance(each, bytes) else each.encode())
        return read_labelled(tmp_path / name, target, options=ReadOptions(**options))

    return load


def shown(labelled):
    """Each `Doc`, with its entities in brackets and a ? after each unknown token."""
    lines = []
    for doc in labelled.docs:
        words = [token.text + "?" * (not token.ent_iob) for token in doc]
        for ent in doc.ents:
            words[ent.start] = "[" + words[ent.start]
            words[ent.end - 1] += f" {ent.label_}]"
        lines.append(" ".join(" ".join(words).split()))
    return lines


def notes(labelled):
    return " | ".join(labelled.report.notes)


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(*rows, mark=","):
    file = io.StringIO()
    csv.writer(file, delimiter=mark).writerows(rows)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return file.getvalue()


def region(text, start, end, label):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def annotation(*values, **more):
    return {"result": [{"type": "labels", "to_name": "t", "value": v} for v in values], **more}


REGIONS = [(text, region(text, *span)) for text, span in zip(TEXTS, SPANS, strict=True)]
NAMED = [(text, each["text"], each["labels"][0]) for text, each in REGIONS]


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize(
    "header", [(), ("tokens", "ner_tags"), ("Satz", "Marken"), ("文", "ラベル")]
)
@pytest.mark.parametrize(
    "write",
    [" ".join, str, json.dumps, lambda items: np.array2string(np.array(items), 14)],
    ids=["spaced", "python", "json", "numpy"],
)
def test_a_sentence_a_row(load, mark, header, write):
    rows = [header] * bool(header) + [(write(words), write(tags)) for words, tags in PAIRS]
    assert shown(load(table(*rows, mark=mark))) == EXPECTED
    assert shown(load(table(*(row[::-1] for row in rows), mark=mark))) == EXPECTED
    numbered = [(at if at or not header else "", *row) for at, row in enumerate(rows)]
    assert shown(load(table(*numbered, mark=mark))) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        table(("sentence", "word_labels"), *((" ".join(w), ",".join(t)) for w, t in PAIRS)),
        table(("My data",), (), ("text", "tags"), *((" ".join(w), " ".join(t)) for w, t in PAIRS)),
        table(("tokens", "pos", "ner"), *((w, ["NN"] * len(w), t) for w, t in PAIRS)),
        table(("tokens", "tags"), *((repr(np.array(w)), repr(np.array(t))) for w, t in PAIRS)),
        table(("text", "tokens", "tags"), *((x, *p) for x, p in zip(TEXTS, PAIRS, strict=True))),
        table(("id", "Satz", "ner"), *((7, x, json.dumps([r])) for x, r in REGIONS), mark="\t"),
        table(("text", "entities"), *((x, [s]) for x, s in zip(TEXTS, SPANS, strict=True))),
        table(*((x, [s]) for x, s in zip(TEXTS, SPANS, strict=True)), mark=";"),
        table(("text", "entities"), *((x, {label: [name]}) for x, name, label in NAMED)),
        json.dumps({"tokens": dict(enumerate(WORDS)), "tags": dict(enumerate(TAGS))}),
        json.dumps([{"id": 1, "url": "x", "body": x, "ner": [r]} for x, r in REGIONS]),
        json.dumps(
            [{"data": {"a": "b", "c": x}, "annotations": [annotation(r)]} for x, r in REGIONS]
        ),
        jsonl(*({"data": {"text": x}, "completions": [annotation(r)]} for x, r in REGIONS)),
        jsonl(*({"text": x, "entities": [{"entity": n, "type": k}]} for x, n, k in NAMED)),
        jsonl(*({"text": x, "entities": [{"entity": k, "value": n}]} for x, n, k in NAMED)),
        jsonl(*({"text": x, "entities": [[n, k]]} for x, n, k in NAMED)),
        jsonl(*({"text": x, "entities": [[k, n]]} for x, n, k in NAMED)),
        jsonl(*({"text": x, "entities": {k: [n], "ORG": []}} for x, n, k in NAMED)),
        jsonl(*({"text": x, "entities": {n: k}} for x, n, k in NAMED)),
        "```json\n" + jsonl([{"text": x, "entities": {k: n}} for x, n, k in NAMED]) + "```\n",
        jsonl({"tokens": WORDS[0], "ner_tags": TAGS[0]}, {"words": WORDS[1], "tags": TAGS[1]}),
        *(
            "\n".join(" ".join(map(joint.join, zip(*p, strict=True))) for p in PAIRS)
            for joint in ("/", "|", "_", "|NN|", "/NN/")
        ),
        "Palabra\tEtiqueta\n" + CONLL,
        "Mi corpus\t\n\nPalabra\tEtiqueta\n" + CONLL,
        "词\t标签\n" + CONLL,
        CONLL.replace("\n", "\r\r\n"),
        CONLL.replace("\n", "\r"),
        CONLL.replace("\t", " ").replace("too", "  O\ntoo"),
        gzip.compress(CONLL.encode()),
        zipped({"export/data.conll": CONLL, "__MACOSX/export/._data.conll": "\0"}),
        zipped(
            {
                "a/seq.in": "\n".join(map(" ".join, WORDS)),
                "a/seq.out": "\n".join(map(" ".join, TAGS)),
            }
        ),
    ],
    ids=lambda content: ascii(content)[:40] if isinstance(content, str) else "packed",
)
def test_other_shapes(load, content):
    assert shown(load(content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,start,end,label\nin,0,2,O\nNew York,3,11,B-L\n", ["in [New York L]"]),
        ("Hà Nội\thà nội\tB-L\nrất\trất\tO\nxinh đẹp\txinh đẹp\tO\n", ["[Hà Nội L] rất xinh đẹp"]),
        ('in\tO\t{"a": 1}\nOslo\tB-L\t{"a": 2}\n', ["in [Oslo L]"]),
        ("# text = <b>in</b>\nin O\nOslo B-L\n", ["in [Oslo L]"]),
        ("to_O Oslo_B-to_city\n", ["to [Oslo to_city]"]),
        ("a\tO\n" * 4 + "in Oslo\tO B-L\n", ["a"] * 4 + ["in [Oslo L]"]),
        (jsonl({"tokens": WORDS, "tags": TAGS}), EXPECTED),
        (zipped({"README.md": "About", "all.txt": CONLL}), EXPECTED),
        (
            jsonl(
                *({"text": "a b", "spans": s, "guess": [[2, 3, "X"]]} for s in ([[0, 1, "L"]], []))
            ),
            ["[a L] b", "a b"],
        ),
    ],
    ids=range(9),
)
def test_lookalikes_of_other_formats(load, content, expected):
    assert shown(load(content)) == expected


def test_numbered_tags_in_cells(load):
    content = table(("id", "tokens", "ner_tags"), (0, np.array(WORDS[1]), np.array([0, 1])))
    assert shown(load(content, labels=["O", "B-LOC"])) == EXPECTED[1:]
    with pytest.raises(HucrfError, match="line 2: .*--labels"):
        load(content)


def test_word_tags_in_a_row_or_a_line(load):
    rows = table(("text", "pos"), ("the dog ran", "DT NN VBD"), ("it sat", "PRP VBD"))
    for content in (rows, "the|DT|O dog|NN|O ran|VBD|O\nit|PRP|O sat|VBD|O\n"):
        docs = load(content, target="tag").docs
        assert [t.tag_ for doc in docs for t in doc] == ["DT", "NN", "VBD", "PRP", "VBD"]


def test_label_studio_keeps_one_annotation_and_notes_the_rest(load):
    text, right = REGIONS[1]
    wrong = region(text, 0, 2, "X")
    best = annotation(right, ground_truth=True)
    best["result"] += [{"type": "relation"}, {"type": "choices", "value": {"choices": ["a"]}}]
    tasks = [
        {"annotations": [annotation(wrong, was_cancelled=True), annotation(wrong), best]},
        {"annotations": [annotation(was_cancelled=True)]},
        {"annotations": [], "predictions": [annotation(wrong)]},
        {"annotations": [annotation()]},
    ]
    content = json.dumps([{"data": {"text": text}, **task} for task in tasks])
    labelled = load(content)
    assert shown(labelled) == ["in [Oslo LOC]", "in Oslo"]
    for what in ("second annotations", "relations", "other than spans", "cancelled", "predictions"):
        assert what in notes(labelled)
    assert shown(load(content, tag_column="predictions")) == ["[in X] Oslo"]


def test_label_studio_csv(load):
    text = "Go to\r\nNew\nYork"
    spans = json.dumps([{**region(text, 7, 15, "LOC"), "text": "New\\nYork"}])
    rows = [
        (1, 1, spans, text),
        (2, 1, "", text),
        (3, 2, "", "No one here"),
        ("", 3, "", "Not seen"),
    ]
    labelled = load(table(("annotation_id", "id", "label", "text"), *rows))
    assert shown(labelled) == ["Go to [New York LOC]", "No one here"]
    assert "second annotations" in notes(labelled) and "not annotated" in notes(labelled)


def test_brat(load, tmp_path):
    files = {
        "d/a.txt": "Hi\r\nNew\r\nYork and old big towns",
        "d/a.ann": "T1\tLOC 4 7;9 13\tNew York\r\n"
        "T2\tX 18 21;26 31\told towns\r\nR1\tIn Arg1:T1\r\n",
        "d/more/b.txt": "Nothing",
        "d/more/b.ann": "",
        "d/c.txt": "Not seen",
        "d/annotation.conf": "[entities]",
    }
    expected = ["Hi [New York LOC] and old? big towns?", "Nothing"]
    labelled = load(files, "d")
    assert shown(labelled) == shown(load(zipped(files), "d.zip")) == expected
    assert "a.ann, line 3" in labelled.report.notes["relations, dropped"][0]
    assert "no .ann file" in notes(labelled)
    assert shown(load(files, "d/a.txt")) == expected[:1]
    assert {p.name for p in files_read(tmp_path / "d/a.ann")} == {"a.ann", "a.txt"}
    assert {p.name for p in files_read(tmp_path / "d")} == {
        "a.ann",
        "a.txt",
        "b.ann",
        "b.txt",
        "c.txt",
    }
    with pytest.raises(HucrfError, match=r"d.zip.d.a.ann, line 2: the X span 90-99"):
        load(zipped({**files, "d/a.ann": "\nT1\tX 90 99\tx"}), "d.zip")


def test_files_read(tmp_path):
    pair = [tmp_path / "seq.in", tmp_path / "seq.out"]
    for path in pair:
        path.touch()
    assert files_read(tmp_path) == files_read(pair[0]) == pair
    assert files_read(tmp_path / "a.txt") == [tmp_path / "a.txt"]


def test_a_rasa_project(load):
    nlu = "nlu:\n- intent: go\n  examples: |\n    - in [Oslo](LOC)\n"
    extras = "nlu:\n- lookup: a\n  examples: |\n    - b\n- regex: c\n  examples: |\n    - d\n"
    files = {"domain.yml": "intents: []", "data/nlu/a.yml": nlu, "data/nlu/b.yaml": extras}
    files |= {"data/stories.yml": "stories: []", "train_test_split/test_data.yml": nlu}
    labelled = load({f"bot/{name}": content for name, content in files.items()}, "bot")
    assert shown(labelled) == EXPECTED[1:]
    assert notes(labelled) == "lookup tables, dropped | regexes, dropped"


def test_snips_nlu_reads_slot_names(load):
    data = [{"text": "in "}, {"text": "Oslo", "entity": "city", "slot_name": "LOC"}]
    content = jsonl({"entities": {}, "intents": {"go": {"utterances": [{"data": data}]}}})
    assert shown(load(content)) == EXPECTED[1:]


def test_entities_in_misc(load):
    row = "{}\t{}\t_\tX\t_\t_\t0\tdep\t_\t{}\n".format
    content = row(1, "in", "Lang=en") + row(2, "Oslo", "Lang=no|Ent=B-LOC|Fine=B-CITY")
    assert shown(load(content)) == EXPECTED[1:]
    assert shown(load(content, tag_column="Fine")) == ["in [Oslo CITY]"]


def test_spans_given_as_text(load):
    def record(text, *names):
        return {"text": text, "entities": [{"text": name, "label": "L"} for name in names]}

    labelled = load(
        jsonl(
            *(record(f"Nothing {number}") for number in range(300)),
            record("Oslo, Osloby and Oslo", "Oslo"),
            record("New York or York", "York", "New York"),
            record("in Oslo now", "Oslo", "Bergen"),
            record("in oslo", "Oslo"),
        )
    )
    assert shown(labelled)[299:] == [
        "Nothing 299",
        "[Oslo L] , Osloby and [Oslo L]",
        "[New York L] or [York L]",
        "in? [Oslo L] now?",
        "in? oslo?",
    ]
    assert "not in their text" in notes(labelled)


@pytest.mark.parametrize(("shift", "unit"), [(0, "characters"), (2, "utf-16")])
def test_offsets_after_an_emoji(load, shift, unit):
    clear = {"text": "🙂🙂 in Oslo now", "label": [[6 + shift, 10 + shift, "L"]]}
    unclear = {"text": "🙂🙂 a b c d", "label": [[5 + shift, 6 + shift, "L"]]}
    expected = ["🙂 🙂 in [Oslo L] now", "🙂 🙂 a [b L] c d"]
    assert shown(load(jsonl(clear, unclear))) == expected
    assert shown(load(jsonl(unclear), offsets=unit)) == expected[1:]
    with pytest.raises(HucrfError, match="line 1: .*UTF-16.*--offsets"):
        load(jsonl(unclear))
    quoted = {"start": 5 + shift, "end": 6 + shift, "label": "L", "text": "b"}
    assert shown(load(jsonl({**unclear, "label": [quoted]}))) == expected[1:]
    emoji = {"text": "go 🙂🙂", "label": [[3, 5 + shift, "L"]]}
    assert shown(load(jsonl(clear, emoji)))[1] == "go [🙂 🙂 L]"


def test_prodigy_passes(load):
    def task(view, answer, *spans):
        spans = [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]
        return {
            "text": "Ann in Oslo",
            "_input_hash": 1,
            "_view_id": view,
            "answer": answer,
            "spans": spans,
        }

    ann, oslo = (0, 3, "PER"), (7, 11, "LOC")
    passes = [task("spans", "accept", ann), task("ner", "reject", (7, 11, "PER"))]
    labelled = load(jsonl(*passes))
    assert shown(labelled) == ["[Ann PER] in? Oslo?"]
    assert [s.label_ for s in labelled.docs[0].spans["incorrect_spans"]] == ["PER"]
    passes.append(task("ner_manual", "accept", oslo))
    assert shown(load(jsonl(*passes))) == ["[Ann PER] in [Oslo LOC]"]
    assert shown(load(jsonl(*passes, task("ner", "reject", ann)))) == ["Ann? in [Oslo LOC]"]


def test_doccano_packs_a_file_for_each_annotator(load):
    task = {"id": 1, "text": "in Oslo", "relations": [{"from_id": 1, "to_id": 2, "type": "r"}]}
    spans = [{"start_offset": 3, "end_offset": 7, "label": "LOC"}]
    files = {
        "ann.jsonl": jsonl({**task, "entities": []}),
        "bo.jsonl": jsonl({**task, "entities": spans}),
    }
    labelled = load(zipped(files))
    assert shown(labelled) == EXPECTED[1:]
    assert "second annotations" in notes(labelled) and "relations" in notes(labelled)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.txt": content})])
def test_archives_that_are_too_large_or_damaged(load, monkeypatch, pack):
    monkeypatch.setattr(archive, "MAX_BYTES", 2**20)
    with pytest.raises(HucrfError, match="data.txt unpacks past the limit of 1 MiB"):
        load(pack(b"a O\n" * 2**19))
    with pytest.raises(HucrfError, match="data.txt cannot be unpacked"):
        load(pack(CONLL.encode())[:-12])
    with pytest.raises(HucrfError, match="archive in an archive"):
        load(pack(pack(CONLL.encode())))


def test_sentence_numbers_that_restart_in_each_document(load):
    rows = [(doc, 1, w, t) for doc, p in enumerate(PAIRS) for w, t in zip(*p, strict=True)]
    assert shown(load(table(*rows))) == EXPECTED
    assert shown(load(table(("doc", "sentence", "word", "tag"), *rows))) == EXPECTED
    spaced = table(("doc", "sentence", "word", "tag"), rows[0], (), *rows[1:])
    assert shown(load(spaced)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        (f"{PROSE}\nShort one here.\nAnd one more line of it.\n", "ents", "no other format"),
        ("the cat\na dog\nsome birds\n", "ents", "tags are words"),
        (table(*zip(PROSE.split(), PROSE.split()[1:], strict=False)), "tag", "tags are words"),
        (table(*((w, w.lower()) for w in PROSE.split()[:9])), "tag", "tags are words"),
        (table(("a", 0.5), ("b", 0.25), ("c", 0.1)), "tag", "tags are numbers"),
        (
            table(("text", "label"), ("book a flight", "go"), ("play some jazz", "play")),
            "ents",
            "whole sentences",
        ),
        ("今天天气真的非常好啊\tpos\n这个电影一点也不好看\tneg\n", "tag", "whole sentences"),
        (
            "I like it a lot\tIch mag es sehr gern\nIt is good\tEs ist gut\n",
            "ents",
            "tags are words",
        ),
        (jsonl({"text": "a fine day", "label": "good"}), "ents", "whole text"),
        (jsonl({"text": "a fine day", "label": ["good"]}), "ents", "not a span"),
        (jsonl({"text": "a fine day", "label": [{"from": 0, "to": 1}]}), "ents", "not a span"),
        (jsonl(*[{"text": "in Oslo now", "label": [[3, 6, "L"]]}] * 5), "ents", "exclude the end"),
        (
            jsonl({"text": "a b", "label": [[0, 1, "A"]], "entities": [[2, 3, "B"]]}),
            "ents",
            "--tag-column",
        ),
        (jsonl({"text": "a b", "label": [[0, 1, "\ud83d"]]}), "ents", "surrogate"),
        (
            table(("text", "start", "end", "label"), ("in Oslo", 3, 7, "LOC")),
            "ents",
            "one span a row",
        ),
        (table(("tokens", "tags"), ("['a' ... 'b']", "['O' ... 'O']")), "ents", "cut short"),
        (table(("text", "tags"), ("in Oslo.", "O B-LOC O")), "ents", r"3 tag\(s\) for 2"),
        ("a/O b/O c/O d/O e/O f/O g/O h/O i/O j\n", "ents", "'j' is not word/TAG"),
        ("a\tO\nb\tB-X\n" * 3000, "ents", "one sentence"),
        ('TRAIN_DATA = [\n    ("in Oslo", {"entities": []}),\n]', "ents", "Python source"),
        ("in <LOC>Oslo</LOC> now\n", "ents", "marked inside"),
        ("in [Oslo](LOC)\nto [Rome](LOC)\n", "ents", "marked inside"),
        ('<?xml version="1.0"?>\n<a/>', "ents", "XML"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "ents", "Excel.*CSV"),
        (b"%PDF-1.7\n\xe2\xe3", "ents", "PDF"),
        (b"PAR1\x15\x04", "ents", "Parquet"),
        ('{"a":' * 100_000, "ents", "nested too deeply"),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str) else "bytes",
)
def test_what_is_not_labelled_text_is_refused(load, content, target, message):
    with pytest.raises(HucrfError, match=rf"data.txt, line \d+: .*{message}"):
        load(content, target=target)


def test_the_parts_of_a_split_are_not_joined(load):
    with pytest.raises(HucrfError, match="holds test.jsonl, train.jsonl. Unpack it"):
        load(zipped({"train.jsonl": "{}", "test.jsonl": "{}"}))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("WORT;KLASSE\nAnn;PER\nging;O\nOslo;LOC\n", "--header"),
        ("a\tO\nb\tB-X\n" * 50, "very long sentences"),
        ("a\tO\n\nb\tB-X\n\n" * 5, "every sentence is one token"),
        ("1\ta\tB-X\tO\n2\tb\tI-X\tB-Y\n", "other columns of entities"),
    ],
)
def test_doubts_get_a_note(load, content, note):
    assert note in notes(load(content))


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(FILES.glob("*.*")) if path.stem != "expected"],
    ids=lambda p: p.name,
)
def test_a_mutated_export_is_read_or_refused_clearly(load, path):
    rng, content = random.Random(0), path.read_bytes()
    junk = [b"", b"null", b"[]", b"{}", b"1", *(bytes([byte]) for byte in b'\t\n ,"#-_[]{}:|/')]
    for _ in range(60):
        at = rng.randrange(len(content))
        try:
            labelled = load(
                content[:at] + rng.choice(junk) + content[at + rng.randrange(6) :], path.name
            )
        except HucrfError as error:
            assert path.name in str(error)
        else:
            assert labelled.report.tokens > 0


LISTED = [str([span]) for span in SPANS]


@pytest.mark.parametrize("flags", [{}, {"tag_column": "entities"}])
@pytest.mark.parametrize(
    "others",
    [
        {"author": ["Jo Smith"] * 2, "place": ["New York"] * 2},
        {"created": ["2024-01-01 10:00"] * 2, "updated": ["2024-02-01 11:00"] * 2},
        {"pos": [str(["NNP", "NNP", "VBD", "RB"]), str(["IN", "NNP"])]},
    ],
)
def test_a_column_of_spans_comes_before_two_that_only_have_as_many_words(load, others, flags):
    rows = zip(*others.values(), TEXTS, LISTED, strict=True)
    assert shown(load(table([*others, "text", "entities"], *rows), "a.csv", **flags)) == EXPECTED


def test_a_named_column_of_single_tags_makes_a_table_of_tokens(load):
    found = load("New York\tnew_york city\tNNP\nis\tbe\tVBZ\n", target="tag", tag_column=3)
    assert [(t.text, t.tag_) for t in found.docs[0]] == [("New York", "NNP"), ("is", "VBZ")]


@pytest.mark.parametrize(
    "record",
    [
        lambda words, tags: {"text": "x", "labels": list(zip(words, tags, strict=True))},
        lambda words, tags: {"text": " ".join(words), "tags": tags},
        lambda words, tags: {"tokens": words, "tags": ["NN"] * len(tags), "labels": tags},
    ],
)
def test_records_with_a_tag_for_each_word(load, record):
    assert shown(load(jsonl(*(record(*pair) for pair in PAIRS)))) == EXPECTED


def test_spans_with_the_tags_of_tokens_are_refused(load):
    with pytest.raises(HucrfError, match="tags of single tokens"):
        load(jsonl({"text": "Ann Lee", "entities": [[0, 3, "B-PER"], [4, 7, "I-PER"]]}))


@pytest.mark.parametrize("form", [str, lambda text: [text]])
def test_a_label_among_the_words_does_not_turn_a_span_round(load, form):
    texts = ["IBM grew", "IBM fell", "the company grew"]
    found = load(jsonl(*({"text": t, "entities": {"company": form("IBM")}} for t in texts)))
    assert shown(found) == ["[IBM company] grew", "[IBM company] fell", "the? company? grew?"]


def test_a_quoted_span_matches_in_either_spelling(load):
    found = load(jsonl({"text": "Zoe\u0308 left", "entities": [{"text": "Zoë", "label": "PER"}]}))
    assert shown(found) == ["[Zoe\u0308 PER] left"]


def test_entities_in_misc_come_before_chunks(load):
    rows = [("1", "Ann", "Chunk=B-NP|Entity=B-PER"), ("2", "left", "Chunk=B-VP|Entity=O")]
    lines = ["\t".join([n, word, *"____0__", misc]) for n, word, misc in rows]
    assert shown(load("\n".join(lines), "a.conllu")) == ["[Ann PER] left"]


def test_records_that_say_nothing_of_entities_are_noted(load):
    first, text = {"text": "in Oslo", "spans": [[3, 7, "LOC"]]}, {"text": "in Rome"}
    assert "records without 'spans'" in notes(load(jsonl(first, text | {"spans": None})))
    classified = text | {"answer": "accept", "_view_id": "classification"}
    assert shown(load(jsonl(first, classified))) == EXPECTED[1:]
    assert shown(load(jsonl(first | {"_view_id": "review", "view_id": "ner"}))) == [
        "in? [Oslo LOC]"
    ]


def test_a_few_labels_may_be_their_own_text(load):
    records = [{"text": f"{x} grew", "label": [[0, 3, x]]} for x in ("IBM", "SAP") * 9]
    assert load(jsonl(*records)).report.labels.keys() == {"IBM", "SAP"}


def test_annotators_are_not_taken_for_parts_and_parts_are_not_joined(load):
    record = jsonl({"text": "in Oslo", "label": [[3, 7, "LOC"]]})
    assert load(zipped({"valerie.jsonl": record, "devi.jsonl": record}), "a.zip").docs
    files = {f"b/{part}/a.{kind}": "" for part in ("train", "test") for kind in ("txt", "ann")}
    with pytest.raises(HucrfError, match="parts of a split"):
        load(files, "b")


def test_brat_offsets_that_count_utf16_units_and_no_carriage_returns(load):
    files = {"a.txt": "😀 hi\r\nso\r\nin Oslo", "a.ann": "T1\tLOC 12 16\tOslo"}
    assert shown(load(files, "a.ann")) == ["😀 hi so in [Oslo LOC]"]


def test_label_studio_whose_first_task_has_no_annotations(load):
    result = [{"type": "labels", "value": {"start": 3, "end": 7, "labels": ["LOC"]}}]
    done = {"data": {"text": "in Oslo"}, "annotations": [{"result": result}]}
    assert shown(load(json.dumps([{"data": {"text": "hi"}}, done]), "a.json")) == EXPECTED[1:]
