from enum import IntEnum

import numpy as np

from ...kernels._features import Words

class Kind(IntEnum):
    WORD = 0
    LOWER = 1
    SHAPE = 2
    PREFIX = 3
    SUFFIX = 4
    NGRAMS = 5
    LISTED = 6

class Listing:
    width: int
    def __init__(
        self,
        keys: np.ndarray,
        lower_keys: np.ndarray,
        usual: np.ndarray,
        values: np.ndarray,
        vectors: np.ndarray,
    ) -> None: ...
    def row(self, text: str) -> int: ...

class Describer:
    def __init__(
        self, readings: list[tuple[int, int, int, int]], listing: Listing | None
    ) -> None: ...
    def describe(self, cache: Words, start: int, texts: list[str]) -> None: ...
