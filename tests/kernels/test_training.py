"""One update against finite differences of an enumerated loss; averaging; the RBM."""

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hucrf.kernels._rows import Block
from spacy_hucrf.pipeline.gold import Gold, GoldMasks
from spacy_hucrf.study._rbm import contrastive_divergence

TEMPLATES = [*naive.TEMPLATES, "pipeline_vector[-1,0]"]
GOLD = np.array([[2, 0, 4]], np.int32)  # U-L0 O U-L1


def tiny(**settings):
    return naive.random_model(2, True, 19, templates=TEMPLATES, n_extra=2, **settings)


def check_update(model, batch, gold, masks, is_right, allowed=None):
    """With plain steps at rate 1, each block must move by minus its gradient."""
    rng = np.random.default_rng(0)
    extra = rng.normal(size=(3, 2)).astype("f")
    d_extra = np.zeros_like(extra)
    before = naive.weights_of(model) | {"extra": extra.astype(float)}
    tokens = naive.everything(batch)

    loss = model.train(
        batch, tokens, batch.bounds, [(gold, masks)], extra, d_extra, **naive.PLAIN_STEPS
    )

    def objective(weights):
        return naive.loss(model, batch, weights, is_right, allowed)

    assert loss == pytest.approx(objective(before), abs=1e-3)
    after = naive.weights_of(model) | {"extra": before["extra"] - d_extra}
    for name in [*before] * 2:
        step = rng.normal(0, 1e-6, before[name].shape)
        rise = objective(before | {name: before[name] + step})
        rise -= objective(before | {name: before[name] - step})
        gradient = before[name] - after[name]
        assert (gradient * step).sum() * 1e6 == pytest.approx(rise / 2e-6, abs=2e-3), name
    for name in ("theta", "bias", "mixing", "projections", "encoder_projection", "V", "extra"):
        assert np.abs(after[name] - before[name]).max() > 1e-3


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"margin": 2},
        {"sparsity": 0.5},
        {"decorrelation": 5},
        {"transitions": False},
        {"algorithm": "perceptron", "margin": 10},
        {"algorithm": "perceptron", "margin": 10, "transitions": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("gold", [[2, 0, 4], [1, 9, 9]], ids=["whole", "partial"])
def test_gradients(instruction_set, settings, gold):
    model, batch = tiny(**settings)
    masks = model.scheme.masks
    allowed = masks[gold] == 0

    def is_right(paths):
        return allowed[range(3), paths].all(1)

    check_update(model, batch, np.array([gold], np.int32), masks, is_right, allowed)


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
@pytest.mark.parametrize(
    "wrong",
    [{(0, 3, 0): [1, 5, 6]}, {(0, 2, 1): [3, 8], (1, 3, 0): [1, 6], (2, 3, 0): [2]}],
    ids=["one", "overlapping"],
)
def test_negative_spans_rule_out_exactly_their_paths(algorithm, wrong):
    model, batch = tiny(algorithm=algorithm)
    (first, _, _), states = next(iter(wrong.items()))
    model.parameters.chains[0].label_bias.values[0, states] += (
        4  # so that the model makes that mistake
    )
    model.parameters.chains[0].start.values[0, states[0]] += 6
    model.parameters.chains[0].transitions.values[states[:-1], states[1:]] += 6
    nothing = np.zeros(3, bool)
    unknown = Gold(None, nothing, np.zeros(3, np.uint64), nothing, nothing)
    label_ids, documents = np.array([7, 8], np.uint64), np.zeros(batch.n_tokens, int)
    masks = GoldMasks(unknown, batch.bounds, model.scheme, label_ids, [None], documents)
    masks.exclude(wrong, np.random.default_rng(0))

    def is_right(paths):
        return ~np.any([(paths[:, a:b] == s).all(1) for (a, b, _), s in wrong.items()], axis=0)

    check_update(model, batch, masks.rows, masks.masks, is_right)


def test_the_perceptron_adds_gold_statistics_and_subtracts_viterbi_ones():
    model, batch = naive.random_model(2, True, 3, algorithm="perceptron")
    before = naive.weights_of(model)
    paths, scores = naive.enumerate_paths(model, batch)
    a, expected = naive.activations(model, batch, before), before["V"][:, :3].copy()
    for path, sign in ((GOLD[0], 1), (paths[scores.argmax()], -1)):
        np.add.at(expected, path, sign * (a + before["V"][path, :3] > 0))

    assert (
        model.train(batch, naive.everything(batch), batch.bounds, [(GOLD, model.scheme.masks)]) > 0
    )

    assert_allclose(model.parameters.chains[0].V.values[:, :3], expected, atol=1e-6)


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_gold_that_no_path_fits_teaches_nothing(algorithm):
    model, batch = naive.random_model(2, True, 3, algorithm=algorithm)
    before, gold = naive.weights_of(model), np.array([[5, 0, 0]], np.int32)
    assert (
        model.train(batch, naive.everything(batch), batch.bounds, [(gold, model.scheme.masks)]) == 0
    )
    np.testing.assert_equal(naive.weights_of(model), before)


@pytest.mark.parametrize("power", [0, 1])
@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
def test_lazy_averages_equal_naive_ones(algorithm, power):
    model, batch = naive.random_model(
        2, True, 5, algorithm=algorithm, average_power=power, dropout=0.4, decay=0.01, margin=3
    )
    history = []
    for step in range(12):
        gold = np.roll(GOLD, step)
        model.train(batch, naive.everything(batch), batch.bounds, [(gold, model.scheme.masks)])
        history.append(naive.weights_of(model))
    for name in naive.BLOCKS:
        mean = np.average([w[name] for w in history], axis=0, weights=np.arange(1, 13) ** power)
        if name in ("theta", "mixing", "V", "transitions"):
            assert np.abs(mean - history[-1][name]).max() > 0.01
        average = naive.block_of(model, name).average(model.parameters.clock)
        assert_allclose(average, mean, atol=1e-4)


def test_the_rbm_learns_which_features_go_together():
    rng = np.random.default_rng(0)
    topics = rng.integers(2, size=(4000, 1))
    rows = (8 * np.arange(4) + 4 * topics + rng.integers(4, size=(4000, 4))).astype(np.int32)
    theta = Block(np.pad(rng.normal(0, 0.1, (32, 6)), ((0, 0), (0, 10))))
    bias = Block(np.zeros((1, 16)))

    changes = [contrastive_divergence(theta, bias, rows, 6, 0.02, seed) for seed in range(4)]

    def free_energy(rows):
        return -np.logaddexp(0, theta.values[rows].sum(1) + bias.values[0]).sum(1)

    assert changes[-1] < 0.9 * changes[0]
    assert (free_energy(rows) < free_energy(rng.permuted(rows, axis=0)) + 1e-3).mean() > 0.85
    assert not theta.values[:, 6:].any()
