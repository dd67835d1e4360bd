"""One layer's chain, and what it has decoded."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._decode import IMPOSSIBLE, MAX_EXACT, Chain, Moves
from ..kernels._lattice import confidences, marginals
from ..kernels._units import Emission
from .scheme import Scheme


class Tempered(NamedTuple):
    """pooled: for a large chain, the mean factors of its wide labels' moves"""

    temperature: float
    chain: Chain
    pooled: np.ndarray | None


class Decoder:
    def __init__(self, emission: Emission, scheme: Scheme) -> None:
        self.emission, self.scheme, self.scores = emission, scheme, Moves.of(emission.head)
        self.chain = Chain(self.scores, scheme.legal)
        self._latest: Tempered | None = None

    def tempered_scores(self, temperature: float) -> Moves:
        return Moves(*(scores / np.float32(temperature) for scores in self.scores))

    def tempered(self, temperature: float) -> Tempered:
        latest = self._latest
        if latest is None or latest.temperature != temperature:
            scores, legal = self.tempered_scores(temperature), self.scheme.legal
            chain, pooled = Chain(scores, legal), None
            if legal.end.sum() > MAX_EXACT:
                pooled = np.zeros(chain.Kp)
                pooled[: chain.K] = np.exp(scores.transitions[legal.end]).mean(axis=0) * legal.start
            self._latest = latest = Tempered(temperature, chain, pooled)
        return latest


class Layer(NamedTuple):
    """path: over all of a batch's tokens. The rest is of those `tokens` that were decoded."""

    decoder: Decoder
    path: np.ndarray
    tokens: np.ndarray | slice
    bounds: np.ndarray
    emissions: Callable[[], np.ndarray]

    def marginals(self, temperature: float) -> np.ndarray:
        """(tokens, K): the probability of each state, exactly, given the layers above."""
        chain, emissions = self.decoder.tempered(temperature).chain, self.emissions()
        path = self.path[self.tokens]
        found = marginals(chain, tempered(emissions, temperature), self.bounds, path)[0]
        return self._spread(found, np.eye(1, chain.K))

    def confidences(self, temperature: float) -> tuple[np.ndarray, np.ndarray]:
        """For each token: P(its label) and, if it is an entity's first, P(that entity as a whole).

        A token's label is its entity type or O, whatever its place in the entity.
        """
        (_, chain, pooled), scheme = self.decoder.tempered(temperature), self.decoder.scheme
        given = self.emissions(), self.bounds, self.path[self.tokens]
        ends = scheme.legal.end.view("u1")
        of_label, whole = confidences(
            chain, *given, scheme.alike, ends, 1 / temperature, pooled=pooled
        )
        return self._spread(of_label, 1), self._spread(whole, 1)

    def _spread(self, values: np.ndarray, otherwise: np.ndarray | int) -> np.ndarray:
        if len(values) == len(self.path):
            return values
        spread = np.full((len(self.path), *values.shape[1:]), otherwise, values.dtype)
        spread[self.tokens] = values
        return spread


def tempered(emissions: np.ndarray, temperature: float) -> np.ndarray:
    return np.where(emissions > IMPOSSIBLE / 2, emissions / np.float32(temperature), emissions)
