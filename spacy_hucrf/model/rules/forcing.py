"""What a model's rules force when it tags."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...kernels._features import Batch
from ..features.featurizer import Tokens
from ..predictor import Constraint
from ..scheme import Scheme
from .matcher import SILENT, Rules

if TYPE_CHECKING:
    from spacy.tokens import Doc


def forcing(
    rules: Rules | None,
    scheme: Scheme,
    tokens: Tokens,
    batch: Batch,
    docs: Sequence["Doc"] = (),
    taken: np.ndarray | None = None,
) -> Constraint | None:
    """For `Predictor.predict`: makes each match an entity.

    taken: whether each token is annotated already, which no rule changes
    """
    if rules is None or not len((found := rules.find(tokens, docs)).first):
        return None
    first, stop = np.searchsorted(batch.origins, [found.first, found.stop])
    sequences = np.searchsorted(batch.bounds, [first, stop - 1], "right")
    usable = (found.label != SILENT) & (first < stop) & (sequences[0] == sequences[1])
    if taken is not None:
        usable &= ~any_within(taken, found.first, found.stop)
    if not usable.any():
        return None
    rows, of_match = tokens_within(first[usable], stop[usable])
    labels = _in_scheme(rules, scheme)[found.label[usable]][of_match]
    masks = scheme.masks[scheme.states(labels, np.diff(of_match, prepend=-1) > 0)]

    def force(emissions: np.ndarray) -> None:
        emissions[rows] += masks

    return force


@lru_cache(maxsize=8)
def _in_scheme(rules: Rules, scheme: Scheme) -> np.ndarray:
    return np.array(list(map(scheme.labels.index, rules.labels)))


def any_within(flags: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """For each of some spans."""
    totals = np.append(0, np.cumsum(flags))
    return totals[stop] > totals[first]


def tokens_within(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of some spans, and the span of each."""
    spans = np.repeat(np.arange(len(first)), sizes := stop - first)
    return np.arange(len(spans)) + (stop - np.cumsum(sizes))[spans], spans
