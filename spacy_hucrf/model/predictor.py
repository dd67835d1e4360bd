"""Decoding, from arrays to arrays. The component, `hucrf tag` and the estimator all come here."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernels._features import Batch
from ..kernels._intents import Intents
from ..kernels._score import Scorer
from ..kernels._units import Emission
from .decoder import Decoder, Layer
from .features.featurizer import Featurizer, Tokens
from .nesting import drop_strays, holding_spans
from .scheme import Scheme

MAX_KEPT_BYTES = 64 << 20  # of emissions. Larger ones are computed again when they are needed.

Constraint = Callable[[np.ndarray], None]


class Temperatures(NamedTuple):
    """What scores are divided by, for probabilities."""

    labels: float = 1.0
    intents: float = 1.0


# The margin makes raw probabilities too sure. Dev sets give about these.
USUAL_TEMPERATURES = Temperatures(2.0, 2.0)


class Predictor:
    """A model's averaged weights at one moment, for any number of threads.

    It keeps its answers while the model trains on: see `Hucrf.predictor`.
    """

    def __init__(
        self,
        featurizer: Featurizer,
        scorer: Scorer,
        scheme: Scheme,
        intents: tuple[str, ...],
        temperatures: Temperatures,
    ) -> None:
        self.featurizer, self.scorer, self.scheme = featurizer, scorer, scheme
        self.intents, self.temperatures = intents, temperatures
        parameters, maximise = scorer.parameters, scorer.emission.maximise
        inner = (Emission(head, maximise) for head in parameters.chains[1:])
        self.decoders = [Decoder(emission, scheme) for emission in (scorer.emission, *inner)]
        self.classifier = Intents(parameters, intents, maximise) if intents else None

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
        constraints: each lowers, in place, the first layer's emissions of states that it rules out
        with_probabilities: whether they will be asked for, so that the emissions are worth keeping
        """
        hidden = None
        if self.classifier or self.decoders[1:]:
            hidden = np.empty((batch.n_tokens, self.scorer.parameters.H), np.float32)

        def emit() -> tuple[np.ndarray, np.ndarray | None]:
            emissions, intents = self.emissions(batch, extra, hidden)
            for constrain in filter(None, constraints):
                constrain(emissions)
            return emissions, intents

        emissions, intents = emit()  # the search overwrites the emissions
        keep = with_probabilities and emissions.nbytes <= MAX_KEPT_BYTES
        again = emissions.copy().view if keep else lambda: emit()[0]
        path = self.decoders[0].chain.viterbi(emissions, batch.bounds)
        if self.classifier and intents is not None:
            self.classifier.reconsider(batch, path, intents)
        nests = hidden is not None and self.decoders[1:] and batch.n_tokens
        inner = tuple(self._inner(batch, hidden, path)) if nests else ()  # type: ignore[arg-type]
        return Prediction(self, batch, extra, again, path, inner, intents)

    def emissions(
        self, batch: Batch, extra: np.ndarray | None, hidden: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Those of the first layer, and the intents' first scores. It fills `hidden`."""
        emissions = self.scorer.emissions(batch, extra, hidden)
        if self.classifier is None or hidden is None:
            return emissions, None
        return emissions, self.classifier.guess(batch, hidden, emissions)

    def _inner(self, batch: Batch, hidden: np.ndarray, path: np.ndarray) -> Iterator[Layer]:
        """Each is decoded only in the sequences in which the layer above it has a span."""
        above, sizes = [path], np.diff(batch.bounds)
        for decoder in self.decoders[1:]:
            if not (chosen := holding_spans(above[-1], batch.bounds)).any():
                return
            tokens = np.flatnonzero(np.repeat(chosen, sizes))
            bounds = np.append(0, np.cumsum(sizes[chosen])).astype(np.int32)
            emit = partial(decoder.emission.given_scores, hidden, tokens, above[-1])
            path = np.zeros_like(path)
            path[tokens] = decoder.chain.viterbi(emit(), bounds)
            drop_strays(path, above, self.scheme)
            above.append(path)
            yield Layer(decoder, path, tokens, bounds, emit)


class Spans(NamedTuple):
    """The entities, or the tags, in some texts. Text i has those from cuts[i] to cuts[i + 1].

    They are in order, each before those that it holds.
    """

    at: np.ndarray  # the first token, among those of all the layers, end to end
    before: np.ndarray  # the number of tokens in earlier texts
    first: np.ndarray  # in the tokens of its own text
    stop: np.ndarray
    labels: np.ndarray  # indices into the scheme's
    cuts: list[int]


class Prediction(NamedTuple):
    """Its arrays are over the batch's tokens, which leave out white space.

    emissions, path: of the first layer. intents: their scores for each text, if there are any
    """

    predictor: Predictor
    batch: Batch
    extra: np.ndarray | None
    emissions: Callable[[], np.ndarray]
    path: np.ndarray
    inner: tuple[Layer, ...] = ()
    intents: np.ndarray | None = None

    @property
    def layers(self) -> list[Layer]:
        """As far down as any was decoded."""
        first = self.predictor.decoders[0], self.path, slice(None), self.batch.bounds
        return [Layer(*first, self.emissions), *self.inner]

    def extents(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last token of each entity or tag."""
        scheme = self.predictor.scheme
        return np.flatnonzero(scheme.opens[path]), np.flatnonzero(scheme.closes[path])

    def spans(self, lengths: Sequence[int]) -> Spans:
        """Of all the layers. lengths: of the texts that the batch was made from"""
        path, origins, edges = self.path, self.batch.origins, np.cumsum([0, *lengths])
        if self.inner:
            path = np.concatenate([layer.path for layer in self.layers])
            origins = np.tile(origins, 1 + len(self.inner))
        at, last = self.extents(path)
        if self.inner:
            order = np.lexsort([-origins[last], origins[at]])
            at, last = at[order], last[order]
        first, labels = origins[at], self.predictor.scheme.label_of[path[at]]
        cuts = np.searchsorted(first, edges)
        before = np.repeat(edges[:-1], np.diff(cuts))
        return Spans(at, before, first - before, origins[last] + 1 - before, labels, cuts.tolist())

    def marginals(self, temperature: float | None = None) -> np.ndarray:
        """The first layer's."""
        return self.layers[0].marginals(temperature or self.predictor.temperatures.labels)

    def confidences(self, temperature: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """As a `Layer` gives them: each token's least, and the entities' by `Spans.at`."""
        temperature = temperature or self.predictor.temperatures.labels
        found = [layer.confidences(temperature) for layer in self.layers]
        if not self.inner:
            return found[0]
        of_labels, wholes = zip(*found, strict=True)
        return np.min(of_labels, axis=0), np.concatenate(wholes)

    def intent_probabilities(
        self, threshold: float = 0
    ) -> list[tuple[dict[str, float], str | None]]:
        """For each text, with the likeliest if that reaches the threshold. A blank one has none."""
        predictor = self.predictor
        if self.intents is None or predictor.classifier is None:
            return []
        return predictor.classifier.named(self.intents, predictor.temperatures.intents, threshold)
