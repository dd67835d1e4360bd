"""A word's senses as the paper finds them: k-means on its projected contexts.

Centres are added one at a time for as long as a test says that the new one is worth having.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..clusters.kmeans import unit
from ..clusters.settings import ClusterSettings

_ITERATIONS = 8
_MIN_SENSE_TOKENS = 5
_THRESHOLD_COSINE = 0.0
_MIN_GAP = 0.1


def split(word: int, contexts: np.ndarray, settings: ClusterSettings) -> np.ndarray:
    """The centres of a word's senses, from its `contexts` [tokens, positions, rank]."""
    rng = np.random.default_rng([settings.seed, word])
    left, right = (side.sum(axis=1) for side in np.split(contexts, 2, axis=1))
    points = unit(left + right)
    n, rank = points.shape
    # The gap statistic's reference: true senses tie a token's left context to its right one.
    shuffled = _grow(unit(left + rng.permutation(right)), rng)
    reference_gains = (np.log(old[2] / new[2]) for old, new in pairwise(shuffled))
    fits = _grow(points, rng)
    centres, sizes, spread = next(fits)
    while len(centres) < settings.max_senses:
        new_centres, new_sizes, new_spread = next(fits)
        gain = np.log(spread / new_spread)
        if new_sizes.min() < _MIN_SENSE_TOKENS:
            break
        if settings.sense_test == "bic":  # of spherical Gaussians with one variance
            choice = new_sizes @ np.log(new_sizes) - sizes @ np.log(sizes)
            worthwhile = choice + rank / 2 * (n * gain - np.log(n)) > 0
        elif settings.sense_test == "gap":
            worthwhile = gain - next(reference_gains) > _MIN_GAP
        else:  # As in DP-means, a centre must lie beyond a fixed distance from all others.
            cosines = (new_centres @ new_centres.T)[np.triu_indices(len(new_centres), 1)]
            worthwhile = cosines.max() < _THRESHOLD_COSINE
        if not worthwhile:
            break
        centres, sizes, spread = new_centres, new_sizes, new_spread
    return centres


def _grow(
    points: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Spherical k-means for k = 1, 2, ...: the centres, their sizes and the mean distance."""
    centres = unit(points.sum(axis=0, keepdims=True))
    while True:
        cosines = points @ centres.T
        distances = np.maximum(1 - cosines.max(axis=1), 1e-6).astype(np.float64)
        yield centres, np.bincount(cosines.argmax(axis=1), minlength=len(centres)), distances.mean()
        centres = np.vstack([centres, rng.choice(points, p=distances / distances.sum())])
        one_hot = np.eye(len(centres), dtype=np.float32)
        for _ in range(_ITERATIONS):
            centres = unit(one_hot[(points @ centres.T).argmax(axis=1)].T @ points)
