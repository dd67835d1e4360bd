"""Where a regular expression matches in running text, as over the tokens of 123-45-6789."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, repeat
from unicodedata import normalize

import numpy as np

from ._spelling import MAX_CHARACTERS

_WINDOW = 2000  # characters searched at a time, since a pattern may take quadratic time
# Anchors mark a word's ends, which running text lacks. The group is an escape or a set, to keep.
_ANCHORS = re.compile(r"\\[AZ]|[$^]|(\\.|\[\^?\]?(?:\\.|[^\]])*\])")
_GAPS = np.array(["", " ", "\n"], object)


def for_running_text(pattern: str) -> re.Pattern[str]:
    return re.compile(_ANCHORS.sub(r"\1", normalize("NFC", pattern)))


class RunningText:
    """Some documents' tokens as one string.

    words: the tokens' strings. spaces: whether one follows each.
    edges: the first token of each document to search, and its stop
    """

    def __init__(self, words: np.ndarray, spaces: np.ndarray, edges: np.ndarray) -> None:
        self.spaces, gaps = spaces, spaces.astype(np.uint8)
        gaps[edges[:, 1] - 1] = 2
        self._text = "".join(np.column_stack([words, _GAPS[gaps]]).ravel().tolist())
        sizes = np.fromiter(map(len, words), np.intp, len(words))
        self._ends = np.cumsum(sizes + (gaps > 0)) - (gaps > 0)
        self._starts = self._ends - sizes
        begins, ends = self._starts[edges[:, 0]], self._ends[edges[:, 1] - 1]
        counts = -((begins - ends) // _WINDOW)
        places = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        self._windows = np.repeat(begins, counts) + _WINDOW * places, np.repeat(ends, counts)

    @classmethod
    def both_ways(
        cls, words: np.ndarray, spaces: np.ndarray | None, lengths: list[int]
    ) -> Iterator["RunningText"]:
        """Text with a space after every token has lost its own, so it is also given closed up."""
        spaces = np.ones(len(words), bool) if spaces is None else spaces.astype(bool)
        stops = np.cumsum(lengths, dtype=int)
        if not len(edges := np.column_stack([stops - lengths, stops])[np.array(lengths) > 0]):
            return
        spaces[edges[:, 1] - 1] = True
        yield cls(words, spaces, edges)
        if (all_spaced := np.logical_and.reduceat(spaces, edges[:, 0])).any():
            is_word = np.fromiter(map(str.isalnum, words), bool, len(words))
            closed = np.append(is_word[:-1] & is_word[1:], False)
            if (again := all_spaced & ~np.logical_and.reduceat(is_word, edges[:, 0])).any():
                yield cls(words, closed, edges[again])

    def matches(self, pattern: re.Pattern[str], longest: int) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last token of each match that cuts no word. longest: in characters"""
        text, (begins, ends) = self._text, self._windows
        ends = np.minimum(begins + _WINDOW + longest, ends)
        found = map(pattern.finditer, repeat(text), begins.tolist(), ends.tolist())
        spans = np.array(list(map(re.Match.span, chain.from_iterable(found))), int).reshape(-1, 2)
        left, right = spans.T
        first = np.asarray(np.searchsorted(self._ends, left, "right"))
        last = np.asarray(np.searchsorted(self._starts, right)) - 1
        kept = (first <= last) & (left < right) & (right - left <= longest)
        left, right, first, last = left[kept], right[kept], first[kept], last[kept]
        opens, closes = left <= self._starts[first], right >= self._ends[last]
        for i in np.flatnonzero(~(opens & closes)).tolist():
            opens[i] |= not text[left[i] - 1].isalnum()
            closes[i] |= not text[right[i]].isalnum()
        return first[opens & closes], last[opens & closes]


class SpanningPatterns:
    """A match counts if it cuts no word. Across a space, none of its tokens may match on its own.

    So a pattern for one word, such as `.*ing`, does not spread over the word's neighbours.
    """

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = {
            name: (re.compile(pattern), for_running_text(pattern))
            for name, pattern in patterns.items()
        }

    def find(
        self, words: np.ndarray, spaces: np.ndarray | None, lengths: list[int]
    ) -> dict[str, np.ndarray]:
        """For each pattern, whether each token of some documents is in such a match.

        words: the tokens' strings. spaces: whether one follows each, if that is known.
        """
        marks = {name: np.zeros(len(words), bool) for name in self._patterns}
        for text in RunningText.both_ways(words, spaces, lengths):
            for name, (whole, running) in self._patterns.items():
                firsts, lasts = text.matches(running, MAX_CHARACTERS)
                for first, last in zip(firsts[firsts < lasts], lasts[firsts < lasts], strict=True):
                    spaced = text.spaces[first:last].any()
                    if not (spaced and any(map(whole.fullmatch, words[first : last + 1]))):
                        marks[name][first : last + 1] = True
        return marks
