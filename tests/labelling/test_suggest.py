import itertools
import json
import random
import string
import textwrap
from pathlib import Path

import pytest
import spacy
import toy
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_hucrf.corpus.labelled import read_labelled
from spacy_hucrf.pipeline.reader import unannotated

NOVEL = ["we met Zora Quill in Timbuktu", "Xavier likes stale porridge ."]


def easy(n=200):
    return [doc.text.strip() for doc in toy.references(spacy.blank("xx").vocab, n, seed=3)]


@pytest.fixture
def suggested(hucrf, model):
    def run(lines, n, *flags):
        Path("pool.txt").write_text("\n".join(lines), "utf-8")
        hucrf("suggest", model, "pool.txt", "out.jsonl", "--n", n, *flags)
        return [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]

    return run


def test_the_doubted_come_first_with_guesses_and_reasons(suggested):
    found = suggested([*easy(), *NOVEL], 5)
    assert {x["text"] for x in found[:2]} == set(NOVEL) and len(found) == 5
    assert [x["score"] for x in found] == sorted((x["score"] for x in found), reverse=True)
    assert all(x["spans"] and "unsure" in x["reason"] for x in found[:2])
    assert {x["meta"]["line"] for x in found[:2]} == {201, 202}


def test_junk_and_near_copies_are_passed_over(suggested):
    rng = random.Random(0)
    gibberish = [
        " ".join("".join(rng.choices(string.ascii_lowercase, k=6)).title() for _ in range(8))
        for _ in range(10)
    ]
    junk = ["| 12 | 34 | AB |", "<p>we met Qq</p>", "we met Caf\ufffd in Z\x01", "0x1F 99 ** 12.5"]
    long = "we met Zora Quill in Timbuktu and we met Ann in Oslo last week"
    copies = [long, long.upper(), long + " !", long.replace("week", "year")]
    texts = [x["text"] for x in suggested([*gibberish, *junk, *copies, *easy()], 1000)]
    assert not set(texts) & {*gibberish, *junk} and len(set(texts) & set(copies)) == 1
    assert len(texts) == len(set(texts))


def test_one_doubted_word_does_not_fill_the_list(suggested):
    frames = ["we met {} in Oslo", "{} likes tea .", "Ann flew to {} .", "buy {} eggs now"]
    lines = [frame.format("ZZ9 QQ7") for frame in frames]
    assert sum("ZZ9" in x["text"] for x in suggested([*lines, *NOVEL, *easy()], 3)) < 3


def test_what_is_labelled_is_passed_over(suggested, hucrf, model):
    Path("done.jsonl").write_text(json.dumps({"text": NOVEL[0].upper(), "spans": [[7, 11, "PER"]]}))
    found = suggested([*easy(), *NOVEL], 5, "--labelled", "done.jsonl")
    assert found[0]["text"] == NOVEL[1] and NOVEL[0] not in [x["text"] for x in found]
    nlp = spacy.load(model)
    DocBin(docs=toy.references(nlp.vocab, 200, seed=3)).to_disk("train.spacy")
    nlp.config["paths"]["train"] = "train.spacy"
    nlp.to_disk("trained")
    hucrf("suggest", "trained", "pool.txt", "out.json")
    assert {doc.text for doc in read_labelled("out.json", "ents").docs} == set(NOVEL)
    Path("pool.txt").write_text("\n".join(easy()))
    assert "no sentence" in hucrf("suggest", "trained", "pool.txt", "out.json", exit_code=1)


def test_sentences_are_cut_from_their_documents(suggested):
    sentences = ['"We met Ann in Oslo!"', "(Cy likes tea.)", "Then Mr. Lind left."]
    text = " ".join(sentences)
    found = suggested(["It ends here.", text], 10)
    assert {x["text"] for x in found} == {"It ends here.", *sentences}
    assert all(
        text[x["meta"]["offset"] :].startswith(x["text"]) for x in found if x["meta"]["line"] == 2
    )


def test_boilerplate_does_not_crowd_out_the_rest(suggested):
    endings = map("".join, itertools.product("abcdefghijklmn", repeat=3))
    lines = [f"Zora Quill Xavier Timbuktu Qux Zed Vex Ann {ending}" for ending in endings]
    texts = [x["text"] for x in suggested([*lines, *easy()], 20)]
    assert len(texts) == 20 and len(set(texts) & set(lines)) == 1


def test_wrapped_prose_is_not_cut_at_its_line_ends(suggested):
    sentences = [
        "Ann said that we met in Oslo before the tea was cold.",
        "Then Qux flew to Rome with eggs and some lemon juice for all of us.",
    ]
    found = suggested(textwrap.wrap(" ".join(sentences), 48), 9, "--each", "file")
    assert {" ".join(x["text"].split()) for x in found} == set(sentences)
    assert len(suggested(easy(8), 9, "--each", "file", "--split-lines")) > 4


def test_a_docbin_keeps_its_tokens_and_attributes(hucrf, scratch):
    nlp = toy.blank(templates=["pos[0]", "word[0]"])
    docs = toy.references(nlp.vocab)
    toy.train(nlp, [Example(unannotated(doc, ["pos"]), doc) for doc in docs]).to_disk("model")
    DocBin(docs=docs).to_disk("pool.spacy")
    hucrf("suggest", "model", "pool.spacy", "out.jsonl", "--n", 3)
    assert all(doc.ents for doc in read_labelled("out.jsonl", "ents").docs)
