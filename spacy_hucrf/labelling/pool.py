"""Reads raw text once, and keeps the sentences that a model doubts most, less the junk."""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IS_ALPHA, IS_PUNCT, IS_SPACE, LOWER, ORTH, SENT_START, SPACY
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..bulk.records import Record
from ..corpus.labelled.split import as_doc
from ..corpus.overlap import letters

MAX_TOKENS = 80
NEAR = 0.7  # the share of their pairs of words that near-duplicates have in common
_WRAPPED_LINE, _PROSE = 8, 60  # tokens: at least in such a line, and at most for each inner stop
_PRIOR_TOKENS = 4  # the cost of opening a sentence at all
_BUCKETS = 1 << 22  # that the words are counted in
_COMMON = 1 / 5000  # the share of the text from which a word is common
_MIN_COUNT = 3
_COLUMNS: Any = [ORTH, LOWER, IS_PUNCT, IS_SPACE, SENT_START, ENT_IOB, IS_ALPHA, SPACY]
_STOPS = Sentencizer.default_punct_chars
_ZEROS = str.maketrans("123456789", "0" * 9)
# Control characters, broken encodings, markup, code, and a character repeated on and on.
_JUNK = re.compile(
    r"[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffd]|[ÃÂ][\x80-\xbf]|â€|</\w+>|<\w+ \w+="
    r"|[{};]\s*[{}]|\w\([^()]*\);|(?:\|[^|]*){3}|([^\W\d])\1{5}|[A-Za-z0-9+/]{40}"
)
_LINK = re.compile(r"\S*(?:://|www\.)\S*")


class Candidate(NamedTuple):
    worth: float
    words: np.ndarray  # the keys of its words, in lower case
    doubts: np.ndarray  # of each word
    record: Record  # with the fields of its source, and its offset there


def likeness_key(text: str) -> str:
    return letters(text).translate(_ZEROS)


def word_pairs(words: np.ndarray) -> set[tuple[int, int]]:
    return set(itertools.pairwise([0, *words.tolist(), 0]))


def is_junk(text: str) -> bool:
    solid = len("".join(text.split()))
    return bool(_JUNK.search(text)) or sum(map(str.isalpha, _LINK.sub("", text))) < 0.4 * solid


