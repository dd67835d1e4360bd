import pickle
from collections import Counter

import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hucrf import HucrfError
from spacy_hucrf.model.intents import intent_of
from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.pipeline.gold import read_gold
from spacy_hucrf.pipeline.requests import balanced, swapped


@pytest.fixture(scope="module")
def joint():
    return toy.with_intents()


def test_cats_are_probabilities_beside_the_slots(joint):
    doc = joint(toy.TEXT)
    assert sorted(doc.cats) == sorted(toy.INTENTS)
    assert sum(doc.cats.values()) == pytest.approx(1)
    assert (intent_of(doc), doc._.hucrf_tagger_intent, toy.ents(doc)) == ("fly", "fly", toy.ENTS)
    scores = joint.evaluate(toy.examples_of(joint, toy.requests(joint.vocab, seed=1)))
    assert scores["intent_acc"] == scores["request_acc"] == scores["ents_f"] == 1
    assert "doc.cats" in joint.get_pipe_meta("hucrf_tagger").assigns


def test_a_whole_request_needs_its_intent_and_all_its_slots(joint):
    docs = toy.requests(joint.vocab, 5, seed=1)
    docs[0].cats, docs[1].ents, docs[4].cats = {"buy": 1.0}, docs[1].ents[:1], {}
    docs[2].set_ents([], default="missing")
    scores = joint.evaluate(toy.examples_of(joint, docs))
    assert (scores["intent_acc"], scores["request_acc"]) == pytest.approx((3 / 4, 1 / 3))


def test_without_the_setting_cats_are_neither_learned_nor_touched():
    plain, with_cats = toy.blank(), toy.blank()
    toy.train(with_cats, toy.examples_of(with_cats, toy.requests(with_cats.vocab)))
    assert toy.pipe(toy.train(plain)).to_bytes() == toy.pipe(with_cats).to_bytes()
    assert with_cats(toy.TEXT).cats == {}


def test_the_setting_costs_data_without_intents_nothing(trained):
    assert toy.pipe(toy.train(toy.blank(intents=True))).to_bytes() == toy.pipe(trained).to_bytes()


def test_other_cats_stay(joint):
    doc = joint.make_doc(toy.TEXT)
    doc.cats = {"urgent": 0.5}
    assert joint(doc).cats.keys() == {"urgent", *toy.INTENTS}
    (reference,) = toy.requests(joint.vocab, 1)
    reference.cats["urgent"] = 1.0
    doc = Doc(joint.vocab, [token.text for token in reference])
    doc.cats = {"urgent": 1.0}
    assert toy.pipe(joint).score([Example(joint(doc), reference)])["intent_acc"] == 1


def test_under_the_threshold_there_is_no_intent(joint):
    sure = max(joint("zzz").cats.values())
    for threshold, has_one in [(sure - 1e-4, True), (sure + 1e-4, False)]:
        doc = toy.copy_of(joint, intent_threshold=threshold)("zzz")
        assert (doc._.hucrf_tagger_intent is not None, len(doc.cats)) == (has_one, 4)


def test_blank_texts_have_none_and_disturb_no_other(joint):
    docs = list(joint.pipe(["", toy.TEXT, " \n ", "buy tea now"]))
    assert [doc._.hucrf_tagger_intent for doc in docs] == [None, "fly", None, "buy"]
    assert docs[1].cats == pytest.approx(joint(toy.TEXT).cats)


def test_a_request_may_lack_its_intent_or_its_slots():
    def halves(vocab):
        docs = toy.requests(vocab, 80)
        for doc in docs[:40]:
            doc.cats = {}
        for doc in docs[40:]:
            doc.set_ents([], default="missing")
        return docs

    doc = toy.with_intents(halves)(toy.TEXT)
    assert (intent_of(doc), toy.ents(doc)) == ("fly", toy.ENTS)


def test_intents_without_any_slots(tmp_path):
    def bare(vocab):
        docs = toy.requests(vocab)
        for doc in docs:
            doc.ents = []
        return docs

    toy.with_intents(bare, confidence=True).to_disk(tmp_path)
    doc = spacy.load(tmp_path)("buy tea now")
    assert (intent_of(doc), doc.ents) == ("buy", ())


