from concurrent.futures import ThreadPoolExecutor

import toy
from numpy.testing import assert_array_equal

from spacy_hucrf.model.features.featurizer import Tokens


def emissions(predictor, sentences):
    return predictor.predict(predictor.batch(Tokens.of_words(sentences, None))).emissions()


def test_a_predictor_keeps_its_answers_while_a_successor_trains():
    nlp = toy.train(toy.blank(), epochs=1)
    tagger, examples = toy.pipe(nlp), toy.examples_of(nlp)
    sentences = [[token.text for token in example.predicted] for example in examples]
    held = tagger.crf.predictor
    before = emissions(held, sentences)

    def train_on():
        for step in range(20):
            tagger.add_label(f"NEW{step // 10}")
            nlp.update(examples)
            emissions(tagger.crf.predictor, sentences)

    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train_on)
        while not training.done():
            assert_array_equal(emissions(held, sentences), before)
        training.result()
    assert_array_equal(emissions(held, sentences), before)
    K = held.scheme.K
    assert (emissions(tagger.crf.predictor, sentences)[:, :K] != before[:, :K]).any()


def test_holding_a_predictor_does_not_change_what_is_learned():
    saved, held = [], []
    for holds in (False, True):
        nlp = toy.train(toy.blank(), epochs=1)
        for _ in range(3):
            held += [toy.pipe(nlp).crf.predictor] * holds
            nlp.update(toy.examples_of(nlp))
        saved.append(toy.pipe(nlp).to_bytes())
    assert saved[0] == saved[1]


def test_theta_is_copied_only_for_a_predictor_that_is_held():
    nlp = toy.train(toy.blank(), epochs=2)
    nlp("Ann left")
    theta = toy.pipe(nlp).crf.parameters.theta
    nlp.update(toy.examples_of(nlp)[:1])
    assert toy.pipe(nlp).crf.parameters.theta is theta
