"""Finds known sentences in other text, however either is spaced, cased or punctuated."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span

_ANCHOR = 24  # letters. A shorter sentence occurs inside others by chance, so it must match whole.
_ENOUGH = 80  # letters of a long sentence that prove a match
_NOT_LETTERS = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())


def sentences(doc: Doc) -> list[Span]:
    """A Doc's own sentences, or else its lines, split at full stops and the like."""
    if doc.has_annotation("SENT_START"):
        return list(doc.sents)
    starts = Sentencizer().predict([doc])[0]
    cuts = [t.i for t in doc[1:] if starts[t.i] or "\n" in doc[t.i - 1].text]
    cuts = [i for i in cuts if doc[i].ent_iob_ != "I"]
    return [doc[start:end] for start, end in pairwise([0, *cuts, len(doc)])]


class KnownText:
    """The sentences of some Docs."""

    def __init__(self, docs: Iterable[Doc]) -> None:
        self._whole: set[str] = set()
        self._by_anchor: dict[str, set[str]] = {}
        for doc in docs:
            # Other text may be split as ours is, or by the rules for text without sentences.
            spans = [doc[:], *sentences(doc), *(Sentencizer(overwrite=True)(doc.copy()).sents)]
            for text in {letters(span.text) for span in spans} - {""}:
                self._whole.add(text)
                if len(text) >= _ANCHOR:
                    self._by_anchor.setdefault(text[:_ANCHOR], set()).add(text[:_ENOUGH])

    def found_in(self, spans: list[Span]) -> np.ndarray:
        """For each of a Doc's sentences: is it known, or does a known one run through it?"""
        words = [[letters(token.text) for token in span] for span in spans]
        texts = list(map("".join, words))
        found = np.array([text in self._whole for text in texts], bool)
        ends = np.cumsum(list(map(len, texts)))
        lengths = map(len, itertools.chain.from_iterable(words))
        for start, end in self._matches("".join(texts), itertools.accumulate(lengths, initial=0)):
            found[np.searchsorted(ends, start, "right") : np.searchsorted(ends, end) + 1] = True
        return found

    def _matches(self, text: str, starts: Iterable[int]) -> Iterator[tuple[int, int]]:
        for start in starts:
            for known in self._by_anchor.get(text[start : start + _ANCHOR], ()):
                if text.startswith(known, start):
                    yield start, start + len(known)
