import numpy as np
from numpy.typing import ArrayLike

from ._table import Table

SPACE_FLAG: int
PARAGRAPH_FLAG: int
SEEKS_MENTIONS_FLAG: int
OFFSET_VIEW: int
BAG_VIEW: int
MENTION_VIEW: int

class Words:
    table: Table
    attributes: ArrayLike
    vectors: ArrayLike
    flags: ArrayLike
    def __init__(
        self, capacity: int, n_attributes: int, width: int, n_views: int, H: int
    ) -> None: ...

class Batch:
    words: Words
    n_tokens: int
    n_inputs: int
    bounds: np.ndarray
    @property
    def origins(self) -> np.ndarray: ...
    def distinct_attributes(self, start: int, stop: int) -> np.ndarray: ...
    def spread(self, path: np.ndarray, values: np.ndarray, gaps: np.ndarray) -> np.ndarray: ...

class Extractor:
    n_views: int
    n_conjunctions: int
    n_lexicons: int
    n_dense: int
    max_links: int
    max_keys: int
    def __init__(
        self,
        views: np.ndarray,
        view_ends: np.ndarray,
        columns: np.ndarray,
        seeds: np.ndarray,
        dense_ends: np.ndarray,
        dense: np.ndarray,
        conjunction_ends: np.ndarray,
        parts: np.ndarray,
        conjunction_seeds: np.ndarray,
        lexicons: list[tuple[Table, Table]],
    ) -> None: ...
    def batch(self, words: Words, tokens: np.ndarray, lengths: list[int]) -> Batch | None: ...
    def expand(
        self, batch: Batch, tokens: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
    def marks_of(self, batch: Batch) -> np.ndarray: ...
    def links_of(self, batch: Batch, t: int) -> list[tuple[int, int, float]]: ...

def any_bits(tokens: np.ndarray, column: int, bits: int) -> bool: ...
