import numpy as np
from numpy.typing import ArrayLike

from ._table import Table

SPACE_FLAG: int
PARAGRAPH_FLAG: int
OFFSET_VIEW: int
BAG_VIEW: int
MENTION_VIEW: int
MATCH_STARTS: tuple[int, int]
VIEW: np.dtype
FEATURE: np.dtype
DENSE: np.dtype
TOKEN_TEMPLATE: np.dtype
PART: np.dtype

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
    n_texts: int
    n_inputs: int
    bounds: np.ndarray
    max_listed: int
    def list_features(self, keys: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> None: ...
    def withhold(self, is_rare: np.ndarray) -> None: ...
    @property
    def origins(self) -> np.ndarray: ...
    @property
    def entries(self) -> np.ndarray: ...
    @property
    def token_attributes(self) -> np.ndarray: ...
    def distinct_attributes(self, start: int, stop: int) -> np.ndarray: ...
    def spread(self, path: np.ndarray, values: np.ndarray, gaps: np.ndarray) -> np.ndarray: ...

class Extractor:
    lexicons: list[tuple[Table, Table, bool]]
    splits_lines: bool
    n_views: int
    n_token_templates: int
    n_dense_templates: int
    n_lexicons: int
    n_given: int
    n_dense: int
    max_links: int
    max_keys: int
    def __init__(
        self,
        *,
        views: np.ndarray,
        features: np.ndarray,
        dense: np.ndarray,
        token_templates: np.ndarray,
        parts: np.ndarray,
        lexicons: list[tuple[Table, Table, bool]],
        phrase_column: int,
        has_line_starts: bool,
        n_given: int,
    ) -> None: ...
    def hide_matches(self, batch: Batch, words: float, matches: float, seed: int) -> None: ...
    def batch(self, words: Words, tokens: np.ndarray, lengths: list[int]) -> Batch | None: ...
    def expand(
        self, batch: Batch, tokens: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
    def links_of(self, batch: Batch, t: int) -> list[tuple[int, int, float]]: ...

def any_bits(tokens: np.ndarray, column: int, bits: int) -> bool: ...
