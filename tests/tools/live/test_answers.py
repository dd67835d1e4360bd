"""The file of answers: what it holds, and that nothing in it is lost."""

import errno
import json
import shutil
from pathlib import Path

import pytest
import srsly

from spacy_hucrf import HucrfError
from spacy_hucrf.corpus.labelled import read_labelled
from spacy_hucrf.corpus.raw import Input
from spacy_hucrf.model.targets import ANNOTATED_LABELS, SCORED_LABELS, Mark
from spacy_hucrf.tools.live.store import Conflict

FILE, GOLDEN = Path("labels.jsonl"), Path(__file__).with_name("answers-v1.jsonl")


def converted(path=FILE, lang="xx"):
    docs = read_labelled(path, "ents", lang).docs
    return [[(ent.text, ent.label_) for ent in doc.ents] for doc in docs]


def test_the_first_versions_file_opens(opened):
    shutil.copy(GOLDEN, FILE)
    assert converted() == [[("Ann", "PERSON")], [("eggs", "FOOD"), ("Oslo", "LOC")]]
    older, newer = read_labelled(FILE, "ents", "xx").docs
    assert older.user_data == dict.fromkeys([ANNOTATED_LABELS, SCORED_LABELS], ["LOC", "PERSON"])
    assert not newer.user_data
    with opened(labels="PER,DATE,loc") as user:
        assert user.labels == ["PERSON", "LOC", "FOOD"]
        user.answer()
    assert FILE.read_bytes().startswith(GOLDEN.read_bytes())


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("en", "👩‍👩‍👧 and 🇳🇴 greet Zoe\u0308 today", "Zoe\u0308"),
        ("zh", "𠮷田在北京工作", "北京"),
        ("ar", "زار مُحَمَّد القاهرة", "مُحَمَّد"),
        ("en", "Dear Ann,\r\n😀 of\u2028Oslo", "Oslo"),
    ],
)
def test_offsets_lead_back_to_the_source(opened, lang, text, words):
    whole = f"😀 Hello there.\n\n{text}"
    srsly.write_jsonl(
        "in.jsonl", [{"text": "first"}, {"text": whole, "id": 2**60, "deleted": True}]
    )
    with opened("in.jsonl", lang=lang) as user:
        (passage,) = user.search(words)
        start = passage["text"].index(words)
        assert {start, start + len(words)} <= {at for token in passage["tokens"] for at in token}
        user.answer(passage, [(start, start + len(words), "PER")])
    (record,) = map(json.loads, FILE.read_text("utf-8").splitlines())
    meta, (span,) = record["meta"], record["spans"]
    assert (meta["file"], meta["line"], meta["id"]) == ("in.jsonl", 2, 2**60)
    assert whole[meta["offset"] :][span["start"] : span["end"]] == words
    assert converted(lang=lang) == [[(words, "PER")]]


def test_a_long_text_keeps_its_offsets_and_neighbours(opened):
    text = " ".join(f"This is the sentence {word}." for word in ["one"] * 400 + ["two", "three"])
    srsly.write_jsonl("in.jsonl", [{"text": text}])
    with opened("in.jsonl") as user:
        passage = user.answer(user.search("two")[0])
    assert passage["before"].endswith("sentence one.") and passage["after"].endswith("three.")
    assert text[json.loads(FILE.read_bytes())["meta"]["offset"] :].startswith(passage["text"])


def test_it_goes_on_where_it_stopped(opened):
    Path("few.txt").write_text("Ann flew home\nwe met Cy\nbuy tea now\nOslo is cold")
    with opened("few.txt") as user:
        texts = [user.answer()["text"], (skipped := user.next())["text"]]
        user.desk.answer(skipped["key"], None, user.labels, None)
        user.next()
    with opened("few.txt") as user:
        abandoned = user.next()
        texts += [user.answer()["text"], user.answer()["text"]]
        user.wait()
        assert user.desk.next() == {"passage": None, "spent": True}
    assert texts[-1] == abandoned["text"]
    assert sorted(texts) == sorted(Path("few.txt").read_text().splitlines())
    assert len(converted()) == 3


def test_a_full_disk_loses_nothing(opened, monkeypatch):
    def write_half(path, data):
        path.write_text("{")
        raise OSError(errno.ENOSPC, "No space left on device")

    with opened() as user:
        user.answer()
        before, passage = FILE.read_bytes(), user.next()
        with monkeypatch.context() as patch, pytest.raises(HucrfError, match="No space left"):
            patch.setattr(Path, "write_bytes", write_half)
            user.answer(passage)
        assert FILE.read_bytes() == before and user.desk.state()["accepted"] == 1
        user.answer(passage)
    assert len(converted()) == 2


def test_one_tab_does_not_silently_replace_anothers_answer(opened):
    with opened() as user:
        assert (passage := user.next())["key"] != user.next()["key"]
        user.answer(passage)
        saved = user.answer(passage)  # the same again, as when a reply was lost
        for change in (
            lambda: user.answer(passage, []),
            lambda: user.desk.take_back(passage["key"], None),
        ):
            with pytest.raises(Conflict):
                change()
        assert converted() != [[]]
        user.desk.take_back(passage["key"], user.answer(saved, [])["version"])
    assert not FILE.read_bytes()


def test_another_programs_changes_are_kept(opened):
    with opened() as user:
        user.answer()
        FILE.write_bytes(FILE.read_bytes() + GOLDEN.read_bytes().splitlines(keepends=True)[2])
        user.answer()
        FILE.unlink()
        user.answer()
    assert len(found := converted()) == 4 and found[1][0] == ("eggs", "FOOD")


