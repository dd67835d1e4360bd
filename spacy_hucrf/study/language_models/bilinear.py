"""The log-bilinear language model of Mnih and Hinton, with a flat or a hierarchical output.

A linear map takes the previous words' vectors to a predicted one. The output layer turns that
into a probability for each next word, or for the end of the line.
"""

from typing import Protocol

import numpy as np

from .blocks import BODY, Rows, gather, scatter, windows
from .senses import SenseLayer

HISTORY = range(-4, 0)


class Output(Protocol):
    def learn(
        self, predicted: np.ndarray, words: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each word's -log P and its gradient in `predicted`, before a step at `rate`."""


class Softmax:
    """P(word) is in proportion to exp(predicted · the word's own vector + its bias)."""

    def __init__(self, words: Rows, counts: np.ndarray) -> None:
        self.words = words
        self.bias = Rows(np.log(counts / counts.sum())[:, None])

    def learn(
        self, predicted: np.ndarray, words: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        right = np.arange(len(words)), words
        scores = predicted @ self.words.values.T
        scores += self.bias.values.T
        scores -= scores.max(axis=1, keepdims=True)
        losses = -scores[right]
        d_scores = np.exp(scores, out=scores)
        totals = d_scores.sum(axis=1)
        d_scores /= totals[:, None]
        d_scores[right] -= 1
        d_predicted = d_scores @ self.words.values
        if rate:
            self.words.descend(d_scores.T @ predicted, rate)
            self.bias.descend(d_scores.sum(axis=0)[:, None], rate)
        return losses + np.log(totals), d_predicted


class Bilinear:
    def __init__(
        self, words: Rows, senses: SenseLayer, output: Output, rng: np.random.Generator
    ) -> None:
        self.words, self.senses, self.output = words, senses, output
        width = words.values.shape[1]
        self.mapping = Rows.linear(len(HISTORY) * width, width, rng, pace=0.3)

    def learn(self, block: np.ndarray, rate: float) -> np.ndarray:
        """-log P of each token in the block's body, before a step at `rate`."""
        vectors, learn_senses = self.senses(self.words.values[block], block)
        places = windows(block, HISTORY)[BODY]
        history = gather(vectors, places)
        losses, d_predicted = self.output.learn(history @ self.mapping.values, block[BODY], rate)
        if rate:
            d_vectors = scatter(d_predicted @ self.mapping.values.T, places, np.zeros_like(vectors))
            self.mapping.descend(history.T @ d_predicted, rate)
            self.words.descend(learn_senses(d_vectors, rate), rate, block)
        return losses
