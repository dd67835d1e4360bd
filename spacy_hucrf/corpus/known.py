"""Finds known sentences in other text, however either is spaced, wrapped, cased or punctuated."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from spacy.tokens import Doc, Span

from ..base.folders import digest_of
from ..model.spelling import normalise
from .sentences import by_stops_alone, sentences

_ANCHOR = 24  # letters. A shorter sentence occurs inside others by chance, so it must match whole.
_ENOUGH = 80  # letters of a long sentence that prove a match
_COVERED = 0.8  # of a sentence's letters, that make it a piece of known text
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")  # a character that says as much as 3 letters
# Scripts from Devanagari to Burmese and Khmer write vowels as marks, which \w does not match.
_VOWEL_MARKS = "".join(
    x for x in map(chr, range(0x900, 0x1800)) if unicodedata.category(x).startswith("M")
)
_NOT_LETTERS = re.compile(rf"[^\w{_VOWEL_MARKS}]+|_+")
_BASE, _BITS = np.uint32(0x9E3779B1), 22  # of the anchors' hashes
_ENDS = [*map(ord, "\n\t\u3002\uff01\uff1f")]  # of a sentence
_STOPS = [*map(ord, ".!?\u0964")]  # which end one before a space


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())


def _by_anchor(texts: Iterable[str]) -> dict[str, set[str]]:
    """The texts that are long enough to be known inside others, by their first letters."""
    found: dict[str, set[str]] = {}
    for text in texts:
        if len(text) >= _ANCHOR:
            found.setdefault(text[:_ANCHOR], set()).add(text)
    return found


def _spelled(text: str) -> str:
    return letters(text) if text.isascii() else _DENSE.sub(lambda m: m[0] * 3, letters(text))


def _starts(words: Iterable[str]) -> Iterator[int]:
    return itertools.accumulate(map(len, words), initial=0)


class KnownText:
    """The sentences of some Docs, to be found in other Docs.

    pieces: whether to know their parts too, such as the lines that wrapping makes of them
    """

    def __init__(self, docs: Iterable[Doc], pieces: bool = False) -> None:
        self._whole: set[str] = set()
        self._pieces: set[str] = set()  # the letters from each token on
        for doc in docs:
            # Other text may be split as ours is, or by the rules for text without sentences.
            spans = [doc[:], *sentences(doc), *by_stops_alone(doc)]
            self._whole |= {_spelled(span.text) for span in spans} - {""}
            if pieces:
                text = "".join(words := [_spelled(token.text) for token in doc])
                starts = [at for at in _starts(words) if at + _ANCHOR <= len(text)]
                self._pieces.update(text[at : at + _ANCHOR] for at in starts)
        self._by_anchor = _by_anchor(self._whole)

    def found_in(self, spans: list[Span]) -> np.ndarray:
        """For each of a Doc's sentences: is it known, or does a known one run through it?"""
        words = [[_spelled(token.text) for token in span] for span in spans]
        texts = list(map("".join, words))
        found = np.array([text in self._whole for text in texts], bool)
        lengths = np.array(list(map(len, texts)), int)
        ends, text = np.cumsum(lengths), "".join(texts)
        covered = np.zeros(len(text), bool)
        for start in _starts(itertools.chain.from_iterable(words)):
            anchor = text[start : start + _ANCHOR]
            if anchor in self._pieces:
                covered[start : start + _ANCHOR] = True
            for known in self._by_anchor.get(anchor, ()):
                if text.startswith(known[:_ENOUGH], start):
                    agree = map(str.__eq__, known, text[start : start + len(known)])
                    end = start + sum(itertools.takewhile(bool, agree))
                    first, last = np.searchsorted(ends, [start + 1, end])
                    found[first : last + 1] = True
        totals = np.append(0, np.cumsum(covered))
        return found | (totals[ends] - totals[ends - lengths] > _COVERED * lengths)


class Withheld:
    """The sentences of `docs` that no `allowed` Doc holds, to be cut from untokenised text."""

    def __init__(self, docs: Iterable[Doc], allowed: Iterable[Doc] = ()) -> None:
        self._known = _spellings(docs) - _spellings(allowed)
        self._lengths = {key: set(map(len, own)) for key, own in _by_anchor(self._known).items()}
        self._hashes = _hash_anchors(_codes("".join(self._lengths)))[::_ANCHOR]

    @property
    def fingerprint(self) -> str:
        return digest_of(sorted(self._known))

    def without(self, lines: list[str]) -> list[str]:
        """What is left of lines in their normal spelling. A cut ends a line."""
        text = "\n".join(lines)
        if not (cuts := sorted(self._find(text))):
            return lines
        kept, at = [], 0
        for start, end in cuts:
            kept.append(text[at:start])
            at = max(at, end)
        pieces = "\n".join([*kept, text[at:]]).split("\n")
        return [line for line in pieces if any(map(str.isalnum, line))]

    def _find(self, text: str) -> Iterator[tuple[int, int]]:
        """The offsets of each match, from its first letter to its last."""
        folded = _folded(codes := _codes(text))
        places = np.flatnonzero(folded)
        spelled = _text(folded[places])
        is_anchor = np.zeros(1 << _BITS, bool)
        is_anchor[self._hashes] = True
        starts = np.flatnonzero(is_anchor[_hash_anchors(folded[places])]).tolist()
        tried = [
            (i, i + n) for i in starts for n in self._lengths.get(spelled[i : i + _ANCHOR], ())
        ]

        is_end = np.isin(codes, _ENDS)
        is_end[:-1] |= np.isin(codes[:-1], _STOPS) & (codes[1:] == ord(" "))
        bounds = np.unique([0, *np.searchsorted(places, np.flatnonzero(is_end)), len(places)])
        for apart in range(1, min(_ANCHOR, len(bounds))):
            pairs = np.column_stack([bounds[:-apart], bounds[apart:]])
            tried += pairs[pairs[:, 1] - pairs[:, 0] < _ANCHOR].tolist()
        for start, end in tried:
            if end <= len(spelled) and spelled[start:end] in self._known:
                yield places[start], places[end - 1] + 1


def _spellings(docs: Iterable[Doc]) -> set[str]:
    texts = (normalise(span.text) for doc in docs if len(doc) for span in sentences(doc))
    return {_text(_folded(_codes(text))).replace("\0", "") for text in texts} - {""}


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")


def _text(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le")


def _folded(codes: np.ndarray) -> np.ndarray:
    """For each character, the first of its `letters`, or 0 if it has none."""
    return _folding().take(codes, mode="clip")


@cache
def _folding() -> np.ndarray:
    return np.array([ord((letters(chr(i)) or "\0")[0]) for i in range(0x30000)], "<u4")


def _hash_anchors(codes: np.ndarray) -> np.ndarray:
    """A hash of the anchor that begins at each place."""
    hashes = np.zeros(max(len(codes) - _ANCHOR + 1, 0), np.uint32)
    for i in range(_ANCHOR):
        hashes += codes[i : i + len(hashes)]
        hashes *= _BASE
    return hashes >> (32 - _BITS)
