"""Uses that would give a poor tagger in silence give a warning, an error or the right answer."""

import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_hucrf import HucrfError, HucrfWarning
from spacy_hucrf.model import hucrf
from spacy_hucrf.pipeline.gold import ANNOTATED_LABELS

pytestmark = pytest.mark.filterwarnings("error::spacy_hucrf.HucrfWarning")


def messages(caught):
    return [str(warning.message) for warning in caught if warning.category is HucrfWarning]


# Settings and weights


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
@pytest.mark.parametrize("power", [12, 40, 99.9])
def test_any_average_power_gives_a_sound_model(algorithm, power):
    nlp = toy.train(toy.blank(trainer={"average_power": power, "algorithm": algorithm}))
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS
    toy.pipe(nlp)._crf.steps = 10**7
    toy.update(nlp, toy.examples_of(nlp), 2)
    assert toy.ents(toy.copy_of(nlp)(toy.TEXT)) == toy.ENTS


def test_rescaling_leaves_the_average_as_it_was(monkeypatch):
    def average():
        model = toy.pipe(toy.train(toy.blank(trainer={"average_power": 3}), epochs=4))._crf
        return model.parameters.averaged().V.values

    expected = average()
    monkeypatch.setattr(hucrf, "_MAX_LOG_WEIGHT", 0.1)
    np.testing.assert_allclose(average(), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(16))
def test_extreme_settings_give_legal_sequences_or_an_error(seed):
    rng = np.random.default_rng(seed)
    numbers = ["rate_theta", "rate_V", "rate_chain", "init_theta", "init_V", "margin", "sparsity"]
    numbers += ["decorrelation", "average_power", "entity_bias"]
    trainer = {name: 99.9 for name in numbers if rng.random() < 0.4}
    trainer |= {x: 1 - 1e-12 for x in ("dropout", "word_dropout", "decay") if rng.random() < 0.2}
    trainer |= {"algorithm": ["likelihood", "perceptron"][seed % 2], "transitions": seed % 8 < 6}
    try:
        nlp = toy.train(toy.blank(trainer=trainer, confidence=True), epochs=4)
    except HucrfError as error:
        assert "diverged" in str(error)
        return
    nlp = toy.copy_of(nlp, confidence=True)
    for doc in nlp.pipe(doc.text for doc in toy.references(nlp.vocab, 8)):
        for before, token in zip([None, *doc], doc, strict=False):
            assert token.ent_iob_ != "I" or (before and before.ent_type == token.ent_type)
            assert 0 <= token._.hucrf_tagger_confidence <= 1


def test_weights_that_turn_nan_stop_training_and_tagging(trained):
    nlp = toy.copy_of(trained)
    toy.pipe(nlp)._crf.parameters.V.values[1, 0] = np.nan
    with pytest.raises(HucrfError, match="diverged.*Lower"):
        nlp.update(toy.examples_of(nlp))
    with pytest.raises(HucrfError, match="diverged"):
        nlp(toy.TEXT)


# The pipeline's vectors

CAT, RAN = np.eye(20, dtype="f")[-2:]


def with_vectors(nlp, **vectors):
    for word, vector in vectors.items():
        nlp.vocab.set_vector(word, vector)
    return nlp


@pytest.fixture
def by_vector():
    """Tags a word cat, ran or none by its vector alone."""
    nlp = toy.blank(
        target="tag", templates=["pipeline_vector[0]"], trainer={"dropout": 0, "transitions": False}
    )
    docs = [Doc(nlp.vocab, [word], tags=[word]) for word in ("cat", "ran", "none")]
    return toy.train(with_vectors(nlp, cat=CAT, ran=RAN, dog=CAT), toy.examples_of(nlp, docs * 9))


def tags(nlp, text="dog Yak"):
    found = [token.tag_ for token in nlp(text)]
    assert toy.pipe(nlp).tag_words([text.split()]) == [found]
    return found


def test_answers_follow_every_change_to_the_vectors(by_vector):
    vocab = by_vector.vocab
    assert tags(by_vector) == ["cat", "none"]
    vocab.set_vector("dog", RAN)
    assert tags(by_vector) == ["ran", "none"]
    vocab.set_vector("yak", CAT)
    assert tags(by_vector) == ["ran", "cat"]
    vocab.vectors.add("yak", row=vocab.vectors.find(key="ran"))
    assert tags(by_vector) == ["ran", "ran"]
    vocab.vectors.data = np.asfortranarray(vocab.vectors.data, np.float64)
    vocab.vectors.data[vocab.vectors.find(key="dog")] = CAT
    assert tags(by_vector) == ["cat", "ran"]