class Pool:
    """The `size` best sentences so far, each once.

    known: the `likeness_key`s of sentences to pass over
    """

    def __init__(self, size: int, known: set[str], split_lines: bool) -> None:
        self._size, self._known, self._split_lines = size, known, split_lines
        # No boilerplate may fill the pool with its variants.
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._crowd = size // 100
        self._heap: list[tuple[float, int, str, Candidate]] = []
        self._keys: set[str] = set()
        self._counts = np.zeros(_BUCKETS, np.uint32)
        self.n_sentences = self.n_words = 0

    def add(self, records: list[Record], docs: list[Doc], doubts: np.ndarray) -> None:
        """doubts: for each token of the Docs"""
        tokens = np.concatenate([doc.to_array(_COLUMNS) for doc in docs])
        if not len(tokens):
            return
        edges = np.cumsum([0, *map(len, docs)])
        starts = _sentence_starts(tokens, edges, docs[0], self._split_lines)
        solid = tokens[:, 3] == 0
        sizes = np.add.reduceat(solid, starts, dtype=int)
        worths = np.add.reduceat(doubts, starts) / (sizes + _PRIOR_TOKENS)
        worths *= self._plainness(tokens, starts)
        ends = np.append(starts[1:], len(tokens))
        usable = np.flatnonzero((sizes > 0) & (sizes <= MAX_TOKENS) & (worths >= 0))
        for s in usable[np.argsort(-worths[usable], kind="stable")].tolist():
            if len(self._heap) == self._size and worths[s] <= self._heap[0][0]:
                break
            own = starts[s] + np.flatnonzero(solid[starts[s] : ends[s]])
            d = np.searchsorted(edges, own[0], "right") - 1
            span = docs[d][own[0] - edges[d] : own[-1] + 1 - edges[d]]
            text = records[d].text[span.start_char : span.end_char]
            key = likeness_key(text)
            if key in self._keys or key in self._known or is_junk(text):
                continue
            pairs = word_pairs(words := tokens[own, 1])
            if sum(self._pairs[pair] >= self._crowd for pair in pairs) >= NEAR * len(pairs):
                continue
            given = records[d].doc and as_doc(span).to_bytes()
            source = Record(text, records[d].fields | {"offset": span.start_char}, given)
            found = Candidate(worths[s], words, doubts[own], source)
            self._keys.add(key)
            self._pairs.update(pairs)
            heapq.heappush(self._heap, (found.worth, -self.n_sentences - s, key, found))
            if len(self._heap) > self._size:
                self._drop_worst()
        self.n_sentences += int(np.count_nonzero(sizes))

    def _drop_worst(self) -> None:
        _, _, key, worst = heapq.heappop(self._heap)
        self._keys.remove(key)
        for pair in word_pairs(worst.words):
            self._pairs[pair] -= 1
            if not self._pairs[pair]:
                del self._pairs[pair]

    def _plainness(self, tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each sentence, from 0 to 1: its share of common words, against the usual share.

        Gibberish and other languages have next to none, and are doubted most. They get -1.
        """
        buckets, words = (tokens[:, 1] % _BUCKETS).astype(np.intp), tokens[:, 6] == 1
        np.add.at(self._counts, buckets, np.uint32(1))
        self.n_words += len(tokens)
        common = words & (self._counts[buckets] >= max(_MIN_COUNT, _COMMON * self.n_words))
        n_common, n_words = (np.add.reduceat(x, starts, dtype=int) for x in (common, words))
        usual = np.median(n_common / np.maximum(n_words, 1))
        if usual < 0.3:  # so little text, or a list of names, that no word is common
            return np.ones(len(starts))
        share = (n_common + usual) / (n_words + 1) / usual
        return np.where(share < 0.25, -1, np.minimum(share / 0.6, 1))

    def __iter__(self) -> Iterator[Candidate]:
        return (entry[-1] for entry in sorted(self._heap, reverse=True))


def _wraps(breaks: np.ndarray, stops: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The line breaks that end a long line, in a Doc whose sentences often end inside lines."""
    inner = np.append(0, np.cumsum(stops & ~np.append(breaks[1:], True)))
    is_prose = np.repeat(_PROSE * np.diff(inner[edges]) >= np.diff(edges), np.diff(edges))
    ends = np.union1d(np.flatnonzero(breaks), edges)
    is_long = np.zeros(len(breaks) + 1, bool)
    is_long[ends[1:]] = np.diff(ends) > _WRAPPED_LINE
    return is_prose & is_long[:-1]


def _sentence_starts(
    tokens: np.ndarray, edges: np.ndarray, doc: Doc, split_lines: bool
) -> np.ndarray:
    """A Doc's own. Where it has none: at a line break or after a stop, but never in an entity."""
    words, _, punctuation, space, given, iob, _, spaced = tokens.T
    strings = doc.vocab.strings
    spaces = np.unique(words[space == 1])
    n_breaks = np.array([strings[key].count("\n") for key in spaces.tolist()])
    breaks, paragraphs = (np.isin(words, spaces[n_breaks > n]) for n in (0, 1))
    stops = np.isin(words, np.array([strings[mark] for mark in _STOPS], np.uint64))
    if not split_lines:
        breaks &= paragraphs | ~_wraps(breaks, stops, edges)
    starts = (given == 1) | (np.append(False, breaks[:-1]) & (given == 0) & (iob != 1))
    starts[edges[edges < len(tokens)]] = True
    places = np.arange(len(tokens))

    def latest(flags: np.ndarray) -> np.ndarray:
        return np.maximum.accumulate(np.where(flags, places, -1))

    is_word = (punctuation == 0) & (space == 0)
    first = np.flatnonzero(is_word)[1:]
    stop, word = latest(stops)[first], latest(is_word)[first - 1]
    first, stop = (x[(stop > word) & (word >= latest(starts)[first])] for x in (first, stop))
    # A quote or bracket that touches the word opens its sentence.
    after_gap = latest(np.append(True, (spaced | space)[:-1] == 1))[first]
    first = np.where(after_gap > stop, after_gap, first)
    starts[first[(given[first] == 0) & (iob[first] != 1)]] = True
    return np.flatnonzero(starts)
