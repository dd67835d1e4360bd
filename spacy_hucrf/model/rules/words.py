"""What matching needs to know of each word type, computed once."""

import numpy as np

from ...kernels._table import Table
from ..features._atoms import hash_atoms
from ..features.featurizer import Tokens
from ..features.lexicon import folded, steps_of
from ..spelling import normalise
from ._matches import BLANK, LOWER_CASE, PARAGRAPH

_CAPACITY = 200_000


def exact(text: str) -> str:
    return text.replace("\u2019", "'")


class Words:
    """texts, rows: for each type, its normal spelling and its row for `_matches.pyx`"""

    def __init__(self) -> None:
        self._empty(0)

    def _empty(self, capacity: int) -> None:
        self._table = Table(None, capacity)
        self.texts, self.rows = np.empty(capacity, object), np.empty((capacity, 5), np.uint64)

    def types_of(self, tokens: Tokens) -> np.ndarray:
        """They hold until the next call."""
        keys = np.ascontiguousarray(tokens.rows[:, 0])
        types = self._table.find(keys)
        if types.min(initial=0) >= 0:
            return types
        new = np.unique(keys[types < 0])
        if self._table.size + len(new) > self._table.capacity:
            self._empty(max(_CAPACITY, len(new := np.unique(keys))))
        texts = tokens.spell(new.tolist())
        texts = texts if "".join(texts).isascii() else list(map(normalise, texts))
        own = slice(self._table.size, self._table.size + len(new))
        self.texts[own] = texts
        self.rows[own, :2] = steps_of(*hash_atoms(folded(texts)))
        self.rows[own, 2:4] = steps_of(*hash_atoms(list(map(exact, texts))))
        self.rows[own, 4] = list(map(_flags, texts))
        self._table.find(new, add=True)
        return self._table.find(keys)


def _flags(text: str) -> int:
    if text.strip():
        return LOWER_CASE if text.islower() else 0
    return BLANK | PARAGRAPH if text.count("\n") > 1 else BLANK