def test_unchanged_vectors_keep_the_cache(by_vector):
    featurizer = toy.pipe(by_vector)._crf.featurizer
    cache = featurizer._cache
    tags(by_vector), tags(by_vector)
    assert featurizer._cache is cache


@pytest.mark.filterwarnings("ignore:.*W113")
def test_a_sourced_tagger_reads_each_pipeline_s_own_vectors(by_vector):
    assert tags(by_vector) == ["cat", "none"]
    other = with_vectors(spacy.blank("en"), dog=RAN, Yak=CAT)
    other.add_pipe("hucrf_tagger", source=by_vector)
    assert [token.tag_ for token in other("dog Yak")] == ["ran", "cat"]
    assert tags(by_vector) == ["cat", "none"]
    for vector, tag in ((CAT, "cat"), (RAN, "ran")):
        table = np.tile(vector, (10, 1))
        other.vocab.vectors = Vectors(data=table, mode="floret", minn=2, maxn=3, hash_count=1)
        assert [token.tag_ for token in other("dog Yak")] == [tag, tag]
    other.vocab.vectors = Vectors()
    with pytest.raises(HucrfError, match="20-wide vectors"):
        other("dog Yak")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_in_the_vectors_is_an_error(by_vector, value):
    tags(by_vector)
    by_vector.vocab.set_vector("dog", np.full(20, value, "f"))
    with pytest.raises(HucrfError, match="NaN or infinity, in the vector for 'dog'"):
        by_vector("dog")
    with pytest.raises(HucrfError, match="NaN or infinity, in row 2"):
        toy.train(by_vector)


# A new label


@pytest.fixture(scope="module")
def without_food():
    nlp = toy.blank()
    return toy.train(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=("PER", "LOC"))))


def update_in_batches(nlp, docs, size):
    for batch in spacy.util.minibatch(toy.examples_of(nlp, docs), size):
        nlp.update(batch)
    return toy.pipe(nlp).labels


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("added_first", [False, True])
def test_data_with_only_a_new_label_warns_once(without_food, size, added_first):
    nlp = toy.copy_of(without_food)
    if added_first:
        toy.pipe(nlp).add_label("FOOD")
    with pytest.warns(HucrfWarning, match=r"LOC, PER.*`annotated_labels` = \['FOOD'\]") as caught:
        update_in_batches(nlp, toy.references(nlp.vocab, 80, labels=["FOOD"]), size)
    assert len(messages(caught)) == 1


def test_a_label_that_was_added_and_saved_is_still_new(without_food):
    nlp = toy.copy_of(without_food)
    toy.pipe(nlp).add_label("FOOD")
    with pytest.warns(HucrfWarning, match="annotated_labels"):
        update_in_batches(toy.copy_of(nlp), toy.references(nlp.vocab, labels=["FOOD"]), 40)


def test_a_few_examples_of_a_new_label_warn_when_they_come_round_again(without_food):
    nlp = toy.copy_of(without_food)
    update_in_batches(nlp, toy.references(nlp.vocab, labels=("PER", "LOC")), 40)
    with pytest.warns(HucrfWarning, match="annotated_labels"):
        update_in_batches(nlp, toy.references(nlp.vocab, 8, labels=["FOOD"]) * 5, 4)


@pytest.mark.parametrize("case", ["setting", "user data", "mixed", "new model"])
def test_sound_ways_to_add_a_label_do_not_warn(without_food, case):
    nlp = toy.copy_of(without_food, annotated_labels=["FOOD"] if case == "setting" else None)
    docs = toy.references(nlp.vocab, labels=["FOOD"])
    if case == "user data":
        for doc in docs:
            doc.user_data[ANNOTATED_LABELS] = ["FOOD"]
    elif case == "mixed":
        docs = toy.references(nlp.vocab)[2:]  # the first has only FOOD
    elif case == "new model":
        nlp.initialize(lambda: toy.examples_of(nlp)[:1])
    assert "FOOD" in update_in_batches(nlp, docs, 1)


# After another component


