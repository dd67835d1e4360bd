"""Collobert and Weston's ranking model.

A small network scores windows of five words. It learns to score each real window at least 1 above
the same window with a random middle word. That word is drawn by the square root of its count: under
a uniform draw, frequency alone solves most of the task.
"""

import numpy as np

from .blocks import BODY, Rows, gather, scatter, windows

AROUND = (-2, -1, 1, 2)
HIDDEN = 100
# A network that learns faster than this leaves the vectors with little to learn.
WORD_PACE, NETWORK_PACE = 0.5, 0.02


class Ranking:
    def __init__(self, counts: np.ndarray, width: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.noise = np.cumsum(np.sqrt(counts[1:]))  # row 0 ends a line, and is never drawn
        self.words = Rows(rng.normal(0, 0.01, (len(counts), width)), WORD_PACE)
        self.around = Rows.linear(len(AROUND) * width, HIDDEN, rng, NETWORK_PACE)
        self.middle = Rows.linear(width, HIDDEN, rng, NETWORK_PACE)
        self.bias = Rows(rng.normal(0, 0.5, (1, HIDDEN)), NETWORK_PACE)
        self.output = Rows(rng.normal(0, HIDDEN**-0.5, (1, HIDDEN)), NETWORK_PACE)

    def learn(self, block: np.ndarray, rate: float) -> np.ndarray:
        """The hinge loss of each word in the block's body, before a step at `rate`."""
        centres = (BODY.start + np.flatnonzero(block[BODY])).astype(np.int32)
        if not len(centres):
            return np.zeros(0, np.float32)
        draws = self.rng.uniform(0, self.noise[-1], len(centres))
        noise = 1 + np.searchsorted(self.noise, draws).astype(np.int32)
        places, vectors = windows(block, AROUND)[centres], self.words.values[block]
        context = gather(vectors, places)
        pairs = np.stack([block[centres], noise])  # [2, windows]: real, then corrupt
        middles = self.words.values[pairs]
        shared = context @ self.around.values + self.bias.values
        hidden = np.clip(middles @ self.middle.values + shared, -1, 1)
        scores = hidden @ self.output.values[0]
        losses = np.maximum(1 - scores[0] + scores[1], 0)
        wrong = np.flatnonzero(losses)
        if rate and len(wrong):
            hidden, middles = hidden[:, wrong], middles[:, wrong].reshape(2 * len(wrong), -1)
            d_hidden = (np.abs(hidden) < 1) * self.output.values
            d_hidden[0] *= -1
            d_shared, d_hidden = d_hidden.sum(axis=0), d_hidden.reshape(-1, HIDDEN)
            d_context = d_shared @ self.around.values.T
            self.words.descend(
                scatter(d_context, places[wrong], np.zeros_like(vectors)), rate, block
            )
            self.words.descend(d_hidden @ self.middle.values.T, rate, pairs[:, wrong].ravel())
            self.around.descend(context[wrong].T @ d_shared, rate)
            self.middle.descend(middles.T @ d_hidden, rate)
            self.bias.descend(d_shared.sum(axis=0, keepdims=True), rate)
            self.output.descend((hidden[1] - hidden[0]).sum(axis=0, keepdims=True), rate)
        return losses
