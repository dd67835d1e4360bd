"""Where sentences start: where the text marks it, after a stop, and at a line break."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.lang.lex_attrs import is_punct
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span

WORD, PUNCTUATION, STOP, SPACE, LINE_BREAK, PARAGRAPH_BREAK = range(6)  # the kinds of token
SHORT_RECORD = 80  # tokens, at most
_WRAPPED_LINE, _PROSE = 8, 60  # tokens: at least in such a line, and at most for each inner stop
_INSIDE = 1  # ENT_IOB of a token that continues an entity


@lru_cache(maxsize=2**16)
def kind_of(token: str) -> int:
    """By its text, since the bare Vocab of a DocBin knows nothing of its words."""
    if token.isspace():
        return min(SPACE + token.count("\n"), PARAGRAPH_BREAK)
    if token in Sentencizer.default_punct_chars:
        return STOP
    return PUNCTUATION if is_punct(token) else WORD


class Tokens(NamedTuple):
    """Some texts end to end, with a value for each token in every field but `edges`."""

    kinds: np.ndarray
    spaced: np.ndarray  # whether a space follows
    marked: np.ndarray  # whether a sentence is known to start here
    free: np.ndarray  # whether one may: it is not known not to, and no entity runs on
    edges: np.ndarray  # where the texts start, and the number of tokens

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Tokens":
        columns: Any = ["ORTH", "SPACY", "SENT_START", "ENT_IOB"]
        words, spaces, given, iob = np.concatenate([doc.to_array(columns) for doc in docs]).T
        distinct, index = np.unique(words, return_inverse=True)
        strings = docs[0].vocab.strings
        kinds = np.array([kind_of(strings[key]) for key in distinct.tolist()], int)[index]
        edges = np.cumsum([0, *map(len, docs)])
        return cls(kinds, spaces == 1, given == 1, (given == 0) & (iob != _INSIDE), edges)


def given_sentences(doc: Doc) -> list[Span]:
    """Those that a Doc marks. Without any, it is one sentence."""
    return list(doc.sents) if doc.has_annotation("SENT_START") else [doc[:]]


def sentences(doc: Doc) -> list[Span]:
    """A Doc's own sentences, or else its lines, split at full stops and the like."""
    return list(doc.sents) if doc.has_annotation("SENT_START") else _spans(doc, Tokens.of([doc]))


def by_stops_alone(doc: Doc) -> list[Span]:
    """As if the Doc were one line, with no sentences and no entities marked."""
    tokens, every = Tokens.of([doc]), np.ones(len(doc), bool)
    kinds = np.minimum(tokens.kinds, SPACE)
    return _spans(doc, tokens._replace(kinds=kinds, marked=~every, free=every))


def _spans(doc: Doc, tokens: Tokens) -> list[Span]:
    return [doc[a:b] for a, b in pairwise([*sentence_starts(tokens).tolist(), len(doc)])]


def sentence_starts(tokens: Tokens, by_layout: bool = False) -> np.ndarray:
    """The index of each sentence's first token.

    by_layout: whether wrapped prose runs on over its line ends, and a short text or paragraph of
        several lines is one sentence
    """
    kinds, spaced, marked, free, edges = tokens
    solid, stops, breaks = kinds < SPACE, kinds == STOP, kinds >= LINE_BREAK
    whole = np.zeros(len(kinds), bool)
    if by_layout:
        paragraphs = kinds == PARAGRAPH_BREAK
        wraps = _wraps(breaks, stops, edges) & ~paragraphs
        for bounds in np.unique(edges), np.union1d(edges, np.flatnonzero(paragraphs) + 1):
            whole |= _in_short_records(bounds, solid, breaks, wraps, stops)
        breaks &= ~wraps
    starts = marked | (np.append(False, breaks[:-1]) & free)
    starts[edges[edges < len(kinds)]] = True
    places = np.arange(len(kinds))

    def latest(flags: np.ndarray) -> np.ndarray:
        return np.maximum.accumulate(np.where(flags, places, -1))

    words = np.flatnonzero(kinds == WORD)
    first, previous, stop = words[1:], words[:-1], latest(stops)[words[1:]]
    is_next = (stop > previous) & (previous >= latest(starts)[first])
    first, stop = first[is_next], stop[is_next]
    # A quote or bracket that touches the word opens its sentence.
    after_gap = latest(np.append(True, (spaced | ~solid)[:-1]))[first]
    first = np.where(after_gap > stop, after_gap, first)
    starts[first[free[first]]] = True
    return np.flatnonzero(starts & ~whole)


def _wraps(breaks: np.ndarray, stops: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The line breaks that end a long line, in a text whose sentences often end inside lines."""
    inner = np.append(0, np.cumsum(stops & ~np.append(breaks[1:], True)))
    is_prose = np.repeat(_PROSE * np.diff(inner[edges]) >= np.diff(edges), np.diff(edges))
    ends = np.union1d(np.flatnonzero(breaks), edges)
    is_long = np.zeros(len(breaks) + 1, bool)
    is_long[ends[1:]] = np.diff(ends) > _WRAPPED_LINE
    return is_prose & is_long[:-1]


def _in_short_records(
    bounds: np.ndarray, solid: np.ndarray, breaks: np.ndarray, wraps: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """The tokens after the first of each short part with several lines, such as an address.

    Prose is no such part: all its line breaks are wraps, and it ends in a stop.
    bounds: where the parts start, and the number of tokens
    """
    solids = np.flatnonzero(solid)
    if not len(solids):
        return np.zeros(len(solid), bool)
    at = np.searchsorted(solids, bounds)
    first, last = solids[np.minimum(at[:-1], len(solids) - 1)], solids[at[1:] - 1]

    def inside(flags: np.ndarray) -> np.ndarray:
        total = np.cumsum(flags)
        return total[last] > total[first]

    is_prose = ~inside(breaks & ~wraps) & (stops[last] | stops[last - 1])  # a quote may follow
    found = np.repeat((np.diff(at) <= SHORT_RECORD) & inside(breaks) & ~is_prose, np.diff(bounds))
    found[bounds[:-1]] = False
    return found
