import pytest
import spacy
import toy
from spacy.tokens import Doc, Span

from spacy_hucrf import HucrfWarning
from spacy_hucrf.corpus.labelled.groups import write_spans
from spacy_hucrf.model.targets import SPANS
from spacy_hucrf.pipeline.gold import read_layers


@pytest.fixture(scope="module")
def nlp():
    return toy.with_layers(confidence=True)


def marked(vocab, text, *spans):
    doc = Doc(vocab, text.split())
    doc.spans["sc"] = [Span(doc, *span) for span in spans]
    return doc


def test_the_group_has_them_all_and_the_entities_are_the_outermost(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    nested, flat, blank = spacy.load(tmp_path).pipe([toy.NESTED_TEXT, toy.TEXT, " "])
    assert (toy.spans(nested), toy.ents(nested)) == (toy.SPANS, toy.SPANS[:2])
    assert (toy.spans(flat), toy.ents(flat), toy.spans(blank)) == (toy.ENTS, toy.ENTS, [])
    assert toy.spans(nlp(nested)) == toy.SPANS
    assert nlp.evaluate(toy.examples_of(nlp, toy.nested(nlp.vocab, seed=1)))["spans_sc_f"] == 1


def test_each_span_has_its_confidence(nlp):
    doc = nlp(toy.NESTED_TEXT)
    found = [span._.hucrf_tagger_confidence for span in doc.spans["sc"]]
    assert all(0.5 < p <= 1 for p in found)
    assert len(set(found)) == 3
    assert Span(doc, 3, 5, "ORG")._.hucrf_tagger_confidence is None


def test_calibration_counts_the_inner_layer(nlp):
    right, wrong = toy.nested(nlp.vocab, seed=1), toy.nested(nlp.vocab, seed=1)
    for doc in wrong:
        doc.spans["sc"] = spacy.util.filter_spans(doc.spans["sc"])
    tagger = toy.pipe(toy.copy_of(nlp, target="spans"))
    cool, warm = (tagger.calibrate(toy.examples_of(nlp, docs)) for docs in (right, wrong))
    assert warm > 2 * cool


def test_another_key(nlp):
    doc = toy.copy_of(nlp, target="spans", spans_key="mine")(toy.NESTED_TEXT)
    assert (toy.spans(doc, "mine"), [*doc.spans]) == (toy.SPANS, ["mine"])


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_spans_that_cross_share_their_words_or_lie_three_deep(algorithm):
    spans = [(0, 5, "A"), (0, 3, "B"), (1, 2, "C"), (4, 6, "D"), (7, 8, "A"), (7, 8, "B")]
    text = "a b c d e f g h"
    nlp = toy.with_layers(lambda x: [marked(x, text, *spans)] * 6, trainer={"algorithm": algorithm})
    doc = nlp(text)
    assert [(x.start, x.end, x.label_) for x in doc.spans["sc"]] == spans


def test_deeper_data_adds_a_layer(nlp):
    nlp = toy.copy_of(nlp, target="spans")
    deep = marked(nlp.vocab, "Rome United Fans", (0, 3, "ORG"), (0, 2, "ORG"), (0, 1, "LOC"))
    toy.update(nlp, toy.examples_of(nlp, [*[deep] * 4, *toy.nested(nlp.vocab, 16)]), 12)
    assert toy.spans(nlp(deep.text)) == toy.spans(deep)
    assert toy.spans(nlp(toy.NESTED_TEXT)) == toy.SPANS


def test_spans_past_the_deepest_layer_are_reported():
    deep = [(0, end, "A") for end in range(1, 11)]
    with pytest.warns(HucrfWarning, match="more than 8 deep: 2 in"):
        toy.with_layers(lambda vocab: [marked(vocab, "a b c d e f g h i j", *deep)])


def test_entities_without_a_group_say_nothing_of_what_is_within_them():
    def mostly_flat(vocab):
        flat = toy.nested(vocab, 200, seed=2)
        for doc in flat:
            doc.ents = spacy.util.filter_spans(doc.spans.pop("sc"))
        return [*toy.nested(vocab), *flat]

    assert toy.spans(toy.with_layers(mostly_flat)(toy.NESTED_TEXT)) == toy.SPANS


def test_unknown_tokens_stay_unknown_in_every_layer(nlp):
    doc = write_spans(Doc(nlp.vocab, list("abcde")), [(0, 3, "A"), (0, 1, "B")], {0, 2, 3})
    outer, inner = (gold.known.tolist() for gold in read_layers(doc, SPANS, 2))
    assert (outer, inner) == ([1, 1, 1, 0, 1], [1, 1, 0, 0, 1])


def test_what_is_found_on_unknown_tokens_is_not_scored(nlp):
    (doc,) = toy.nested(nlp.vocab, 1)
    SPANS.forget(doc, [len(doc) - 2])  # "United", and so the place within it too
    assert [label for _, label in toy.spans(doc)] == ["PER"]
    assert nlp.evaluate(toy.examples_of(nlp, [doc]))["spans_sc_f"] == 1


def test_an_existing_entity_is_kept_and_searched_within(nlp):
    doc = nlp.make_doc("zz New York United")
    doc.ents = [Span(doc, 1, 4, "ORG")]
    assert toy.spans(nlp(doc))[-2:] == toy.SPANS[1:]


def test_an_existing_entity_of_another_label_is_in_the_group(nlp):
    doc = nlp.make_doc(toy.TEXT)
    doc.ents = [Span(doc, 4, 6, "CITY")]
    assert toy.spans(nlp(doc)) == [("Bo Lind", "PER"), ("New York", "CITY")]
