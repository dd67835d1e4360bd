"""The largest label sets that the manual allows can be trained, saved and used."""

import random

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hucrf.model.scheme import MAX_ENTITY_LABELS, MAX_TAGS


def name(number):
    return "".join(chr(97 + int(digit)) for digit in f"{number:04}")


def sentence(vocab, target, numbers):
    if target == "tag":
        return Doc(vocab, list(map(name, numbers)), tags=[f"T{n}" for n in numbers])
    words = [word for n in numbers for word in ("to", name(n).title(), name(n).upper())]
    return Doc(vocab, words, ents=[tag for n in numbers for tag in ("O", f"B-L{n}", f"I-L{n}")])


@pytest.mark.parametrize("target, size", [("tag", MAX_TAGS), ("ents", MAX_ENTITY_LABELS)])
def test_the_limit(target, size, tmp_path):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("hucrf_tagger", config={"target": target, "confidence": True})

    def examples():
        numbers = random.sample(range(size), size)
        docs = [sentence(nlp.vocab, target, numbers[i : i + 5]) for i in range(0, size, 5)]
        return [Example(nlp.make_doc(doc.text), doc) for doc in docs]

    nlp.initialize(examples)
    for _ in range(25):
        nlp.update(examples())
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert nlp.evaluate(examples())["tag_acc" if target == "tag" else "ents_f"] > 0.9
    # On unknown words the probability is spread wide, and a beam would lose most of it.
    doc, tagger = nlp("zz yy xx"), nlp.get_pipe("hucrf_tagger")
    prediction = tagger.predict([nlp.make_doc(doc.text)]).prediction
    labels = prediction.predictor.scheme.label_of
    exact = prediction.marginals().sum(axis=1, where=labels == labels[prediction.path, None])
    assert [token._.hucrf_tagger_confidence for token in doc] == pytest.approx(exact, abs=0.01)
