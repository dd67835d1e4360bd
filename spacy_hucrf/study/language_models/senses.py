"""The sense layers that Gouws (2012) proposes: a vector for each occurrence of a word.

They see the REACH words before the occurrence in its line. A look ahead would show the language
model the word that it must predict.
"""

from collections.abc import Callable

import numpy as np

from . import _loops
from .blocks import Rows, gather, scatter, windows

REACH = 10
NEIGHBOURS = 3  # that the recursive layer folds in
PACE = 0.3

# Takes the gradient in the occurrences' vectors and a rate. It steps, and gives that in the words'.
Learn = Callable[[np.ndarray, float], np.ndarray]


class SenseLayer:
    """No layer: an occurrence has its word's vector. The words' rows are in order of frequency."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.weights: dict[str, Rows] = {}

    def __call__(self, vectors: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, Learn]:
        return vectors, lambda d_senses, rate: d_senses


class Convolutional(SenseLayer):
    """sense = e + tanh([e; pooled] · merge), with e the word's vector.

    `pooled` is the maximum, over the earlier places j, of [e(j - 1); e(j)] · filters.
    """

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.weights = {
            name: Rows.linear(2 * width, width, rng, PACE) for name in ("filters", "merge")
        }

    def __call__(self, vectors: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, Learn]:
        filters, merge = self.weights["filters"], self.weights["merge"]
        places = windows(block, (-1, 0))
        # A separator stands for the start of the next line too, which must not see this one.
        places[block == 0, 0] = places[block == 0, 1]
        pairs = gather(vectors, places)
        pooled, winners = np.empty_like(vectors), np.empty(vectors.shape, np.int32)
        _loops.max_pool(pairs @ filters.values, windows(block, range(-REACH, 0)), pooled, winners)
        both = np.hstack([vectors, pooled])
        change = np.tanh(both @ merge.values) * (block != 0)[:, None]

        def learn(d_senses: np.ndarray, rate: float) -> np.ndarray:
            d_merged = d_senses * (1 - change**2) * (block != 0)[:, None]
            d_own, d_pooled = np.hsplit(d_merged @ merge.values.T, 2)
            d_filtered = np.zeros_like(vectors)
            _loops.unpool(np.ascontiguousarray(d_pooled), winners, d_filtered)
            d_vectors = scatter(d_filtered @ filters.values.T, places, d_senses + d_own)
            merge.descend(both.T @ d_merged, rate)
            filters.descend(pairs.T @ d_filtered, rate)
            return d_vectors

        return vectors + change, learn


class Recursive(SenseLayer):
    """sense starts as the word's vector, and takes in each of its most discriminative neighbours:

    sense += tanh([sense; the neighbour's vector] · merge)

    Those are the rarest, and the very rarest comes last.
    """

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.weights = {"merge": Rows.linear(2 * width, width, rng, PACE)}

    def __call__(self, vectors: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, Learn]:
        merge, is_word = self.weights["merge"], (block != 0)[:, None]
        earlier = windows(block, range(-REACH, 0))
        rarest = np.argsort(block[earlier], axis=1, kind="stable")[:, -NEIGHBOURS:]
        senses, steps = vectors, []
        for places in np.take_along_axis(earlier, rarest, axis=1).T:
            both = np.hstack([senses, vectors[places]])
            change = np.tanh(both @ merge.values) * is_word
            senses = senses + change
            steps.append((places, both, change))

        def learn(d_senses: np.ndarray, rate: float) -> np.ndarray:
            d_vectors, d_merge = np.zeros_like(vectors), np.zeros_like(merge.values)
            for places, both, change in reversed(steps):
                d_merged = d_senses * (1 - change**2) * is_word
                d_own, d_neighbours = np.hsplit(d_merged @ merge.values.T, 2)
                d_merge += both.T @ d_merged
                scatter(np.ascontiguousarray(d_neighbours), places, d_vectors)
                d_senses = d_senses + d_own
            merge.descend(d_merge, rate)
            return d_vectors + d_senses

        return senses, learn


SENSE_LAYERS = {"none": SenseLayer, "convolutional": Convolutional, "recursive": Recursive}
