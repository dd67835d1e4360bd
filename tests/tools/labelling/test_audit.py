import json
import random
from pathlib import Path

import pytest
import toy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.tools.labelling.conflicts import find_conflicts


@pytest.fixture
def audited(hucrf, scratch):
    def run(name, *flags):
        hucrf("audit", name, "out.jsonl", "--lang", "xx", "--folds", 3, *flags)
        return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]

    return run


def varied(n):
    """Toy sentences with openings of their own, so that they are no near copies of each other."""
    rng, vocab = random.Random(0), Vocab()
    for doc in toy.references(vocab, n):
        words = rng.sample(["so", "then", "well", "yes", "oh", "and", "but", "still", "also"], 4)
        yield Doc.from_docs([Doc(vocab, words, ents=["O"] * 4, pos=["X"] * 4), doc])


@pytest.mark.parametrize("one_document", [False, True])
def test_a_removed_and_a_changed_label_come_first_with_their_lines(audited, one_document):
    lines, slips = ["-DOCSTART- O", ""] * one_document, {}
    for i, doc in enumerate(varied(120)):
        tags = [f"{t.ent_iob_}-{t.ent_type_}".strip("-") for t in doc]
        if i in (40, 81):
            slips[len(lines) + 1] = doc
            tags = ["O"] * len(doc) if i == 40 else [tag.replace("LOC", "FOOD") for tag in tags]
        lines += [*map(" ".join, zip(map(str, doc), tags, strict=True)), ""]
    Path("data.conll").write_text("\n".join(lines))
    found = audited("data.conll")
    assert len(found) == 120 and {x["line"] for x in found[:2]} == set(slips)
    assert [x["score"] for x in found] == sorted((x["score"] for x in found), reverse=True)
    for record in found[:2]:
        doc = slips[record["line"]]
        assert record["file"] == "data.conll" and record["text"] == doc.text.strip()
        assert [(x["text"], x["label"]) for x in record["likelier"]] == toy.ents(doc)
        assert all(lines[x["line"] - 1].split()[0] in x["text"] for x in record["likelier"])
        assert record["conflicts"] and "several ways" in record["reason"]


def test_tags_in_jsonl(audited):
    docs = list(varied(60))
    rows = [{"tokens": list(map(str, doc)), "tags": [t.pos_ for t in doc]} for doc in docs]
    rows[20]["tags"][-1] = "NOUN"
    Path("data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    first = audited("data.jsonl", "--target", "pos")[0]
    assert first["line"] == 21 and "Given [.]NOUN; likelier [.]PUNCT" in first["reason"]


def test_one_string_labelled_two_ways():
    vocab, words = Vocab(), ["in", "New", "York"]
    taggings = [["O", "B-LOC", "I-LOC"]] * 2 + [["O"] * 3, ["O", None, None]]
    found = find_conflicts([Doc(vocab, words, ents=tags) for tags in taggings], ENTS)
    assert found == [[], [], [(1, 3, "O", {"LOC": 2, "O": 1})], []]


def test_refusals(hucrf, scratch):
    Path("one.jsonl").write_text(text := '{"text": "Ann left", "spans": [[0, 3, "PER"]]}')
    assert "too few" in hucrf("audit", "one.jsonl", "out.jsonl", exit_code=1)
    assert "part of the input" in hucrf("audit", "one.jsonl", "one.jsonl", exit_code=1)
    assert "no preset" in hucrf("audit", "one.jsonl", "out.jsonl", "--preset", "x", exit_code=1)
    assert [path.read_text() for path in Path().iterdir()] == [text]
