import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import spacy
import toy
from scipy.stats import binomtest
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hucrf.corpus.copies import copied
from spacy_hucrf.learning.recipe import Recipe
from spacy_hucrf.learning.scores.intervals import paired, ratio
from spacy_hucrf.learning.scores.tally import Tally
from spacy_hucrf.model.targets import ENTS, TAG
from spacy_hucrf.tools.judge.coverage import coverage
from spacy_hucrf.tools.judge.curve import for_all_labels, verdict
from spacy_hucrf.tools.judge.folds import Folds, pieces_for, share_out


def test_on_gold_tokens_it_agrees_with_spacy():
    rng, vocab = np.random.default_rng(0), Vocab()

    def doc(tags):
        return Doc(vocab, list("abcdefgh"), ents=[tags[i] for i in rng.integers(len(tags), size=8)])

    examples = [
        Example(doc(["O", "B-X", "B-Y"]), doc(["O", "B-X", "B-Y", None])) for _ in range(30)
    ]
    ours, theirs = Tally(examples, ENTS).as_spacy(), get_ner_prf(examples)
    assert ours.pop("ents_per_type")["X"] == pytest.approx(theirs.pop("ents_per_type")["X"])
    assert ours == pytest.approx(theirs)


def test_a_part_of_a_gold_token_is_wrong():
    vocab = Vocab()
    gold = Doc(vocab, ["Anna-marie", "left"], ents=["B-PER", "O"], tags=["N", "V"])
    words, spaces = ["Anna", "-", "marie", "left"], [False, False, True, True]

    def score(target, ents):
        ours = Doc(vocab, words, spaces, ents=ents, tags=list("NNNV"))
        return Tally([Example(ours, gold)], target).score().value

    assert score(ENTS, ["B-PER", "O", "O", "O"]) == 0
    assert score(ENTS, ["B-PER", "I-PER", "I-PER", "O"]) == 1
    assert score(TAG, ["O"] * 4) == pytest.approx(2 * 1 / (4 + 2))


def test_evaluate_counts_the_tokenizers_errors(hucrf, model):
    doc = Doc(Vocab(), ["Ann-flew", "to", "Oslo", "."], ents=["B-PER", "O", "B-LOC", "O"])
    assert toy.ents(spacy.load(model)(doc.text)) == [("Ann", "PER"), ("Oslo", "LOC")]
    DocBin(docs=[doc]).to_disk("test.spacy")
    output = hucrf("evaluate", model, "test.spacy", "--output", "scores.json")
    assert json.loads(Path("scores.json").read_text())["tokenizer"]["ents_f"] == 0.5
    *scores, covered = output.splitlines()
    assert all("95% interval" in line and "2 entities" in line for line in scores)
    assert "95% interval" in covered and "characters" in covered


@pytest.mark.parametrize("right", [0, 700, 1000])
def test_independent_trials_get_wilsons_interval(right):
    found = ratio(np.arange(1000) < right, np.ones(1000), 1000)
    expected = binomtest(right, 1000).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=2e-4)


def test_the_interval_holds_the_truth_when_errors_clump():
    rng, held = np.random.default_rng(0), []
    for _ in range(1000):
        trials = rng.integers(1, 20, 40)
        score = ratio(rng.binomial(trials, rng.beta(1.6, 0.4, 40)), trials, trials.sum())
        held.append(score.low <= 0.8 <= score.high)
    assert 0.93 <= np.mean(held) <= 0.98


def test_a_few_documents_that_differ_widen_the_interval():
    def doc(tag):
        return Doc(vocab, ["a"] * 100, sent_starts=[True] * 100, ents=[tag] * 100)

    vocab = Vocab()
    score = Tally([Example(doc(x), doc("B-X")) for x in ("B-X", "B-X", "B-Y")], ENTS).score()
    assert score.value == pytest.approx(2 / 3) and score.low < 0.3 and score.high > 0.9


def test_the_paired_test_matches_every_swap():
    rng = np.random.default_rng(1)
    gold = rng.integers(2, 5, 10)
    a, b = (np.c_[rng.binomial(gold, p), gold + rng.integers(2, size=10), gold] for p in (0.5, 0.8))

    def gap(swaps):
        x, y = np.where(swaps, b, a).sum(axis=0), np.where(swaps, a, b).sum(axis=0)
        return 2 * y[0] / y[1:].sum() - 2 * x[0] / x[1:].sum()

    gaps = np.array([gap(np.c_[[*swaps]]) for swaps in itertools.product([0, 1], repeat=10)])
    found = paired(a, b)
    assert found.value == pytest.approx(gaps[0]) and found.low < found.value < found.high
    assert found.p == pytest.approx(np.mean(abs(gaps) >= abs(gaps[0]) - 1e-12), abs=0.01)
    same = paired(a, a)
    assert (same.value, same.p) == (0, 1) and same.high > 0.05


