"""What the language models are built of: blocks of text, windows on them, and trainable rows."""

from collections.abc import Iterable, Iterator

import numpy as np

from . import _loops

# A block's first and last MARGIN tokens are only context, for windows and a sense layer's reach.
MARGIN = 16
BODY = slice(MARGIN, -MARGIN)
BLOCK_TOKENS = 512


def padded(rows: np.ndarray) -> np.ndarray:
    """Lines of lexicon rows, each ended by row 0, as one block."""
    return np.pad(rows.astype(np.int32), MARGIN)


def blocks(rows: np.ndarray, size: int = BLOCK_TOKENS) -> Iterator[np.ndarray]:
    """Overlapping blocks whose bodies are `rows`."""
    whole = padded(rows)
    return (whole[start : start + size + 2 * MARGIN] for start in range(0, len(rows), size))


def windows(block: np.ndarray, offsets: Iterable[int]) -> np.ndarray:
    """[tokens, offsets]: each token's neighbours' places. Past its line they are a separator's."""
    steps = np.fromiter(offsets, np.int32)
    places = np.empty((len(block), len(steps)), np.int32)
    _loops.fill_windows(block, steps, places)
    return places


def gather(vectors: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The vectors at each row of `places`, side by side."""
    return vectors.take(places, axis=0).reshape(len(places), -1)


def scatter(d_gathered: np.ndarray, places: np.ndarray, d_vectors: np.ndarray) -> np.ndarray:
    """Add the gradient of `gather` to `d_vectors`."""
    _loops.add_rows(d_vectors, places.ravel(), d_gathered.reshape(places.size, -1))
    return d_vectors


class Rows:
    """A matrix trained by AdaGrad, at a share of the model's rate."""

    def __init__(self, values: np.ndarray, pace: float = 1) -> None:
        self.values = np.array(values, np.float32, order="C")
        self.squares = np.zeros(len(values), np.float32)
        self.pace = pace

    @classmethod
    def linear(cls, n_in: int, n_out: int, rng: np.random.Generator, pace: float = 1) -> "Rows":
        return cls(rng.normal(0, n_in**-0.5, (n_in, n_out)), pace)

    def descend(self, gradients: np.ndarray, rate: float, ids: np.ndarray | None = None) -> None:
        """Take a step in the rows `ids`, by default in all."""
        ids = np.arange(len(gradients), dtype=np.int32) if ids is None else ids
        gradients = np.ascontiguousarray(gradients)
        _loops.descend(self.values, self.squares, ids, gradients, rate * self.pace)
