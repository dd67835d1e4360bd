"""Inner layers and intents, against enumeration and finite differences."""

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from spacy_hucrf.kernels._parameters import HEAD_PARTS

OUTER, INNER, INTENT = [1, 5, 6], [0, 4, 0], 2  # an L0 of three words, with an L1 in its middle
ALGORITHMS = pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])


def tiny(**settings):
    return naive.random_model(2, True, 19, heads=(2, ["a", "b", "c"]), **settings)


def weights_of(model):
    heads = enumerate(model.parameters.heads)
    own = {(i, x): getattr(head, x).values.astype(float) for i, head in heads for x in HEAD_PARTS}
    return {x: y for x, y in naive.weights_of(model).items() if x not in HEAD_PARTS} | own


def scores_of(model, a, weights, head):
    """(tokens, K)"""
    inputs = a[:, None] + weights[head, "V"][:, : model.hidden]
    units = np.maximum(inputs, 0) if model.settings.perceptron else np.logaddexp(0, inputs)
    return units.sum(-1) + weights[head, "label_bias"][0, : inputs.shape[1]]


def paths_of(model, a, weights, head, given):
    """Every legal path of a layer, and its score."""
    own = {name: weights[head, name] for name in HEAD_PARTS}
    paths, scores = naive.chain_scores(model, len(a), own)
    emissions = scores_of(model, a, weights, head) + own["given"][given, : model.scheme.K]
    return paths, scores + emissions[range(len(a)), paths].sum(1)


def intents_of(model, a, weights, slots):
    """Before the slots are given, and after."""
    alone = scores_of(model, a.sum(0, keepdims=True) / np.sqrt(len(a)), weights, 2)[0]
    return alone, alone + weights[2, "given"][[x for x in slots if x], :3].sum(0)


def loss_of(model, batch, weights):
    a, margin = naive.activations(model, batch, weights), model.settings.margin
    total = np.max if model.settings.perceptron else logsumexp
    stages = intents_of(model, a, weights, OUTER)
    loss = sum(total(x + margin * (np.arange(3) != INTENT)) - x[INTENT] for x in stages)
    for head, (gold, given) in enumerate([(OUTER, [stages[0].argmax()] * 3), (INNER, OUTER)]):
        paths, scores = paths_of(model, a, weights, head, given)
        loss += total(scores + margin * (paths != gold).sum(1)) - scores[(paths == gold).all(1)][0]
    return loss


def train(model, batch, *golds):
    given = [
        (np.array([gold], np.int32), scheme.masks)
        for gold, (scheme, _) in zip(golds, model.schemes, strict=True)
    ]
    return model.train(batch, naive.everything(batch), batch.bounds, given, **naive.PLAIN_STEPS)


@ALGORITHMS
def test_gradients(instruction_set, algorithm):
    model, batch = tiny(algorithm=algorithm, margin=8)
    before, rng = weights_of(model), np.random.default_rng(0)

    loss = train(model, batch, OUTER, INNER, [INTENT] * 3)

    assert loss == pytest.approx(loss_of(model, batch, before), abs=1e-3)
    after = weights_of(model)
    for name, values in before.items():
        step = rng.normal(0, 1e-6, values.shape)
        up, down = (loss_of(model, batch, before | {name: values + x}) for x in (step, -step))
        slope = ((values - after[name]) * step).sum() * 1e6
        assert slope == pytest.approx((up - down) / 2e-6, abs=3e-3), name
    for name in [(head, part) for head in range(3) for part in ("V", "given")]:
        assert np.abs(after[name] - before[name]).max() > 1e-3


def test_a_head_without_gold_stays_as_it_is():
    model, batch = tiny()
    before = weights_of(model)
    train(model, batch, OUTER, [-1] * 3, [-1] * 3)
    after = weights_of(model)
    moved = {
        name[0] for name in before if type(name) is tuple and (before[name] != after[name]).any()
    }
    assert moved == {0}


@ALGORITHMS
def test_decoding_finds_each_heads_best_given_the_one_before(instruction_set, algorithm):
    model, batch = tiny(algorithm=algorithm)
    model.parameters.chains[0].label_bias.values[0, OUTER] += 20
    model.parameters.chains[1].label_bias.values[0, [0, 4]] += 20
    model.parameters.chains[1].given.values[5, 4] += 20
    weights, a = weights_of(model), np.zeros((3, model.width), np.float32)
    model.predictor.scorer.emissions(batch, None, a)
    a = a[:, : model.hidden]

    found = model.predictor.predict(batch)

    alone, final = intents_of(model, a, weights, OUTER)
    assert_allclose(found.intents[0, :3], final, atol=1e-3)
    assert len(found.layers) == 2
    for head, given in enumerate([[alone.argmax()] * 3, OUTER]):
        paths, scores = paths_of(model, a, weights, head, given)
        layer, shares = found.layers[head], np.exp(scores - logsumexp(scores))
        assert layer.path.tolist() == paths[scores.argmax()].tolist()
        expected = [np.bincount(column, shares, model.scheme.K) for column in paths.T]
        assert_allclose(layer.marginals(1.0), expected, atol=1e-4)


def test_a_texts_intent_is_the_mean_of_its_sentences_and_owes_nothing_to_its_batch():
    model, _ = tiny()

    def scores(*texts):
        batch = naive.batch_of(model.featurizer, texts, model.width)
        hidden = np.empty((batch.n_tokens, model.width), np.float32)
        return model.predictor.emissions(batch, None, hidden)[1][:, :3]

    (first,), (second,) = scores(["Ann", "met"]), scores(["Bo"])
    together = scores([], ["Ann", "met", "^Bo"], [" "], ["Bo"])
    assert_allclose(together, [[0] * 3, (2 * first + second) / 3, [0] * 3, second], atol=1e-4)