def test_the_intent_tells_a_slot_what_its_own_features_cannot():
    def far_apart(vocab):
        docs = []
        for verb, label in [("play", "SONG"), ("visit", "CITY")] * 10:
            docs.append(Doc(vocab, [verb, "a", "b", "Paris"], ents=[*"OOO", f"B-{label}"]))
            docs[-1].cats = {verb: 1.0}
        return docs

    nlp = toy.with_intents(far_apart)
    found = [toy.ents(nlp(f"{verb} a b Paris")) for verb in ("play", "visit")]
    assert found == [[("Paris", "SONG")], [("Paris", "CITY")]]


def test_a_slot_that_is_given_moves_the_intent(joint):
    def chance(label):
        doc = joint.make_doc("zzz yyy")
        doc.ents = [doc.char_span(0, 7, label)]
        return joint(doc).cats["buy"]

    assert chance("FOOD") > chance("LOC")


def test_a_new_intent_is_learned_and_the_old_ones_stay(joint):
    nlp = toy.copy_of(joint, intents=True)
    new = Doc(nlp.vocab, ["stop", "it"], ents=["O", "O"])
    new.cats = {"stop": 1.0}
    toy.update(nlp, toy.examples_of(nlp, [*[new] * 5, *toy.requests(nlp.vocab, 8)]))
    toy.pipe(nlp).add_label("DAY")
    assert [intent_of(nlp(text)) for text in ("stop it", toy.TEXT)] == ["stop", "fly"]


def test_calibration_matches_the_share_that_is_right(joint):
    nlp = toy.copy_of(joint)
    docs = toy.requests(nlp.vocab, 200, seed=1)
    for doc in docs[::5]:
        doc.cats = {"something else": 1.0}
    toy.pipe(nlp).calibrate(toy.examples_of(nlp, docs))
    sure = [max(doc.cats.values()) for doc in toy.copy_of(nlp).pipe(doc.text for doc in docs)]
    assert np.mean(sure) == pytest.approx(0.8, abs=0.03)


def test_an_intent_that_training_never_saw_does_not_flatten_the_probabilities():
    nlp = toy.with_intents()
    docs = toy.requests(nlp.vocab, seed=1)
    for doc in docs[::2]:
        doc.cats = {"held out": 1.0}
    toy.pipe(nlp).calibrate(toy.examples_of(nlp, docs))
    assert nlp(toy.TEXT).cats["fly"] > 0.9


def test_it_survives_compacting_and_pickling(joint):
    nlp = toy.copy_of(joint)
    toy.pipe(nlp).compact()
    assert pickle.loads(pickle.dumps(nlp))(toy.TEXT).cats == pytest.approx(
        joint(toy.TEXT).cats, abs=0.01
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"target": "pos", "intents": True}, "need target"), ({"intent_threshold": 2.0}, "threshold")],
)
def test_bad_settings(settings, message):
    with pytest.raises(HucrfError, match=message):
        toy.blank(**settings)


def test_rare_intents_are_repeated_after_all_the_requests():
    intents, seen = ["rare", None, *["common"] * 7], Counter(common=280, rare=31)
    chosen = balanced(intents, seen, 1.0, np.random.default_rng(0)).tolist()
    assert seen == {"common": 287, "rare": 32}
    assert chosen == [*range(9), *[0] * 4]  # the mean is five times its count


def test_values_stay_within_their_label_and_only_a_copy_takes_another_intents(joint):
    words = ["to", "Oslo", "to", "New", "York", "to", "Rome", "see", "Lima", "and", "Ann"]
    tags = ["O", "B-LOC", "O", "B-LOC", "I-LOC", "O", "B-LOC", "O", "B-LOC", "O", "B-PER"]
    doc = Doc(joint.vocab, words + words[-4:], ents=tags + tags[-4:])
    (gold,), intents = read_gold([Example(doc, doc)], ENTS, 1), np.repeat([0, 1], [7, 8])
    draws = (swapped(gold, intents, 11, 0.5, np.random.default_rng(seed)) for seed in range(30))
    seen = [{joint.vocab.strings[key] for key in own} for own in np.array([*draws]).T.tolist()]
    varied = {i: own for i, own in enumerate(seen) if own != {doc[i].text}}
    assert varied == {1: {"Oslo", "Rome"}, 6: {"Oslo", "Rome"}, 12: {"Oslo", "Rome", "Lima"}}
