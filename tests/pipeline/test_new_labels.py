"""A trained model keeps the labels that new data does not mark."""

import random

import pytest
import spacy
import toy
from spacy.tokens import Doc

from spacy_hucrf import HucrfWarning
from spacy_hucrf.model.targets import ANNOTATED_LABELS

TEXT = "Bo Lind likes tea . we met Ann in Oslo"
ALL = [("Bo Lind", "PER"), ("tea", "FOOD"), ("Ann", "PER"), ("Oslo", "LOC")]


def without_food(**trainer):
    nlp = toy.blank(trainer=trainer)
    return toy.train(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=("PER", "LOC"))))


def update(nlp, docs, size=40):
    for batch in spacy.util.minibatch(toy.examples_of(nlp, docs * 8), size):
        nlp.update(batch)
    return nlp


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("before", ["nothing", "saved", "added", "added and saved"])
def test_old_labels_survive_data_that_marks_a_new_one_alone(before, size):
    nlp = without_food()
    if "added" in before:
        toy.pipe(nlp).add_label("FOOD")
    nlp = toy.copy_of(nlp) if "saved" in before else nlp
    docs = toy.references(nlp.vocab, labels=["FOOD"])
    assert toy.ents(update(nlp, docs, size)(TEXT)) == ALL
    assert toy.ents(update(toy.copy_of(nlp), docs, size)(TEXT)) == ALL


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_the_default_trains_as_the_setting_does(algorithm):
    trained = without_food(algorithm=algorithm)
    settings = {"trainer": {"algorithm": algorithm}}
    models = [toy.copy_of(trained, annotated_labels=x, **settings) for x in (None, ["FOOD"])]
    default, declared = (
        toy.readings(
            toy.pipe(update(x, toy.references(x.vocab, labels=["FOOD"]))).to_bytes(), [TEXT], 3
        )
        for x in models
    )
    assert default == declared


def test_an_old_label_that_the_data_shows_is_corrected_and_the_others_survive():
    nlp = without_food()
    docs = toy.references(nlp.vocab, labels=["FOOD", "PER"])
    docs = [doc for doc in docs if "Cy" not in doc.text]
    docs += [Doc(nlp.vocab, ["Cy", "flew", "to", "Rome", "."], ents=["O"] * 5)] * 10
    found = toy.ents(update(nlp, docs)("Cy flew to Rome ."))
    assert ("Cy", "PER") not in found and ("Rome", "LOC") in found


def test_examples_with_a_list_of_their_own_do_not_speak_for_the_others():
    nlp = without_food()
    old = toy.references(nlp.vocab, 4, labels=["PER", "LOC"])
    for doc in old:
        doc.user_data[ANNOTATED_LABELS] = ["PER", "LOC"]
    assert toy.ents(update(nlp, old + toy.references(nlp.vocab, labels=["FOOD"]))(TEXT)) == ALL


def test_a_few_corrections_are_learned():
    nlp = toy.copy_of(without_food())
    assert toy.ents(update(nlp, toy.references(nlp.vocab, labels=[]))(TEXT)) == []


def test_a_compact_model_spares_them_too():
    tagger = toy.pipe(without_food())
    tagger.compact()
    tagger.add_label("FOOD")
    tagger.compact()
    assert tagger.crf.spared == {"PER", "LOC"}


def test_an_untrained_model_has_nothing_to_spare():
    nlp = toy.blank()
    nlp.initialize(lambda: toy.examples_of(nlp))
    for label in ("DAY", "HOUR"):
        toy.pipe(nlp).add_label(label)
    assert not toy.pipe(nlp).crf.spared


NAMES = [f"{first}{last}" for first in ("Ka", "Lo", "Mi", "Nu", "Pe") for last in "bdfgklmn"]


def travels(nlp, *labels):
    """Each name flies to a town, and eats."""
    tags = [f"B-{x}" if x in labels else "O" for x in ("PER", "", "", "LOC", "", "FOOD")]
    words = ([name, "flew", "to", f"{name}ville", "for", f"{name.lower()}cake"] for name in NAMES)
    return [Doc(nlp.vocab, each, ents=tags) for each in words]


def labels_after(*kinds):
    """kinds: the labels that some new data marks, and its number of Docs"""
    nlp = toy.blank()
    nlp = toy.copy_of(toy.train(nlp, toy.examples_of(nlp, travels(nlp, "PER", "LOC"))))
    docs = [doc for labels, n in kinds for doc in travels(nlp, *labels)[:n]]
    random.Random(0).shuffle(docs)
    return [ent.label_ for ent in update(nlp, docs, 16)("Kab flew to Kabville for kabcake").ents]


@pytest.mark.parametrize("n_old", [1, 5, 40])
def test_old_data_may_be_mixed_with_the_new(n_old):
    assert labels_after((["FOOD"], 40), (["PER", "LOC"], n_old)) == ["PER", "LOC", "FOOD"]


def test_data_that_marks_one_old_label_alone_does_not_wipe_the_others():
    with pytest.warns(HucrfWarning, match="finds LOC, .* `annotated_labels`"):
        assert labels_after((["PER"], 40)) == ["PER", "LOC"]