def test_compare(hucrf, model):
    nlp = toy.blank()
    toy.train(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=("PER", "LOC"))))
    nlp.to_disk("worse")
    docs = toy.references(nlp.vocab, seed=1)
    DocBin(docs=docs).to_disk("many.spacy")
    DocBin(docs=docs[:4]).to_disk("few.spacy")
    output = hucrf("compare", "worse", model, "many.spacy", "--output", "found.json")
    assert "B is better" in output and output.split("differs most:")[1].split()[0] == "FOOD"
    found = json.loads(Path("found.json").read_text())
    assert found["better"] == "B" and len(found["sentences"]) == 20
    assert all(x["gold"] == x["B"] and not x["A"] for x in found["sentences"])
    assert "A is better" in hucrf("compare", model, "blank:en", "many.spacy", "--plain-text")
    assert "No clear difference" in hucrf("compare", "worse", model, "few.spacy")
    assert "same answers" in hucrf("compare", model, model, "many.spacy")
    toy.train(toy.blank(target="pos")).to_disk("pos")
    assert "one target in common" in hucrf("compare", "pos", model, "few.spacy", exit_code=1)


def test_folds_hold_each_doc_once_and_copies_together():
    docs = toy.references(Vocab(), 80)
    parts = share_out(docs, 5, 0)
    assert sorted(i for part in parts for i in part) == list(range(80))
    assert [len({i % len(toy.FRAMES) for i in part}) for part in parts] == [1] * len(toy.FRAMES)


def test_a_fold_is_not_trained_on_extra_copies_of_what_it_holds_out():
    vocab, recipe = Vocab(), Recipe.from_preset("ner", ENTS, "xx")
    docs, extra = (toy.references(vocab, 8, seed) for seed in (0, 1))
    for fold in Folds(replace(recipe, epochs=1, min_tokens=0), docs, 2, 0, extra):
        assert len(fold.train) == 8 and not any(copied(fold.train, fold.docs))


def test_a_cross_validated_interval_counts_templates_and_not_their_fillings():
    def width(n_docs, n_folds):
        gold = toy.references(Vocab(), n_docs)
        ours = [doc.copy() for doc in gold]
        for doc in ours[:: len(toy.FRAMES)]:
            doc.set_ents([])
        score = Tally(map(Example, ours, gold), ENTS, n_folds).score()
        return score.high - score.low

    assert width(400, 0) < 0.1 and width(400, 5) == pytest.approx(width(40, 5))
    assert width(4, 5) > width(4, 0)  # a Doc of each template, so the same units


@pytest.mark.parametrize(
    ("gain", "said"),
    [
        ((0.05, 0.02, 0.08, 0.001), "would help:"),
        ((0.002, -0.003, 0.007, 0.4), "help little"),
        ((0.02, -0.04, 0.08, 0.4), "too few to tell"),
    ],
)
def test_the_curves_verdict(gain, said):
    points = [{"words": words, "score": {"value": 0.8}} for words in (100, 200)]
    gain = dict(zip(("value", "low", "high", "p"), gain, strict=True))
    assert said in verdict({"points": points, "gain": gain})


def test_only_a_document_that_would_overfill_a_fold_is_cut():
    docs = [Doc(Vocab(), ["a"] * 20, sent_starts=[True, False] * 10) for _ in range(6)]
    assert [piece.doc for piece in pieces_for(docs, 5)] == docs
    assert len(pieces_for(docs[:2], 5)) > 2


@pytest.mark.parametrize(("gain", "high"), [(0.1, 0.8), (-0.1, 0.7), (0.5, 1)])
def test_two_folds_lack_one_doubling_of_the_labels(gain, high):
    found = for_all_labels({"low": 0.5, "high": 0.7}, {"gain": {"high": gain}}, 2)
    assert found == pytest.approx({"low": 0.5, "high": high})


def test_coverage_counts_characters_whatever_their_labels():
    vocab, words = Vocab(), ["Ann", "Lee", "met", "Bo", "Ek", "in", "Oslo", "hm"]
    gold = ["B-PER", "I-PER", "O", "B-PER", "I-PER", "O", "B-LOC", None]
    # Two halves with a wrong label; a half, with "met"; nothing; and a word that is not labelled.
    found = ["B-LOC", "B-PER", "B-PER", "I-PER", "O", "O", "O", "B-PER"]
    example = Example(Doc(vocab, words, ents=found), Doc(vocab, words, ents=gold))
    shares = {key: (x["value"], x["support"]) for key, x in coverage([example], ENTS).items()}
    assert shares == {"entities_uncovered": (2 / 3, 3), "other_text_covered": (3 / 5, 5)}
