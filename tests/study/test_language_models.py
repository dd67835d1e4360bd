"""The language models' arithmetic: probabilities, gradients, and what they may see."""

import numpy as np
import pytest

from spacy_hucrf.clusters.settings import EmbedSettings
from spacy_hucrf.study.language_models.blocks import Rows, blocks, padded
from spacy_hucrf.study.language_models.embed import build
from spacy_hucrf.study.language_models.trees import Tree

N_WORDS, WIDTH = 23, 6
COUNTS = 2000 // np.arange(1, N_WORDS + 1) ** 2
TEXT = np.random.default_rng(0).choice(N_WORDS, 400, p=COUNTS**0.3 / (COUNTS**0.3).sum())
BILINEAR = [
    {"model": "lbl"},
    *({"tree": tree} for tree in ("random", "rebuilt", "balanced")),
    *({"senses": senses} for senses in ("convolutional", "recursive")),
]


def trained(changes):
    model = build(EmbedSettings(width=WIDTH, max_words=N_WORDS, **changes), COUNTS)
    for i, block in enumerate(blocks(TEXT, 40), 1):
        model.learn(block, 0.2)
        if isinstance(model.output, Tree):
            model.output.reach(i / 10)
    return model


@pytest.mark.parametrize("changes", BILINEAR, ids=str)
def test_the_next_words_probabilities_sum_to_one(changes):
    # This would also fail if a model could see the word that it predicts.
    model = trained(changes)
    for history in ([], [5], [3, 9, 0, 4, 1, 7, 2, 20]):
        losses = [model.learn(padded(np.array([*history, w])), 0)[-1] for w in range(N_WORDS)]
        assert np.exp(-np.array(losses)).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("changes", BILINEAR, ids=str)
def test_a_line_is_scored_alike_whatever_its_block_and_its_neighbours(changes):
    model, line = trained(changes), [4, 1, 7, 2, 20, 3, 3, 8, 1, 2, 6, 9, 11, 5, 1, 2, 17, 4, 0]
    alone = model.learn(padded(np.array(line)), 0)
    among = np.concatenate([model.learn(b, 0) for b in blocks(np.array([9, 8, 0, *line, 6]), 5)])
    np.testing.assert_allclose(among[3:-1], alone, atol=1e-5)


@pytest.mark.parametrize("changes", [{"model": "cw"}, *BILINEAR], ids=str)
def test_gradients_match_finite_differences(changes, monkeypatch):
    model, block, gradients = trained(changes), padded(TEXT[:25]), {}

    def record(rows, steps, rate, ids=None):
        total = gradients.setdefault(rows, np.zeros_like(rows.values))
        np.add.at(total, np.arange(len(steps)) if ids is None else ids, steps)

    def loss(rate=0.0):
        model.rng = np.random.default_rng(1)  # the ranking model's corruptions
        return model.learn(block, rate).sum(dtype=np.float64)

    monkeypatch.setattr(Rows, "descend", record)
    loss(1e-20)  # too low a rate to move a tree's nodes
    assert model.words in gradients and len(gradients) >= 2
    rng = np.random.default_rng(2)
    for rows, gradient in gradients.items():
        direction, start = rng.normal(size=gradient.shape), rows.values.copy()
        direction = direction / np.linalg.norm(direction) + gradient / np.linalg.norm(gradient)
        ends = []
        for step in (1e-3, -1e-3):
            rows.values[:] = start + step * direction
            ends.append(loss())
        rows.values[:] = start
        assert (ends[0] - ends[1]) / 2e-3 == pytest.approx((gradient * direction).sum(), rel=0.03)


def test_a_trees_nodes_step_down_their_gradient():
    tree = trained({"tree": "random"}).output
    predicted, word = np.linspace(-1, 1, WIDTH, dtype=np.float32)[None], np.array([7], np.int32)
    start, slopes = tree.nodes.values.copy(), np.zeros_like(tree.nodes.values)
    for cell in np.ndindex(start.shape):
        for sign in (1, -1):
            tree.nodes.values[cell] = start[cell] + sign * 0.01
            slopes[cell] += sign * tree.learn(predicted, word, 0)[0][0] / 0.02
        tree.nodes.values[cell] = start[cell]
    tree.learn(predicted, word, 0.1)
    steps = (start - tree.nodes.values) * np.sqrt(tree.nodes.squares[:, None] + 1e-3) / 0.1
    np.testing.assert_allclose(steps, slopes, atol=1e-3)


def test_only_the_balanced_tree_keeps_frequent_words_near_the_root():
    rebuilt, balanced = (
        (trained({"tree": tree}).output.paths >= 0).sum(axis=1) for tree in ("rebuilt", "balanced")
    )
    assert set(rebuilt) == {4, 5}
    assert balanced[0] == 1
    assert np.average(balanced, weights=COUNTS) < 0.7 * np.average(rebuilt, weights=COUNTS)
