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
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.tools.bulk import tagging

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


def random_strings(n, alphabet):
    rng = random.Random(0)
    return [
        " ".join("".join(rng.choices(alphabet, k=rng.randint(5, 9))) for _ in range(3))
        for _ in range(n)
    ]


@pytest.mark.parametrize("alphabet", [string.ascii_letters + "0123456789#%/=", "0123456789abcdef"])
def test_random_strings_are_passed_over_even_if_they_come_first(suggested, monkeypatch, alphabet):
    monkeypatch.setattr(tagging, "_BATCH_RECORDS", 15)
    junk, inside = random_strings(15, alphabet), "we met Zx7#%Q in New York"
    texts = {x["text"] for x in suggested([*junk, *easy(), inside], 100)}
    assert inside in texts and not any(text in line for text in texts for line in junk)


SHORT = {
    "Hindi": ["मैं ठीक हूँ।", "यह काम है।", "यह कम है।", "तुम कहाँ हो?", "वे दिल्ली में हैं।"],
    "Burmese": ["နေကောင်းလား။", "ကျေးဇူးပါ။", "ရန်ကုန်ကို သွားမယ်။", "မိုးရွာနေတယ်။"],
    "Thai": ["พี่อยู่ที่นี่", "วันนี้ร้อน", "กินข้าวหรือยัง", "ไปเชียงใหม่กัน"],
    "Chinese": ["你好。", "我住在北京。", "今天下雨。", "谢谢你！"],
}


@pytest.mark.parametrize("n_others", [0, 200])
@pytest.mark.parametrize("language", SHORT)
def test_short_sentences_are_offered_in_any_script(suggested, language, n_others):
    junk = random_strings(1, string.ascii_letters)
    texts = {x["text"] for x in suggested([*SHORT[language], *junk, *easy(n_others)], 300)}
    assert texts >= set(SHORT[language]) and junk[0] not in texts


def test_new_prose_is_not_junk_among_templates(suggested):
    new = ["Their train was late and the station was closed", "Please send another letter to me"]
    assert {x["text"] for x in suggested([*easy(), *new], 300)} >= set(new)


def test_what_looks_like_junk_is_offered_where_it_is_usual(suggested):
    rows = [f"| {text.strip(' .')} | ok |" for text in dict.fromkeys(easy(12))]
    assert {x["text"] for x in suggested(rows, 20)} <= set(rows)


ADDRESSES = [
    "Zora Quill\nFlat 2. Elm Road\nNew York",
    "Qux and Sons, of the old mill by the Vex. Ltd\r\nSan Jose 95101",
    "Bo Lind\n\n7 Kirk Lane\nOslo.\n",
]


def test_short_records_of_several_lines_stay_whole(suggested, hucrf, model):
    Path("pool.jsonl").write_text("".join(json.dumps({"text": x}) + "\n" for x in ADDRESSES))
    hucrf("suggest", model, "pool.jsonl", "out.jsonl")
    assert {x.text for x in read_labelled("out.jsonl", "ents").docs} == {*map(str.strip, ADDRESSES)}
    flags = ["--labelled", "out.jsonl"]
    assert "no sentence" in hucrf("suggest", model, "pool.jsonl", "2.jsonl", *flags, exit_code=1)
    paragraphs = [*ADDRESSES[:2], *easy(20)]
    found = {x["text"] for x in suggested([f"{x}\n" for x in paragraphs], 50, "--each", "file")}
    assert set(ADDRESSES[:2]) <= found <= set(paragraphs)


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
