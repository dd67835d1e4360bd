"""Where a regular expression matches several tokens together, as in 123-45-6789."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise

import numpy as np

from ._spelling import MAX_CHARACTERS

_WINDOW = 2000  # characters searched at a time, since a pattern may take quadratic time
# Anchors mark a word's ends, which running text lacks. The group is an escape or a set, to keep.
_ANCHORS = re.compile(r"\\[AZ]|[$^]|(\\.|\[\^?\]?(?:\\.|[^\]])*\])")


class SpanningPatterns:
    """A match counts if it cuts no word. Across a space, none of its tokens may match on its own.

    So a pattern for one word, such as `.*ing`, does not spread over the word's neighbours.
    """

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = {
            name: (re.compile(pattern), re.compile(_ANCHORS.sub(r"\1", pattern)))
            for name, pattern in patterns.items()
        }

    def find(
        self, words: np.ndarray, spaces: np.ndarray | None, lengths: list[int]
    ) -> dict[str, np.ndarray]:
        """For each pattern, whether each token of some documents is in such a match.

        words: the tokens' strings. spaces: whether one follows each, if that is known.
        """
        marks = {name: np.zeros(len(words), bool) for name in self._patterns}
        spaces = np.ones(len(words), bool) if spaces is None else spaces.astype(bool)
        for start, stop in pairwise(np.cumsum([0, *lengths]).tolist()):
            own = words[start:stop]
            for gaps in _spacings(own, spaces[start:stop]) if len(own) > 1 else ():
                text = "".join(own + np.array(["", " "], object)[gaps.view(np.uint8)])
                sizes = np.fromiter(map(len, own), np.intp, len(own))
                ends = np.cumsum(sizes + gaps) - gaps
                for name, (whole, running) in self._patterns.items():
                    for first, last in _matches(running, text, ends - sizes, ends):
                        spaced = gaps[first:last].any()
                        if not (spaced and any(map(whole.fullmatch, own[first : last + 1]))):
                            marks[name][start + first : start + last + 1] = True
        return marks


def _spacings(words: np.ndarray, spaces: np.ndarray) -> list[np.ndarray]:
    """Text with a space after every token has lost its own, so it is also tried closed up."""
    if not spaces[:-1].all():
        return [spaces]
    is_word = np.fromiter(map(str.isalnum, words), bool, len(words))
    return [spaces, np.append(is_word[:-1] & is_word[1:], False)]


def _matches(
    pattern: re.Pattern[str], text: str, starts: np.ndarray, ends: np.ndarray
) -> Iterator[tuple[int, int]]:
    """The first and the last token of each match that has several."""
    found = chain.from_iterable(
        pattern.finditer(text, at, at + _WINDOW + MAX_CHARACTERS)
        for at in range(0, len(text), _WINDOW)
    )
    if not (spans := list(map(re.Match.span, found))):
        return
    left, right = np.array(spans).T
    first = np.asarray(np.searchsorted(ends, left, "right"))
    last = np.asarray(np.searchsorted(starts, right)) - 1
    for i in np.flatnonzero((first < last) & (right - left <= MAX_CHARACTERS)):
        opens = left[i] <= starts[first[i]] or not text[left[i] - 1].isalnum()
        if opens and (right[i] >= ends[last[i]] or not text[right[i]].isalnum()):
            yield first[i], last[i]
