"""What a tagger has found in a text."""

import heapq
import math
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

DECIMALS = 4  # of a confidence


class Found(NamedTuple):
    """An entity or a tagged token: its characters, and its tokens."""

    start: int
    end: int
    label: str
    first: int
    stop: int
    confidence: float | None = None


class Findings:
    """All of one text's, as an array of ROW whose labels are indices into a list.

    cats: each intent's probability, if the model has any. intent: the one that stands, if one does
    """

    cats: dict[str, float] | None = None
    intent: str | None = None

    def __init__(self, rows: np.ndarray, labels: list[str], n_tokens: int) -> None:
        self.rows, self.labels, self.n_tokens = rows, labels, n_tokens

    @property
    def intent_confidence(self) -> float | None:
        return round(self.cats[self.intent], DECIMALS) if self.cats and self.intent else None

    def ranking(self, n: int) -> list[tuple[str, float]]:
        ranked = heapq.nlargest(n, (self.cats or {}).items(), key=itemgetter(1))
        return [(name, round(p, DECIMALS)) for name, p in ranked]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Found]:
        for start, end, label, first, stop, p in self.rows.tolist():
            yield Found(start, end, self.labels[label], first, stop, None if math.isnan(p) else p)

    def drop_under(self, threshold: float) -> None:
        """Those that have no confidence stay."""
        self.rows = self.rows[~(self.rows["confidence"] < threshold)]