def after(factory, trained, **settings):
    nlp = spacy.blank("en")
    first = nlp.add_pipe(factory, "first")
    if factory == "entity_ruler":
        first.add_patterns([{"label": "GPE", "pattern": "York"}])
    else:
        examples = toy.examples_of(nlp)[:1]
        toy.train(nlp, examples, 15)
    nlp.add_pipe("hucrf_tagger", source=toy.copy_of(trained, **settings))
    return nlp, toy.references(nlp.vocab, 1)[0].text


@pytest.mark.parametrize("threads", [0, 1, 2])
def test_a_tagger_after_ner_warns_once(trained, threads):
    nlp, text = after("ner", trained, threads=threads or 1)
    with pytest.warns(HucrfWarning, match="after 'first'.*overwrite.*before=.*spans_key") as caught:
        list(nlp.pipe([text] * 3, batch_size=1) if threads else map(nlp, [text] * 3))
    assert len(messages(caught)) == 1


@pytest.mark.parametrize("settings", [{"overwrite": True}, {"spans_key": "ours"}])
def test_the_cures_silence_the_warning(trained, settings):
    nlp, text = after("ner", trained, **settings)
    assert nlp(text).ents


def test_a_ruler_s_entities_are_kept_without_a_warning(trained):
    nlp, _ = after("entity_ruler", trained)
    assert ("York", "GPE") in toy.ents(nlp(toy.TEXT))


# Gold that can never be predicted


def lost(nlp, kind):
    words, ents, starts = ["at", "Elm", "St", "Oslo"], ["O", "B-LOC", "I-LOC", "I-LOC"], None
    if kind == "blank line":
        words[2] = "\n\n"
    elif kind == "white space":
        words[3] = "\u200b"
    elif kind == "sentence start":
        starts = [True, False, False, True]
    reference = Doc(nlp.vocab, words, ents=ents)
    if kind == "overlap":
        reference.spans["key"] = [Span(reference, 1, 3, "LOC"), Span(reference, 2, 4, "LOC")]
    if kind == "tokenizer":
        words = ["at Elm", "St", "Oslo"]
    return Example(Doc(nlp.vocab, words, sent_starts=starts), reference)


@pytest.mark.parametrize(
    "kind, count",
    [
        ("blank line", 3),
        ("white space", 3),
        ("sentence start", 3),
        ("tokenizer", 3),
        ("overlap", 6),
    ],
)
def test_lost_gold_is_counted_once(trained, kind, count):
    nlp = toy.blank(spans_key="key")
    examples = toy.examples_of(nlp) + [lost(nlp, kind) for _ in range(3)]
    with pytest.warns(HucrfWarning, match=f"{kind}.*: {count} in the training data") as caught:
        toy.train(nlp, examples, 2)
        nlp.update([lost(nlp, kind)])
    assert len(messages(caught)) == 1
    with pytest.warns(HucrfWarning, match=f"{kind}.*: {count} in this batch"):
        toy.copy_of(trained, spans_key="key").update(examples)


def test_white_space_within_and_beside_an_entity_is_no_loss():
    nlp = toy.blank()
    text = "at Elm St\nOslo \n\n now"
    example = Example.from_dict(nlp.make_doc(text), {"entities": [(3, 14, "LOC")]})
    assert toy.ents(toy.train(nlp, [example] * 5)(text)) == [("Elm St\nOslo", "LOC")]


def test_tags_on_white_space_are_counted():
    nlp = toy.blank(target="tag")
    doc = Doc(nlp.vocab, ["a", "\n", "b", "\u200b"], tags=["x", "_SP", "y", "z"])
    with pytest.warns(HucrfWarning, match="tags on white space.*: 1 in"):
        nlp.initialize(lambda: [Example(doc, doc)])


# Lexicons


def test_each_lexicon_s_matches_are_reported(tmp_path, capsys):
    files = {"places": "New York\nYork\nRome\n", "pets": "Rex 12\nTom 3\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    lexicons = {name: str(tmp_path / name) for name in files}
    nlp = toy.blank({"lexicons": lexicons}, templates=[f"lexicon:{name}[0]" for name in files])
    docs = toy.references(nlp.vocab)
    with pytest.warns(HucrfWarning, match="'pets' matches nothing.*pets has one entry") as caught:
        nlp.initialize(lambda: toy.examples_of(nlp, docs))
    n = sum(span.text in ("New York", "Rome") for doc in docs for span in doc.ents)
    assert f"'places': {n} matches in {sum(map(len, docs))} words" in capsys.readouterr().out
    assert len(messages(caught)) == 1
