"""Inference against the enumeration of all labels and hidden states."""

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from spacy_hucrf._decode import Chain, Moves
from spacy_hucrf.kernels import _lattice
from spacy_hucrf.kernels._vector import use_instruction_set
from spacy_hucrf.model.scheme import Scheme

ALGORITHMS = pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
ALL_VIEWS = [
    *naive.TEMPLATES,
    "chars2[0]",
    "pipeline_vector[-1,0,1..2]",
    "lower[mention-1,mention+1]",
]


@ALGORITHMS
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("shape", [(1, False, 1), (3, False, 3), (2, True, 3), (9, True, 2)])
def test_the_chain_agrees_with_enumeration(instruction_set, algorithm, masked, shape):
    model, batch = naive.random_model(*shape, algorithm=algorithm)
    paths, scores = naive.enumerate_paths(model, batch)
    K, predictor = model.scheme.K, model.predictor
    emissions = predictor.scorer.emissions(batch)
    if masked:
        allowed = np.random.default_rng(0).random((3, K)) < 0.5
        allowed[range(3), paths[scores.argmin()]] = True
        emissions += model.scheme.mask_rows(allowed)
        kept = allowed[range(3), paths].all(1)
        paths, scores = paths[kept], scores[kept]

    best = predictor.decoders[0].chain.viterbi(emissions.copy(), batch.bounds)
    marginals, steps, log_z = _lattice.marginals(
        predictor.decoders[0].chain, emissions, batch.bounds, best
    )

    p = np.exp(scores - logsumexp(scores))
    assert best.tolist() == paths[scores.argmax()].tolist()
    assert log_z[0] == pytest.approx(logsumexp(scores), abs=1e-4)
    assert_allclose(marginals, [np.bincount(labels, p, K) for labels in paths.T], atol=1e-5)
    assert marginals[0, best[0]] * steps.prod() == pytest.approx(p.max(), abs=1e-5)


@pytest.mark.parametrize("n_labels, spans", [(8, True), (30, True), (33, False), (70, False)])
@pytest.mark.parametrize("spread", [0.1, 5])
def test_sparse_viterbi_is_exact(instruction_set, n_labels, spans, spread):
    rng, scheme = np.random.default_rng(0), Scheme(map(str, range(n_labels)), spans)
    K = scheme.K
    scores = rng.normal(0, spread, (K + 2, K)).astype("f")
    allowed = (rng.random((200, K)) < 0.8) | (np.arange(K) == 0)
    emissions = scheme.mask_rows(allowed)
    emissions[:, :K] += rng.normal(0, 2, (200, K))
    moves = np.where(np.vstack(scheme.legal), scores, -np.inf).astype(float)
    best = moves[K] + emissions[0, :K]
    for row in emissions[1:, :K]:
        best = (best[:, None] + moves[:K]).max(0) + row

    chain = Chain(Moves(scores[:K], *scores[K:]), scheme.legal)
    path = chain.viterbi(emissions.copy(), np.array([0, 200], np.int32))

    score = moves[np.r_[K, path[:-1], K + 1], np.r_[path, path[-1]]].sum()
    score += emissions[range(200), path].sum(dtype=float)
    assert score == pytest.approx((best + moves[K + 1]).max(), abs=1e-3)


@ALGORITHMS
@pytest.mark.parametrize("hidden", [5, 16, 70])
def test_folded_rows_equal_the_sum_over_features(instruction_set, algorithm, hidden):
    words = ["Ann", "met", "Bo", "^ann", "saw", "Bo", "42"] * 6
    model, batch = naive.random_model(
        5, True, hidden, words=words, templates=ALL_VIEWS, n_extra=3, algorithm=algorithm
    )
    for name in ("theta", *naive.INPUT_PARTS):
        getattr(model.parameters, name).values[:] /= 3  # under the clamp on activations
    extra = np.random.default_rng(0).normal(size=(len(words), 3)).astype("f")
    weights = naive.weights_of(model) | {"extra": extra}
    a = np.zeros((len(words), model.width), np.float32)

    emissions = model.predictor.scorer.emissions(batch, extra, a)

    a = a[:, :hidden]
    assert_allclose(a, naive.activations(model, batch, weights), atol=0.01)  # 16-bit rows
    assert_allclose(emissions[:, :21], naive.emissions(model, a, weights), atol=1e-3)


@ALGORITHMS
def test_each_instruction_set_trains_like_the_portable_one(instruction_set, algorithm):
    def trained():
        model, batch = naive.random_model(
            9, True, 70, templates=ALL_VIEWS, algorithm=algorithm, margin=3, dropout=0.3
        )
        gold = np.array([[2, 0, 4]], np.int32)
        loss = model.train(
            batch, naive.everything(batch), batch.bounds, [(gold, model.scheme.masks)]
        )
        assert loss > 1
        return naive.weights_of(model)

    own = trained()
    use_instruction_set("portable")
    for name, values in trained().items():
        assert_allclose(own[name], values, atol=2e-3)


def test_huge_weights_stay_finite(instruction_set):
    model, batch = naive.random_model(2, True, 1024)
    model.parameters.theta.values[:] *= 1e4
    model.parameters.chains[0].V.values[:] *= 1e4
    emissions, chain = model.predictor.scorer.emissions(batch), model.predictor.decoders[0].chain
    path = chain.viterbi(emissions.copy(), batch.bounds)
    assert_allclose(_lattice.marginals(chain, emissions, batch.bounds, path)[0].sum(1), 1)


@pytest.mark.parametrize("successors", [[1, 0, 1, 0], [0, 1, 0, 1]])
def test_successors_with_a_gap_are_refused(successors):
    legal = Moves(np.ones((4, 4), bool), np.ones(4, bool), np.ones(4, bool))
    legal.transitions[2] = successors
    with pytest.raises(ValueError, match="consecutive"):
        Chain(Moves(*(np.zeros(moves.shape, "f") for moves in legal)), legal)


def test_arrays_that_do_not_fit_are_refused():
    model, batch = naive.random_model(2, True, 3)
    chain, emissions = model.predictor.decoders[0].chain, model.predictor.scorer.emissions(batch)
    for bounds in ([], [0, 4], [1, 3], [0, 5, 3], [0, 0, 3]):
        with pytest.raises(ValueError):
            chain.viterbi(emissions, np.array(bounds, np.int32))
    with pytest.raises(ValueError, match="label for each token"):
        _lattice.marginals(chain, emissions, batch.bounds, np.array([0, 9, 0], np.int32))
    for tokens, gold in (([0, 1, 3], [0, 0, 0]), ([0, 1, 2], [0, 10, 0]), ([0, 1, 2], [0, 0])):
        tokens, gold = np.array(tokens, np.int32), np.array([gold], np.int32)
        with pytest.raises(ValueError, match="do not fit"):
            model.train(batch, tokens, batch.bounds, [(gold, model.scheme.masks)])
