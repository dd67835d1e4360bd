"""A tagger that holds rules."""

import json
import pickle
import random
import re
from pathlib import Path

import pytest
import spacy
import toy
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_hucrf.base import storage
from spacy_hucrf.base.errors import HucrfError
from spacy_hucrf.model.rules import words
from spacy_hucrf.model.rules.matcher import Rules
from spacy_hucrf.model.rules.rule import Rule
from spacy_hucrf.model.targets import ANNOTATED_LABELS, SCORED_LABELS

RULES = [
    {"label": "DRUG", "term": "beta-blocker"},
    {"label": "DRUG", "term": "vitamin B12"},
    {"label": "ORG", "term": "WHO"},
    {"label": "ORG", "term": "Dunkin' don't"},
    {"label": "ID", "regex": r"^\d{3}-\d{2}( \d{4})?$"},
]
TEXT = "Ann likes Beta - Blocker , VITAMIN\nB12 , vitamin B13 , who , WHO , 123-45 6789 , x123-45"
FOUND = [
    ("Beta - Blocker", "DRUG"),
    ("VITAMIN\nB12", "DRUG"),
    ("WHO", "ORG"),
    ("123-45 6789", "ID"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(rules=RULES, more=(), **config):
    Path("rules.jsonl").write_text("\n".join(map(json.dumps, rules)))
    nlp = toy.blank(lang="en", **config)
    examples = toy.examples_of(nlp, [*toy.references(nlp.vocab, 40), *more])
    nlp.get_pipe("hucrf_tagger").initialize(lambda: examples, nlp=nlp, rules="rules.jsonl")
    toy.update(nlp, examples, 8)
    return nlp


def of_rules(found):
    return [(text, label) for text, label in found if label in ("DRUG", "ORG", "ID")]


def labelled(text, tags):
    return Doc(spacy.blank("en").vocab, text.split(), ents=tags.split())


def test_it_finds_what_they_find_through_every_door(hucrf):
    nlp = trained()
    assert toy.ents(nlp(TEXT))[0] == ("Ann", "PER")
    assert of_rules(toy.ents(nlp("so dunkin\u2019 don't"))) == [("dunkin\u2019 don't", "ORG")]
    nlp.get_pipe("hucrf_tagger").compact()
    nlp.to_disk("saved")
    for each in (nlp, spacy.load("saved"), pickle.loads(pickle.dumps(nlp))):
        docs = list(each.pipe(["", "123", "-45", TEXT, " "]))
        assert [of_rules(toy.ents(doc)) for doc in docs] == [[], [], [], FOUND, []]
    tags = nlp.get_pipe("hucrf_tagger").tag_words([["123", "-", "45"], ["vitamin"], ["B12"]])
    assert tags[0] == ["B-ID", "I-ID", "I-ID"] and "B-DRUG" not in tags[1]
    Path("in.jsonl").write_text(json.dumps({"text": TEXT}))
    hucrf("tag", "saved", "in.jsonl", "out.jsonl")
    spans = json.loads(Path("out.jsonl").read_text())["spans"]
    assert of_rules((TEXT[x["start"] : x["end"]], x["label"]) for x in spans) == FOUND
    assert b"blocker" not in Path("saved/hucrf_tagger/model.hucrf").read_bytes()


def test_token_patterns_are_matched_on_docs():
    nlp = trained([{"label": "ID", "pattern": [{"LOWER": "no"}, {"IS_DIGIT": True, "OP": "+"}]}])
    found = [of_rules(toy.ents(doc)) for doc in nlp.pipe(["so", "so No 1 2"])]
    assert found == [[], [("No 1 2", "ID")]]
    with pytest.raises(HucrfError, match="token patterns, which need Docs"):
        nlp.get_pipe("hucrf_tagger").tag_words([["a"]])


def test_existing_entities_and_sentences_come_first():
    nlp = trained()
    doc = nlp.make_doc("vitamin B12 and WHO")
    doc.ents = [Span(doc, 1, 2, "LOC")]
    assert {("B12", "LOC"), ("WHO", "ORG")} <= set(toy.ents(nlp(doc)))
    assert not of_rules(toy.ents(nlp(Doc(nlp.vocab, ["vitamin", "B12"], sent_starts=[1, 1]))))
    assert not of_rules(toy.ents(nlp("vitamin\n\nB12")))


def test_labels_win_over_the_words_that_they_contradict():
    rules = [{"label": "PER", "regex": "Z[a-z]+"}, {"label": "LOC", "regex": "[0-9]+"}]
    more = [
        labelled("Zoe likes Zoo", "B-PER O O"),
        labelled("Zed likes tea 1 2", "B-PER O B-FOOD O O"),
    ]
    tagger = trained(rules, more).get_pipe("hucrf_tagger")
    doc = Doc(tagger.vocab, ["Zoe", "Zoo", "Zack", "3"])
    assert tagger.rules.find_in([doc]).label.tolist() == [1, -1, 1, -1]
    assert tagger.tag_words([["Zoe", "likes", "Zoo"]]) == [["B-PER", "O", "O"]]


@pytest.mark.parametrize(("marked", "is_kept"), [(None, False), (["LOC"], True)])
def test_an_o_contradicts_only_the_labels_that_its_doc_marks(marked, is_kept):
    doc = labelled("we saw Zoe", "O O O")
    doc.user_data |= {ANNOTATED_LABELS: marked} if marked else {}
    rules = trained([{"label": "PER", "term": "zoe"}], [doc]).get_pipe("hucrf_tagger").rules
    assert (rules.find_in([doc]).label[0] == 0) == is_kept


def test_a_label_that_the_references_do_not_mark_is_not_scored():
    nlp, reference = trained(), labelled("Ann likes WHO", "B-PER O O")
    assert nlp.evaluate([Example(nlp.make_doc(reference.text), reference)])["ents_p"] == 0.5
    reference.user_data[SCORED_LABELS] = ["PER"]
    assert nlp.evaluate([Example(nlp.make_doc(reference.text), reference)])["ents_p"] == 1


def test_a_term_under_two_labels_is_left_to_the_model():
    terms = [Rule("A", "term", "Java"), Rule("B", "term", "java"), Rule("B", "term", "JAVA")]
    nlp = spacy.blank("en")
    assert Rules.compiled(terms, nlp).find_in([nlp("java JAVA")]).label.tolist() == [-1, 1]


def test_matches_are_the_leftmost_longest_of_a_plain_search(monkeypatch):
    monkeypatch.setattr(words, "_CAPACITY", 4)
    rng, nlp, vocabulary = random.Random(0), spacy.blank("xx"), ["a", "b", "ab", "1", "11", "-"]
    for _ in range(60):
        terms = {" ".join(rng.choices(vocabulary, k=rng.randint(1, 3))) for _ in range(5)}
        rules = Rules.compiled([Rule("X", "term", term) for term in terms], nlp)
        search = re.compile(rf"(?<!\S)({'|'.join(sorted(terms, key=len)[::-1])})(?!\S)")
        for _ in range(3):
            texts = [" ".join(rng.choices(vocabulary, k=rng.randint(1, 9))) for _ in range(2)]
            found = rules.find_in([Doc(nlp.vocab, text.upper().split()) for text in texts])
            tokens = " ".join(texts).split()
            spans = [" ".join(tokens[a:b]) for a, b in zip(found.first, found.stop, strict=True)]
            assert spans == [match for text in texts for match in search.findall(text)]


def test_a_regular_expression_finds_every_match_in_a_long_text():
    nlp = spacy.blank("en")
    doc = nlp("call 555-1234, then " * 1000)
    assert len(Rules.compiled([Rule("X", "regex", r"[\d-]+")], nlp).find_in([doc]).first) == 1000


@pytest.mark.parametrize(
    "damage",
    [
        lambda meta, arrays: arrays.update({"rules/rule_of": arrays["rules/rule_of"] + 9}),
        lambda meta, arrays: meta["rules"]["labels"].append("NEW"),
        lambda meta, arrays: meta["rules"]["others"].append([0, "regex", "("]),
    ],
)
def test_damaged_rules_are_refused(damage):
    tagger = trained().get_pipe("hucrf_tagger")
    meta, arrays = storage.loads(tagger.to_bytes(), "model", "it")
    damage(meta, arrays)
    with pytest.raises(HucrfError, match="damaged"):
        tagger.from_bytes(storage.dumps("model", meta, arrays))


def test_rules_are_for_entities():
    with pytest.raises(HucrfError, match='need target = "ents"'):
        trained(target="pos")


@pytest.mark.parametrize("start", ["rules.jsonl", "none"])
def test_suggestions_start_without_a_model(hucrf, start):
    trained()
    lines = ["it is so", "the WHO likes tea", "the WHO likes tea !", "Rome has 3 hills"]
    Path("raw.txt").write_text("\n".join(lines))
    hucrf("suggest", start, "raw.txt", "out.jsonl", "--n=2")
    records = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    found = {x["text"][:7]: [span["label"] for span in x["spans"]] for x in records}
    assert found == {"the WHO": ["ORG"] * (start != "none"), "Rome ha": []}
