"""Learning from annotation that is partial, misaligned, negative or for a new label."""

import pytest
import toy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

from spacy_hucrf import HucrfError
from spacy_hucrf.model.targets import TARGETS
from spacy_hucrf.pipeline import learning
from spacy_hucrf.pipeline.gold import read_gold
from spacy_hucrf.pipeline.reader import create_reader


def taught(example, target="ents", spans_key=None):
    target = TARGETS[target].under(spans_key) if spans_key else TARGETS[target]
    (gold,), strings = read_gold([example], target, 1), example.reference.vocab.strings
    marks = zip(gold.labels.tolist(), gold.begins & (target == "ents"), gold.known, strict=True)
    return " ".join(
        "?" if not known else "^" * int(begins) + strings[label] if label else "O"
        for label, begins, known in marks
    )


@pytest.mark.parametrize(
    "predicted, expected",
    [
        ("to|New|York|Rome|now", "O ^A A ^A O"),
        ("to|NewYork|Ro|me|now", "O ^A ^A A O"),
        ("toNew|York|Rome|now", "? ? ^A O"),
        ("to|New|YorkRome|now", "O ? ? O"),
        ("to|New|York|Ro|menow", "O ^A A ? ?"),
        ("to|New|\n|York|Rome|now", "O ^A A A ^A O"),
    ],
)
def test_tokens_that_cut_across_entities_are_unknown(trained, predicted, expected):
    words, ents = ["to", "New", "York", "Rome", "now"], ["O", "B-A", "I-A", "B-A", "O"]
    example = Example(
        Doc(trained.vocab, predicted.split("|")), Doc(trained.vocab, words, ents=ents)
    )
    assert taught(example) == expected


def test_missing_and_merged_tags_are_unknown(trained):
    reference = Doc(trained.vocab, ["do", "n't", "go", "there"], tags=["V", "R", "V", ""])
    example = Example(Doc(trained.vocab, ["don't", "g", "o", "there"]), reference)
    assert taught(example, "tag") == "? V V ?"


def test_overlapping_spans_are_unknown(trained):
    doc = Doc(trained.vocab, list("abcde"))
    doc.spans["key"] = [Span(doc, 0, 2, "A"), Span(doc, 1, 3, "B"), Span(doc, 4, 5, "A")]
    assert taught(Example(doc.copy(), doc), spans_key="key") == "? ? ? O ^A"


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_unknown_tokens_are_not_taught_as_outside(algorithm):
    def found(default):
        nlp = toy.blank(trainer={"algorithm": algorithm})
        docs = toy.references(nlp.vocab, 200)
        for doc in docs[40:]:
            doc.set_ents([span for span in doc.ents if span.label_ == "PER"], default=default)
        return toy.ents(toy.train(nlp, toy.examples_of(nlp, docs))(toy.TEXT))

    assert found("missing") == toy.ENTS
    assert found("outside") == toy.ENTS[:1]


def test_examples_with_nothing_to_learn_cost_nothing(trained):
    nlp = toy.copy_of(trained)
    docs = [nlp.make_doc(text) for text in ("", " \n", toy.TEXT)]
    for batch in ([], docs[:1], docs[:2], docs):
        assert toy.pipe(nlp).update(toy.examples_of(nlp, batch)) == {"hucrf_tagger": 0}


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_a_negative_span_is_unlearned(algorithm):
    nlp = toy.train(toy.blank(incorrect_spans_key="wrong", trainer={"algorithm": algorithm}))
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS
    nlp = toy.copy_of(nlp, incorrect_spans_key="wrong")
    doc = nlp.make_doc(toy.TEXT)
    doc.spans["wrong"] = [Span(doc, 4, 6, "LOC"), Span(doc, 2, 3, "UNSEEN")]
    toy.update(nlp, toy.examples_of(nlp, [nlp.make_doc("  Cy"), doc] * 10))
    found = toy.ents(nlp(toy.TEXT))
    assert toy.ENTS[0] in found and toy.ENTS[1] not in found


@pytest.mark.parametrize(
    "annotated, kept", [(["LOC"], True), (None, True), (["LOC", "PER", "FOOD"], False)]
)
def test_a_label_is_added_from_data_that_marks_only_that_label(annotated, kept):
    nlp = toy.blank()
    toy.train(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=["PER", "FOOD"])))
    nlp = toy.copy_of(nlp, annotated_labels=annotated)
    assert toy.pipe(nlp).add_label("LOC") == 1
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS[:1]
    toy.update(nlp, toy.examples_of(nlp, toy.references(nlp.vocab, labels=["LOC"])), 15)
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS[not kept :]


def test_an_update_adds_the_labels_it_meets():
    nlp = toy.train(toy.blank({"labels": ["PER"]}))
    assert toy.pipe(nlp).labels == ("PER", "FOOD", "LOC")
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS


@pytest.mark.parametrize("setting, recase", [("lowercase", str.lower), ("uppercase", str.upper)])
def test_recased_text_is_learned_only_with_augmentation(setting, recase):
    expected = [(recase(text), label) for text, label in toy.ENTS]
    for share in (0, 0.4):
        trainer = {"lowercase": 0, "uppercase": 0, setting: share}
        nlp = toy.train(toy.blank(templates=["word[0]"], trainer=trainer), epochs=20)
        assert (toy.ents(nlp(recase(toy.TEXT))) == expected) == bool(share)
        assert toy.ents(nlp(toy.TEXT)) == toy.ENTS


def test_a_long_sentence_is_cut_between_entities(monkeypatch):
    monkeypatch.setattr(learning, "MAX_SEQUENCE", 7)
    nlp = toy.blank()
    doc = Doc.from_docs(toy.references(nlp.vocab), attrs=["ENT_IOB", "ENT_TYPE"])
    assert toy.ents(toy.train(nlp, toy.examples_of(nlp, [doc]))(doc.text)) == toy.ents(doc)


def test_the_reader_gives_gold_tokens_and_sentences_and_no_answers(trained, tmp_path):
    words, starts = ["don't", "go", "Ann"], [True, False, True]
    doc = Doc(trained.vocab, words, sent_starts=starts, ents=["O", "O", "B-PER"])
    DocBin(docs=[doc]).to_disk(tmp_path / "data.spacy")
    (example,) = create_reader(tmp_path / "data.spacy")(trained)
    assert [sentence.text for sentence in example.predicted.sents] == ["don't go", "Ann"]
    assert (len(example.predicted), example.predicted.ents) == (3, ())
    assert toy.ents(example.reference) == [("Ann", "PER")]
    assert len(next(create_reader(tmp_path, retokenize=1)(trained)).predicted) == 4
    with pytest.raises(HucrfError, match="no corpus at .*absent"):
        next(create_reader(tmp_path / "absent")(trained))


@pytest.mark.filterwarnings("ignore:.*W090")
def test_the_reader_refuses_an_unconverted_file_and_a_percentage(trained, tmp_path):
    (tmp_path / "dev.conll").write_text("Ann B-PER\n")
    for path in (tmp_path / "dev.conll", tmp_path):
        with pytest.raises(HucrfError, match="no corpus at .*hucrf convert"):
            next(create_reader(path)(trained))
    with pytest.raises(HucrfError, match="from 0 to 1, not 15"):
        create_reader(tmp_path, retokenize=15)
