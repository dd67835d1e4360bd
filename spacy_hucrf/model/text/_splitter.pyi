import numpy as np
from spacy.strings import StringStore

from .patterns import Patterns

class Tokens:
    keys: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    lengths: list[int]
    def spell(self, keys: list[int]) -> list[str]: ...

class Splitter:
    max_size: int
    def __init__(self, patterns: Patterns, max_size: int = ..., longest: int = 0) -> None: ...
    @property
    def size(self) -> int: ...
    def split(self, strings: list[str]) -> Tokens: ...
    def for_doc(
        self, text: str, strings: StringStore | None
    ) -> tuple[list[int | str], list[bool], list[tuple[int, str]]]: ...
