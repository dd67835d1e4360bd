"""Decoding, from arrays to arrays. The component, `hucrf tag` and the estimator all come here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._decode import IMPOSSIBLE, Chain, Moves
from ..kernels._features import Batch
from ..kernels._lattice import confidences, marginals
from ..kernels._score import Scorer
from .features.featurizer import Featurizer, Tokens
from .scheme import Scheme

MAX_KEPT_BYTES = 64 << 20  # of emissions. Larger ones are computed again when they are needed.
# The margin makes raw probabilities too sure. Dev sets give about this temperature.
USUAL_TEMPERATURE = 2.0

Constraint = Callable[[np.ndarray], None]


class Predictor:
    """A model's averaged weights at one moment, for any number of threads.

    It keeps its answers while the model trains on: see `Hucrf.predictor`. Nothing is pruned here,
    since a beam would make the unsure answers look sure.

    temperature: what every score is divided by, for probabilities
    """

    def __init__(
        self, featurizer: Featurizer, scorer: Scorer, scheme: Scheme, temperature: float
    ) -> None:
        self.featurizer, self.scorer, self.scheme = featurizer, scorer, scheme
        self.temperature, self.scores = temperature, Moves.of(scorer.parameters)
        self.chain = Chain(self.scores, scheme.legal)
        self._latest = 1.0, self.chain

    @property
    def n_extra(self) -> int:
        """The width of the rows that it takes from an encoder."""
        return self.scorer.parameters.encoder_projection.n_rows

    def batch(self, tokens: Tokens) -> Batch:
        return self.featurizer.batch(tokens, self.scorer.parameters.H)

    def predict(
        self,
        batch: Batch,
        extra: np.ndarray | None = None,
        constraints: Sequence[Constraint | None] = (),
        with_probabilities: bool = False,
    ) -> "Prediction":
        """The best path through each sequence. The arithmetic is done without the GIL.

        extra: an encoder's row for each of the batch's tokens
        constraints: each lowers, in place, the emissions of the states that it rules out
        with_probabilities: whether they will be asked for, so that the emissions are worth keeping
        """

        def emit() -> np.ndarray:
            emissions = self.scorer.emissions(batch, extra)
            for constrain in filter(None, constraints):
                constrain(emissions)
            return emissions

        emissions = emit()  # which the search overwrites
        keep = with_probabilities and emissions.nbytes <= MAX_KEPT_BYTES
        again = emissions.copy().view if keep else emit
        return Prediction(self, batch, extra, again, self.chain.viterbi(emissions, batch.bounds))

    def tempered_scores(self, temperature: float) -> Moves:
        return Moves(*(scores / np.float32(temperature) for scores in self.scores))

    def tempered_chain(self, temperature: float) -> Chain:
        key, chain = self._latest
        if key != temperature:
            chain = Chain(self.tempered_scores(temperature), self.scheme.legal)
            self._latest = temperature, chain
        return chain


class Spans(NamedTuple):
    """The entities, or the tags, in some texts. Text i has those from cuts[i] to cuts[i + 1]."""

    at: np.ndarray  # the first token, in the batch
    before: np.ndarray  # the number of tokens in earlier texts
    first: np.ndarray  # in the tokens of its own text
    stop: np.ndarray
    labels: np.ndarray  # indices into the scheme's
    cuts: list[int]


class Prediction(NamedTuple):
    """Its arrays are over the batch's tokens, which leave out white space."""

    predictor: Predictor
    batch: Batch
    extra: np.ndarray | None
    emissions: Callable[[], np.ndarray]
    path: np.ndarray

    def extents(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last token of each entity or tag."""
        scheme = self.predictor.scheme
        return np.flatnonzero(scheme.opens[self.path]), np.flatnonzero(scheme.closes[self.path])

    def spans(self, lengths: Sequence[int]) -> Spans:
        """lengths: of the texts that the batch was made from"""
        (at, last), origins, edges = self.extents(), self.batch.origins, np.cumsum([0, *lengths])
        first, labels = origins[at], self.predictor.scheme.label_of[self.path[at]]
        cuts = np.searchsorted(first, edges)
        before = np.repeat(edges[:-1], np.diff(cuts))
        return Spans(at, before, first - before, origins[last] + 1 - before, labels, cuts.tolist())

    def marginals(self, temperature: float | None = None) -> np.ndarray:
        """(tokens, K): the probability of each state, exactly."""
        temperature = temperature or self.predictor.temperature
        chain, emissions = self.predictor.tempered_chain(temperature), self.emissions()
        return marginals(chain, tempered(emissions, temperature), self.batch.bounds, self.path)[0]

    def confidences(self, temperature: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each token: P(its label) and, if it is an entity's first, P(that entity as a whole).

        A token's label is its entity type or O, whatever its place in the entity.
        """
        temperature = temperature or self.predictor.temperature
        chain, scheme = self.predictor.tempered_chain(temperature), self.predictor.scheme
        emissions, bounds, ends = self.emissions(), self.batch.bounds, scheme.legal.end.view("u1")
        return confidences(chain, emissions, bounds, self.path, scheme.alike, ends, 1 / temperature)


def tempered(emissions: np.ndarray, temperature: float) -> np.ndarray:
    return np.where(emissions > IMPOSSIBLE / 2, emissions / np.float32(temperature), emissions)
