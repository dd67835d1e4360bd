"""Confidence, n-best readings and explanations."""

import subprocess
import sys
from collections import defaultdict

import naive
import numpy as np
import pytest
import spacy
import toy
from scipy.special import softmax
from spacy.tokens import Doc, DocBin, Span

from spacy_hucrf.base import storage
from spacy_hucrf.model.files import dump_model
from spacy_hucrf.model.predictor import Temperatures

WORDS = ["Ann", "met", "Bo", "met"]


def enumerated(algorithm, temperature=1.0):
    """A pipeline with random weights, and the probability of each reading of WORDS."""
    model, batch = naive.random_model(2, True, 2, words=WORDS, algorithm=algorithm)
    model.temperatures = Temperatures(temperature)
    model.parameters.chains[0].label_bias.values[0, [1, 5, 6]] += (
        3  # so that long entities are likely
    )
    paths, scores = naive.enumerate_paths(model, batch)
    iob = [name.replace("U-", "B-").replace("L-", "I-") for name in model.scheme.names]
    readings = [tuple(iob[state] for state in path) for path in paths]
    nlp = toy.blank(confidence=True)
    meta, arrays = dump_model(model)
    toy.pipe(nlp).from_bytes(storage.dumps("model", meta | {"target": "ents"}, arrays))
    return nlp, dict(zip(readings, softmax(scores / temperature), strict=True))


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
@pytest.mark.parametrize("temperature", [1.0, 2.5])
def test_confidence_agrees_with_enumeration(algorithm, temperature):
    nlp, readings = enumerated(algorithm, temperature)
    totals = defaultdict(float)
    for labels, p in readings.items():
        other = Doc(nlp.vocab, WORDS, ents=list(labels))
        for token in other:
            totals[token.i, token.ent_type_] += p
        for span in other.ents:
            totals[span.start, span.end, span.label_] += p

    doc = list(nlp.pipe(["Bo  Bo", "", " ".join(WORDS)]))[-1]

    assert max(map(len, doc.ents)) > 1
    for token in doc:
        expected = totals[token.i, token.ent_type_]
        assert token._.hucrf_tagger_confidence == pytest.approx(expected, abs=1e-5)
    for span in doc.ents:
        expected = totals[span.start, span.end, span.label_]
        assert span._.hucrf_tagger_confidence == pytest.approx(expected, abs=1e-5)
    assert doc[:]._.hucrf_tagger_confidence is None


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_nbest_lists_every_reading_in_order(algorithm):
    nlp, readings = enumerated(algorithm, 1.5)
    found = toy.pipe(nlp).nbest(Doc(nlp.vocab, WORDS), 1000)
    assert [p for _, p in found] == pytest.approx(sorted(readings.values())[::-1], rel=1e-3)
    assert {tuple(labels): p for labels, p in found} == pytest.approx(readings, rel=1e-3)
    assert toy.pipe(nlp).nbest(Doc(nlp.vocab, WORDS), 3) == found[:3]


def test_nbest_spans_sentences_and_obeys_existing_labels():
    nlp, readings = enumerated("likelihood")
    starts = [True, False, False, False]
    doc = Doc(nlp.vocab, WORDS * 2, sent_starts=starts * 2, ents=["B-L1"] + [None] * 7)
    first = np.array([p for ls, p in readings.items() if ls[0] == "B-L1" and ls[1] != "I-L1"])
    joint = np.outer(first / first.sum(), list(readings.values()))
    found = toy.pipe(nlp).nbest(doc, 60)
    assert [p for _, p in found] == pytest.approx(np.sort(joint, None)[::-1][:60], rel=1e-3)
    assert len({tuple(labels) for labels, _ in found}) == 60


def test_confidence_is_off_unless_asked_for(trained):
    assert trained(toy.TEXT).user_data == {}


def test_confidence_follows_a_tagger_sourced_under_another_name(trained):
    source, nlp = toy.copy_of(trained, confidence=True), spacy.blank("en")
    expected = source(toy.TEXT).ents[0]._.hucrf_tagger_confidence
    nlp.add_pipe("hucrf_tagger", name="renamed", source=source)
    assert nlp(toy.TEXT).ents[0]._.renamed_confidence == expected > 0.9


def test_calibration_matches_confidence_to_accuracy_and_is_saved(trained):
    nlp = toy.copy_of(trained, confidence=True)
    docs = toy.references(nlp.vocab, 160, seed=1)
    for doc in docs[::5]:
        doc.ents = []

    def mean_confidence(nlp):
        spans = [span for doc in nlp.pipe(doc.text for doc in docs) for span in doc.ents]
        return np.mean([span._.hucrf_tagger_confidence for span in spans])

    assert mean_confidence(nlp) > 0.95
    assert toy.pipe(nlp).calibrate(toy.examples_of(nlp, [nlp.make_doc(""), *docs])) > 1
    assert mean_confidence(toy.copy_of(nlp, confidence=True)) == pytest.approx(0.8, abs=0.06)


def test_explain_names_the_deciding_feature():
    nlp = toy.blank(target="tag", templates=["lower[-1,1]", "shape[-1]&shape[0]"])
    docs = [Doc(nlp.vocab, [w, "run"], tags=["x", t]) for w, t in (("to", "verb"), ("a", "noun"))]
    toy.train(nlp, toy.examples_of(nlp, docs * 10))
    _, run = toy.pipe(nlp).explain(nlp.make_doc("to  run"), top=1)
    assert run[:4] == (2, "run", "verb", "noun")
    ((template, words, effect),) = run.reasons
    assert (template, words) == ("lower[-1]", "to") and effect > 1