def test_labels_are_added_renamed_and_removed(opened):
    with opened(labels="PER,LOC") as user:
        user.answer(user.search("Ann flew")[0])
        stale = next(x for x in user.search("Cy flew") if x["text"].startswith("Cy"))
        for old, new in [("", " FOOD "), ("PER", "<b>Who</b>"), ("LOC", None)]:
            user.desk.change_label(old, new)
        marks = [Mark(0, 2, "PER"), Mark(*stale["tokens"][3], "LOC")]
        user.desk.answer(stale["key"], marks, ["PER", "LOC"], None)
        for old, new in [("", "food"), ("", "O"), ("", "a\0"), ("FOOD", ""), ("LOC", "X")]:
            with pytest.raises(HucrfError):
                user.desk.change_label(old, new)
    assert converted() == [[("Ann", "<b>Who</b>")], [("Cy", "<b>Who</b>")]]
    assert [x["annotated_labels"] for x in srsly.read_jsonl(FILE)] == [["<b>Who</b>"]] * 2
    with opened(labels="PER,LOC") as user:
        assert user.labels == ["<b>Who</b>", "FOOD"]


@pytest.mark.parametrize(
    "marks", [[(0, 99, "PER")], [(-1, 2, "PER")], [(0, 3, "PER"), (2, 5, "LOC")]]
)
def test_marks_that_cannot_be_are_refused(opened, marks):
    with opened() as user, pytest.raises(HucrfError, match="must lie on words"):
        user.answer(marks=marks)
    assert not FILE.exists()


FOREIGN = {
    "doccano": '{"id": 7, "text": "😀 Ann, Oslo", "label": [[3, 6, "PER"], [8, 12, "LOC"]]}\r\n',
    "prodigy": '{"text": "no", "spans": [], "answer": "reject"}\n{"text": "Ann flew to Oslo .", '
    '"spans": [{"start": 0, "end": 3, "label": "PER"}, {"start": 12, "end": 16, "label": "LOC"}]}',
    "tokens": '{"tokens": ["Ann", "flew", "to", "Oslo"], "tags": ["B-PER", "O", null, "B-LOC"]}\n',
    "conll": "Ann B-PER\nflew O\nto O\nOslo B-LOC\n. O\n",
}


@pytest.mark.parametrize("tool", FOREIGN)
def test_another_tools_file_is_continued_and_kept(opened, tool):
    FILE.write_bytes(original := FOREIGN[tool].encode())
    tags = [token.ent_iob_ for token in read_labelled(FILE, "ents", "xx").docs[0]]
    with opened(labels="FOOD") as user:
        assert user.labels == ["LOC", "PER", "FOOD"] and FILE.read_bytes() == original
        user.answer(user.search("tea")[0])
        user.answer()
    assert [path.read_bytes() for path in Path().glob("labels.original*")] == [original]
    assert len(found := converted()) == 3 and found[0] == [("Ann", "PER"), ("Oslo", "LOC")]
    first = read_labelled(FILE, "ents", "xx").docs[0]
    assert [token.ent_iob_ for token in first] == tags
    assert first.user_data[ANNOTATED_LABELS] == ["LOC", "PER"]
    assert next(srsly.read_jsonl(FILE))["meta"].get("id") == (7 if tool == "doccano" else None)


def test_another_tools_skips_partial_labels_and_unreached_texts(opened):
    records = [
        {"text": "Ann in Oslo", "spans": [[0, 3, "PER"]], "annotated_labels": ["PER"]},
        {"text": "Cy in Rome", "spans": [[6, 10, "LOC"]]},
        {"text": "skipped one", "spans": [], "answer": "ignore"},
        *({"text": f"Order {n} was sent", "spans": []} for n in (11, 22, 33)),
    ]
    srsly.write_jsonl(FILE, records)
    Path("in.txt").write_text("\n".join(record["text"] for record in records))
    with opened("in.txt", labels="") as user:
        assert sorted(user.answer()["text"] for _ in range(3)) == [x["text"] for x in records[3:]]
        assert not user.search("skipped")
    assert [x["annotated_labels"] for x in srsly.read_jsonl(FILE)][:2] == [["PER"], ["LOC", "PER"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"answers": "texts.txt"}, "The last argument"),
        ({"source": ".", "answers": "new.jsonl"}, "outside that folder"),
        ({"source": "raw.jsonl", "answers": "raw.jsonl"}, "the input"),
        ({"answers": "raw.jsonl"}, "raw.jsonl, line 1"),
        ({"answers": "torn.jsonl"}, "torn.jsonl, line 4"),
        ({"source": "empty.txt"}, "holds no text"),
        ({"source": Input([Path("raw.jsonl")], columns=["body"])}, "raw.jsonl, line 1"),
        ({"teacher": "self"}, "takes an encoder"),
        ({"labels": "A,O"}, "cannot be a label"),
    ],
)
def test_a_bad_start_is_refused_and_changes_nothing(opened, flags, message):
    Path("raw.jsonl").write_text('{"text": "only some text"}\n')
    Path("torn.jsonl").write_bytes(GOLDEN.read_bytes() + b'{"text": "Ann')
    Path("empty.txt").write_text(" \n")
    before = {path: path.read_bytes() for path in Path().glob("[!.]*")}
    with pytest.raises(HucrfError, match=message), opened(**flags):
        pass
    assert {path: path.read_bytes() for path in Path().glob("[!.]*")} == before
