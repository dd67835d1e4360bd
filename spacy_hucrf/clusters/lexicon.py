"""The word types that are clustered, each with a row number.

Row 0 is the line separator. Then come a few shapes, which stand in for rare words, and from
FIRST_WORD on the words, most frequent first.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..model import spelling

SHAPES = ("<Xx>", "<XX>", "<xx>", "<x-x>", "<00>", "<..>")
FIRST_WORD = 1 + len(SHAPES)

_DIGIT = re.compile(r"\d")


def normalise(word: str) -> str:
    return _DIGIT.sub("0", word)


def shape_row(word: str) -> int:
    if not word:
        return 0
    if "0" in word:
        shape = "<00>"
    elif word[0].isupper():
        shape = "<XX>" if word.isupper() else "<Xx>"
    elif word[0].isalpha():
        shape = "<x-x>" if "-" in word else "<xx>"
    else:
        shape = "<..>"
    return 1 + SHAPES.index(shape)


def rows_of(words: list[str], tokens: Iterable[str], respell: bool = False) -> np.ndarray:
    """The row (int32) of each token, given the lexicon's `words`.

    respell: whether a token that is not among them is looked up in its normal spelling
    """
    index = {word: row for row, word in enumerate(words, FIRST_WORD)}
    if respell:
        tokens = (t if normalise(t) in index else spelling.normalise(t) for t in tokens)
    return np.array([index.get(w) or shape_row(w) for w in map(normalise, tokens)], np.int32)


@dataclass(frozen=True)
class Lexicon:
    words: list[str]  # from FIRST_WORD on
    counts: np.ndarray  # [rows]
    row_of: np.ndarray  # [the shards' word ids]

    @classmethod
    def build(
        cls, tokens: list[str], counts: np.ndarray, min_count: int, max_words: int
    ) -> "Lexicon":
        totals: Counter[str] = Counter()
        for token, count in zip(tokens[1:], counts[1:].tolist(), strict=True):
            totals[normalise(token)] += count
        words = [word for word, count in totals.most_common(max_words) if count >= min_count]
        row_of = rows_of(words, tokens)
        row_counts = np.bincount(row_of, counts, FIRST_WORD + len(words)).astype(np.int64)
        return cls(words, row_counts, row_of)

    def __len__(self) -> int:
        return len(self.counts)

    def context_of(self, max_contexts: int) -> np.ndarray:
        """What each row counts as in a context: itself, or its shape if it is not frequent."""
        rare = [shape_row(word) for word in self.words[max_contexts:]]
        return np.concatenate([np.arange(len(self) - len(rare)), rare]).astype(np.int32)