def test_a_tagged_doc_is_explained_like_a_fresh_one(trained):
    explain = toy.pipe(trained).explain
    assert explain(trained(toy.TEXT)) == explain(trained.make_doc(toy.TEXT))


def test_a_token_without_features_has_no_reasons():
    nlp = toy.train(toy.blank(templates=["lower[1..2]"]), epochs=1)
    assert [len(word.reasons) for word in toy.pipe(nlp).explain(nlp.make_doc("to Rome"))] == [1, 0]


@pytest.mark.parametrize("text", ["", " "])
def test_texts_without_words(trained, text):
    doc = trained.make_doc(text)
    assert toy.pipe(trained).explain(doc) == []
    assert toy.pipe(trained).nbest(doc) == [(["O"] * len(doc), 1)]


def test_entity_bias_lowers_each_o_and_can_be_set_on_loading():
    nlp, readings = enumerated("likelihood")
    saved, nlp = toy.pipe(nlp).to_bytes(), toy.blank(confidence=True, trainer={"entity_bias": 1.5})
    doc = toy.pipe(nlp).from_bytes(saved)(Doc(nlp.vocab, WORDS))
    weights = {labels: p * np.exp(-1.5 * labels.count("O")) for labels, p in readings.items()}
    for token in doc:
        same = sum(w for labels, w in weights.items() if labels[token.i][2:] == token.ent_type_)
        expected = same / sum(weights.values())
        assert token._.hucrf_tagger_confidence == pytest.approx(expected, abs=1e-4)


def all_confidences(doc):
    return {part._.hucrf_tagger_confidence for part in (*doc, *doc.ents)}


@pytest.mark.parametrize("merge, split", [(True, False), (False, True), (True, True)])
def test_confidences_outlast_retokenising(trained, merge, split):
    doc = toy.copy_of(trained, confidence=True)(toy.TEXT)
    tokens, spans = ([x._.hucrf_tagger_confidence for x in xs] for xs in (doc, doc.ents))
    with doc.retokenize() as retokenizer:
        if merge:
            retokenizer.merge(doc[:2])
        if split:
            retokenizer.split(doc[2], ["fl", "ew"], [(doc[2], 0)] * 2)
    name = [min(tokens[:2])] if merge else tokens[:2]
    assert [x._.hucrf_tagger_confidence for x in doc] == name + tokens[2:3] * split + tokens[2:]
    assert [x._.hucrf_tagger_confidence for x in doc.ents] == spans


@pytest.mark.parametrize("with_words", [False, True])
def test_confidences_stored_by_tokens_alone_are_still_read(trained, with_words):
    doc = toy.copy_of(trained, confidence=True)(toy.TEXT)
    expected, stored = all_confidences(doc), doc.user_data["hucrf_tagger_confidence"]
    del stored["token_starts"], stored["token_ends"]
    stored |= {"words": doc.to_array("ORTH")} if with_words else {}
    assert all_confidences(doc[2:].as_doc(copy_user_data=True)) == {None}
    assert all_confidences(doc) == expected


@pytest.mark.filterwarnings("ignore:.*W10[12]")
def test_confidences_are_none_in_docs_made_from_others_and_for_other_spans(trained):
    doc = toy.copy_of(trained, confidence=True)(toy.TEXT)
    made = [doc[:].as_doc(), *(x.as_doc(copy_user_data=True) for x in (doc[2:], doc[:2]))]
    made += [Doc.from_docs([doc]), Doc.from_docs([doc, doc])]
    assert [all_confidences(other) for other in made] == [{None}] * 5
    others = [Span(doc, 0, 2, "LOC"), Span(doc, 0, 1, "PER"), Span(doc, 6, 7, "PER"), doc[7:7]]
    assert {span._.hucrf_tagger_confidence for span in others} == {None}
    assert all_confidences(doc.copy()) == all_confidences(doc) != {None}


def test_tagging_again_without_confidence_drops_the_old_ones(trained):
    doc = toy.copy_of(trained, confidence=True)(toy.TEXT)
    assert all_confidences(toy.copy_of(trained, overwrite=True)(doc)) == {None}


def test_calibration_changes_no_prediction(trained):
    nlp = toy.copy_of(trained, confidence=True)
    texts = [doc.text.swapcase() for doc in toy.references(nlp.vocab)]
    before = list(map(toy.ents, nlp.pipe(texts)))
    assert toy.pipe(nlp).calibrate(toy.examples_of(nlp)) != 1
    assert list(map(toy.ents, nlp.pipe(texts))) == before


def test_a_docbin_keeps_confidences_for_a_process_without_the_model(trained, tmp_path):
    doc = toy.copy_of(trained, confidence=True)(toy.TEXT)
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    script = """
import sys, spacy, spacy_hucrf
spacy_hucrf.register_confidence()
(doc,) = spacy.tokens.DocBin().from_disk(sys.argv[1]).get_docs(spacy.Vocab())
print(doc[0]._.hucrf_tagger_confidence, doc.ents[1]._.hucrf_tagger_confidence)
"""
    found = subprocess.check_output([sys.executable, "-c", script, tmp_path / "docs.spacy"])
    expected = [part._.hucrf_tagger_confidence for part in (doc[0], doc.ents[1])]
    assert list(map(float, found.split())) == expected
