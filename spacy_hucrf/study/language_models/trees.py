"""HLBL's output: a binary tree over the words, with a logistic choice at each node.

Every tree starts random. The others are then built from each word's mean predicted vector, so that
words that follow like contexts stand together:

    random     stays as it is
    rebuilt    is built afresh once, with equal numbers of words on the two sides of each node
    balanced   adjusts itself again and again, to equal frequencies on the two sides
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from . import _loops
from .blocks import Rows

# The shares of training after which a tree is rearranged.
MOMENTS = {"random": (), "rebuilt": (0.2,), "balanced": (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)}
ITERATIONS = 4  # of 2-means at each node
SETTLED = 0.8  # a node keeps its weights if this share of its tokens go the way that they did
PRIOR_SQUARES = 1.0  # in a new node's AdaGrad sum, which damps its first steps


class Level(NamedTuple):
    """The words still above their leaves at one depth, in groups numbered from 0: one a node."""

    words: np.ndarray
    groups: np.ndarray

    def halve(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """1 for the words past their group's weighted median score. No side is left empty.

        A word that outweighs the rest of its group has its side to itself.
        """
        order = np.lexsort((scores, self.groups))
        totals = np.bincount(self.groups, weights)
        medians = np.cumsum(totals) - totals / 2
        middles = np.cumsum(weights[order]) - weights[order] / 2
        sides = np.empty(len(order), np.int64)
        sides[order] = middles > medians[self.groups[order]]
        heavy = weights > totals[self.groups] / 2
        other_side = np.full(len(totals), -1)
        other_side[self.groups[heavy]] = 1 - sides[heavy]
        return np.where(heavy | (other_side[self.groups] < 0), sides, other_side[self.groups])

    def contrasts(self, points: np.ndarray, sides: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[groups, width]: the weighted mean of side 1 less that of side 0."""
        halves = 2 * self.groups + sides
        shares = (2 * sides - 1) * weights / np.bincount(halves, weights)[halves]
        cells = shares.astype(np.float32), (self.groups, np.arange(len(sides)))
        return sparse.coo_array(cells) @ points

    def below(self, sides: np.ndarray) -> tuple["Level", np.ndarray]:
        """The next level, and the half (2 * group + side) that each of its groups is."""
        halves = 2 * self.groups + sides
        inner = np.bincount(halves)[halves] > 1
        parents, groups = np.unique(halves[inner], return_inverse=True)
        return Level(self.words[inner], groups), parents


class Tree:
    """paths and nodes are as `_loops.walk` takes them. counts: each word's, at least 1."""

    def __init__(self, kind: str, counts: np.ndarray, width: int, rng: np.random.Generator) -> None:
        self.kind, self.counts, self.rng = kind, counts.astype(np.float64), rng
        self.moments = list(MOMENTS[kind])
        self.sums = np.zeros((len(counts), width), np.float32)  # of the words' predicted vectors
        self.seen = np.zeros(len(counts))
        self.nodes = Rows(np.zeros((len(counts) - 1, width + 1)))
        self.paths = np.full((len(counts), 1), -1, np.int32)
        self._grow(np.ones(len(counts)), iterations=0, inherit=False)

    def learn(
        self, predicted: np.ndarray, words: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        losses, d_predicted = np.zeros(len(words), np.float32), np.zeros_like(predicted)
        nodes = self.nodes
        _loops.walk(
            self.paths, words, predicted, nodes.values, nodes.squares, rate, losses, d_predicted
        )
        if rate and self.moments:
            _loops.add_rows(self.sums, words, predicted)
            np.add.at(self.seen, words, 1.0)
        return losses, d_predicted

    def reach(self, done: float) -> None:
        """Rearrange the tree if it is due, once this share of training is done."""
        if self.moments and done >= self.moments[0]:
            self.moments = [moment for moment in self.moments if moment > done]
            balanced = self.kind == "balanced"
            self._grow(self.counts if balanced else np.ones(len(self.counts)), ITERATIONS, balanced)
            self.sums /= 4  # older predictions came from a poorer model
            self.seen /= 4

    def _grow(self, weights: np.ndarray, iterations: int, inherit: bool) -> None:
        """Halve the words' `weights` at each node, from the root down, by 2-means.

        With `inherit`, 2-means starts from the choice that the old node in that place has learned.
        So a word moves to the side that its contexts predict, which lowers the perplexity.
        """
        n_words, width = self.sums.shape
        mean = self.sums.sum(axis=0) / max(self.seen.sum(), 1)
        points = ((self.sums + mean) / (self.seen[:, None] + 1)).astype(np.float32)
        points += 1e-4 * self.rng.standard_normal(points.shape, np.float32)  # to break ties
        old_paths = np.pad(self.paths, ((0, 0), (0, 1)), constant_values=-1)
        old_child = np.full(2 * n_words, -1)  # by step; the last two are for "no node"
        old_child[old_paths[:, :-1]] = old_paths[:, 1:] >> 1
        nodes, first = Rows(np.zeros_like(self.nodes.values)), 0
        steps: list[np.ndarray] = []
        level = Level(np.arange(n_words), np.zeros(n_words, np.int64))
        old = np.array([0 if inherit else -1])  # for each group, the old node in its place, or -1
        while len(level.words):
            own, counts = points[level.words], self.counts[level.words]
            directions = 1e-6 * self.rng.standard_normal((len(old), width), np.float32)
            directions[old >= 0] += self.nodes.values[old[old >= 0], :-1]
            for _ in range(iterations + 1):
                scores = np.einsum("wd,wd->w", own, directions[level.groups])
                sides = level.halve(scores, weights[level.words])
                directions = level.contrasts(own, sides, np.sqrt(counts))

            ids = first + np.arange(len(old))
            tokens = np.bincount(2 * level.groups + sides, counts).reshape(-1, 2)
            nodes.values[ids, -1] = np.log(tokens[:, 1] / tokens[:, 0])
            nodes.squares[ids] = PRIOR_SQUARES
            depth = min(len(steps), old_paths.shape[1] - 1)
            before = old_paths[level.words, depth]
            stayed = np.bincount(level.groups, counts * (before == 2 * old[level.groups] + sides))
            kept = (old >= 0) & (stayed >= SETTLED * tokens.sum(axis=1))
            nodes.values[ids[kept]] = self.nodes.values[old[kept]]
            nodes.squares[ids[kept]] = self.nodes.squares[old[kept]]

            steps.append(np.full(n_words, -1, np.int32))
            steps[-1][level.words] = 2 * ids[level.groups] + sides
            first += len(old)
            level, halves = level.below(sides)
            old = old_child[2 * old[halves // 2] + halves % 2]
        self.paths, self.nodes = np.column_stack(steps), nodes
