"""Forward-backward on larger chains against numpy; windows; the beam."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from spacy_hucrf._decode import BEAM, Chain, Moves
from spacy_hucrf.kernels._lattice import confidences, marginals
from spacy_hucrf.model.scheme import Scheme

BOUNDS = np.array([0, 1, 3, 12, 40], np.int32)


def problem(n_labels, spans, spread=3.0, prunes=False):
    rng, scheme = np.random.default_rng(0), Scheme(map(str, range(n_labels)), spans)
    K = scheme.K
    scores = rng.normal(0, 1, (K + 2, K)).astype("f")
    emissions = scheme.mask_rows((rng.random((40, K)) < 0.8) | (np.arange(K) == 0))
    emissions[:, :K] += rng.normal(0, spread, (40, K))
    chain = Chain(Moves(scores[:K], *scores[K:]), scheme.legal, prunes)
    moves = np.where(np.vstack(scheme.legal), scores, -1e30).astype(float)
    return scheme, chain, emissions, moves, chain.viterbi(emissions.copy(), BOUNDS)


def forward(moves, rows):
    alpha = [moves[-2] + rows[0]]
    for row in rows[1:]:
        alpha.append(logsumexp(alpha[-1][:, None] + moves[:-2], axis=0) + row)
    return np.array(alpha)


def exact(moves, rows):
    """log Z and the marginals of one sequence."""
    alpha = forward(moves, rows)
    beta = forward(np.vstack([moves[:-2].T, moves[-1], moves[-2]]), rows[::-1])[::-1]
    log_z = logsumexp(alpha[-1] + moves[-1])
    return log_z, np.exp(np.where(rows > -1e20, alpha + beta - rows - log_z, -np.inf))


def sureness(scheme, chain, emissions, path, **options):
    closes = scheme.legal.end.view(np.uint8)
    return confidences(chain, emissions, BOUNDS, path, scheme.alike, closes, 1, **options)


@pytest.mark.parametrize("shape", [(4, True), (49, False), (20, True), (70, False), (200, False)])
def test_marginals_and_confidences_are_exact(instruction_set, shape):
    scheme, chain, emissions, moves, path = problem(*shape)
    states, _, log_z = marginals(chain, emissions, BOUNDS, path)
    of_label, of_run = sureness(scheme, chain, emissions, path)
    for s, (start, stop) in enumerate(zip(BOUNDS, BOUNDS[1:], strict=False)):
        rows, own = emissions[start:stop, : scheme.K].astype(float), path[start:stop]
        total, expected = exact(moves, rows)
        assert log_z[s] == pytest.approx(total, abs=1e-3)
        assert_allclose(states[start:stop], expected, atol=1e-4)
        same = scheme.label_of == scheme.label_of[own, None]
        assert_allclose(of_label[start:stop], expected.sum(1, where=same), atol=1e-4)
        for first in np.flatnonzero(scheme.opens[own])[:3]:
            held = np.arange(first, first + scheme.closes[own[first:]].argmax() + 1)
            forced = rows.copy()
            forced[held] += scheme.masks[own[held], : scheme.K]
            whole = np.exp(exact(moves, forced)[0] - total)
            assert of_run[start + first] == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize("window", [1, 2, 4, 9, 27])
@pytest.mark.parametrize("shape", [(4, True), (100, True)])
def test_windows_change_nothing(shape, window):
    scheme, chain, emissions, _, path = problem(*shape)
    whole = sureness(scheme, chain, emissions, path)
    assert np.array_equal(sureness(scheme, chain, emissions, path, window=window), whole)


@pytest.mark.parametrize("shape", [(300, False), (100, True)])
def test_a_beam_keeps_most_of_the_probability(instruction_set, shape):
    scheme, chain, emissions, _, path = problem(*shape)
    _, pruned, *_, pruned_path = problem(*shape, prunes=True)
    assert (chain.beam, pruned.beam) == (0, BEAM) and pruned_path.tolist() == path.tolist()
    (states, _, log_z), (kept, _, log_kept) = (
        marginals(x, emissions, BOUNDS, path) for x in (chain, pruned)
    )
    assert 0 < (log_z - log_kept).sum() / len(path) < 0.05
    assert ((kept > 0) & scheme.legal.end).sum(axis=1).max() <= BEAM
    assert_allclose(kept, states, atol=0.05)


def test_a_small_chain_is_never_pruned():
    assert problem(128, False, prunes=True)[1].beam == problem(63, True, prunes=True)[1].beam == 0


def test_a_beam_reaches_a_forced_entity_that_it_thought_hopeless(instruction_set):
    scheme, chain, emissions, *_ = problem(100, True, prunes=True)
    begin, last = scheme.names.index("B-7"), scheme.names.index("L-7")
    emissions[20, begin], emissions[21] = -40, scheme.masks[last]
    emissions[20, scheme.names.index("I-7")] = -1e30
    path = chain.viterbi(emissions.copy(), BOUNDS)
    assert path[20:22].tolist() == [begin, last]
    assert sureness(scheme, chain, emissions, path)[1][20] == pytest.approx(1)


def test_an_updated_chain_equals_a_new_one():
    scheme, chain, emissions, _, before = problem(20, True)
    scores = np.random.default_rng(1).normal(0, 4, (scheme.K + 2, scheme.K)).astype("f")
    moves = Moves(scores[:-2], *scores[-2:])
    chain.update(moves)
    new = Chain(moves, scheme.legal)
    path = new.viterbi(emissions.copy(), BOUNDS)
    assert before.tolist() != path.tolist() == chain.viterbi(emissions.copy(), BOUNDS).tolist()
    np.testing.assert_equal(*(marginals(x, emissions, BOUNDS, path) for x in (chain, new)))


@pytest.mark.parametrize("shape", [(300, False), (80, True)])
def test_pooling_is_exact_where_the_unlikely_labels_move_alike(instruction_set, shape):
    """Five labels have moves of their own, and are never unlikely."""
    scheme, _, emissions, moves, _ = problem(*shape, spread=0.5)
    K, legal = scheme.K, scheme.legal
    scores = np.where(np.vstack(legal), moves, 0).astype("f")
    wide = np.flatnonzero(legal.end)
    scores[wide[5:]] = scores[wide[5]]
    emissions[:, wide[:5]] = 12
    emissions[:, wide[5:]] += 8
    chain = Chain(Moves(scores[:K], *scores[K:]), legal)
    path, pooled = chain.viterbi(emissions.copy(), BOUNDS), np.zeros(chain.Kp)
    pooled[:K] = np.exp(scores[wide[5]]) * legal.start
    expected = sureness(scheme, chain, emissions, path)
    assert_allclose(sureness(scheme, chain, emissions, path, pooled=pooled), expected, atol=2e-3)
    as_beam = sureness(scheme, chain, emissions, path, pooled=0 * pooled)
    assert np.abs(np.subtract(as_beam, expected)).max() > 0.03
