"""Spans that overlap, as layers of spans that do not.

The longest span goes first, and each takes the first layer that has room for it. So the first layer
is what spaCy's `filter_spans` keeps, and any other span overlaps one at least as long in the layer
above it. Decoding holds the model's answers to the same rule.
"""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from .scheme import Scheme

MAX_LAYERS = 8
Extent = TypeVar("Extent", bound=tuple)  # its start, its end, and its label's name or more


def in_layers(spans: Iterable[Extent]) -> list[list[Extent]]:
    """Each layer is in order, and there is one at least."""
    layers: list[tuple[set[int], list[Extent]]] = [(set(), [])]
    for span in sorted(set(spans), key=lambda span: (span[0] - span[1], span)):
        covered = range(span[0], span[1])
        if not (layer := next((x for x in layers if x[0].isdisjoint(covered)), None)):
            layers.append(layer := (set(), []))
        layer[0].update(covered)
        layer[1].append(span)
    return [sorted(own) for _, own in layers]


def holding_spans(path: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each sequence: whether it has any state but O."""
    return np.maximum.reduceat(path, bounds[:-1]) > 0


def drop_strays(path: np.ndarray, above: list[np.ndarray], scheme: Scheme) -> None:
    """Make O of a layer's spans that break the rule, or that a layer above has already."""
    inside, sizes = _spans_in(path, scheme)
    if not len(sizes):
        return
    starts, room = np.cumsum(sizes) - sizes, np.zeros(len(path), int)
    covered, their_sizes = _spans_in(above[-1], scheme)
    room[covered] = np.repeat(their_sizes, their_sizes)
    stray = np.maximum.reduceat(room[inside], starts) < sizes
    for other in above:
        stray |= np.logical_and.reduceat(other[inside] == path[inside], starts)
    path[inside[np.repeat(stray, sizes)]] = 0


def _spans_in(path: np.ndarray, scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of all of them, and the size of each."""
    inside = np.flatnonzero(path)
    return inside, np.diff(np.flatnonzero(scheme.closes[path[inside]]), prepend=-1)
