"""Keeps the sentences of raw text that a model doubts most, less the junk."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ...corpus.junk import Junk
from ...corpus.known import letters
from ...corpus.labelled.split import as_doc
from ...corpus.raw import Record
from ...corpus.sentences import SHORT_RECORD, SPACE, WORD, Tokens, sentence_starts

MAX_TOKENS = SHORT_RECORD
NEAR = 0.7  # the share of their pairs of words that near-duplicates have in common
_PRIOR_TOKENS = 4  # the cost of opening a sentence at all
_BUCKETS = 1 << 22  # that the words are counted in
_COMMON = 1 / 5000  # the share of the text from which a word is common
_MIN_COUNT = 3
_COLUMNS: Any = ["LOWER", "LIKE_NUM"]
_ZEROS = str.maketrans("123456789", "0" * 9)


class Candidate(NamedTuple):
    """They compare by their worth, and the earlier of two equals is the better."""

    worth: float
    earliness: int
    key: str  # its `likeness_key`
    words: np.ndarray  # the keys of its words, in lower case
    doubts: np.ndarray  # of each word
    record: Record  # with the fields of its source, and its offset there


def likeness_key(text: str) -> str:
    return letters(text).translate(_ZEROS)


def word_pairs(words: np.ndarray) -> set[tuple[int, int]]:
    return set(itertools.pairwise([0, *words.tolist(), 0]))


class Sentence(NamedTuple):
    source: Record
    span: Span
    text: str
    solids: np.ndarray  # its tokens that are not white space, among those of all the Docs

    def as_record(self) -> Record:
        """With the fields of its source, and its offset there."""
        given = self.source.doc and as_doc(self.span).to_bytes()
        return Record(self.text, self.source.fields | {"offset": self.span.start_char}, given)


class Sentences:
    """Those of some records, without the white space around them. One Doc must have a token."""

    def __init__(self, records: list[Record], docs: list[Doc], split_lines: bool) -> None:
        self._records, self._docs, self.tokens = records, docs, Tokens.of(docs)
        self.starts = sentence_starts(self.tokens, by_layout=not split_lines)
        self.sizes = np.add.reduceat(self.tokens.kinds < SPACE, self.starts, dtype=int)

    def take(self, numbers: np.ndarray) -> Iterator[Sentence]:
        solids, edges = np.flatnonzero(self.tokens.kinds < SPACE), self.tokens.edges
        firsts = np.searchsorted(solids, self.starts[numbers])
        holders = np.searchsorted(edges, self.starts[numbers], "right") - 1
        for d, first, size in zip(holders, firsts, self.sizes[numbers], strict=True):
            own, record = solids[first : first + size], self._records[d]
            span = self._docs[d][own[0] - edges[d] : own[-1] + 1 - edges[d]]
            yield Sentence(record, span, record.text[span.start_char : span.end_char], own)


class Pool:
    """The `size` best sentences so far, each once.

    known: the `likeness_key`s of sentences to pass over
    """

    def __init__(self, size: int, known: set[str], junk: Junk, split_lines: bool) -> None:
        self._size, self._known, self._junk, self._split_lines = size, known, junk, split_lines
        # No boilerplate may fill the pool with its variants.
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._crowd = size // 100
        self._heap: list[Candidate] = []
        self._keys: set[str] = set()
        self._counts = np.zeros(_BUCKETS, np.uint32)
        self.n_sentences = self.n_words = 0

    def add(self, records: list[Record], docs: list[Doc], doubts: np.ndarray) -> None:
        """doubts: for each token of the Docs"""
        lower, is_number = np.concatenate([doc.to_array(_COLUMNS) for doc in docs]).T
        if not len(lower):
            return
        every = Sentences(records, docs, self._split_lines)
        starts, sizes, is_word = every.starts, every.sizes, every.tokens.kinds == WORD
        worths = np.add.reduceat(doubts, starts) / (sizes + _PRIOR_TOKENS)
        worths *= self._plainness(lower, is_word & (is_number == 0), starts)
        usable = np.flatnonzero((sizes > 0) & (sizes <= MAX_TOKENS) & (worths > self._floor))
        usable = usable[np.argsort(-worths[usable], kind="stable")]
        sentences = list(every.take(usable))
        for i in np.flatnonzero(~self._junk.is_random([x.text for x in sentences])).tolist():
            s, sentence = int(usable[i]), sentences[i]
            if worths[s] <= self._floor:
                break
            own, key = sentence.solids, likeness_key(sentence.text)
            if key in self._keys or key in self._known or self._junk.is_debris(sentence.text):
                continue
            pairs = word_pairs(words := lower[own])
            if sum(self._pairs[pair] >= self._crowd for pair in pairs) >= NEAR * len(pairs):
                continue
            record = sentence.as_record()
            found = Candidate(worths[s], -self.n_sentences - s, key, words, doubts[own], record)
            self._keys.add(key)
            self._pairs.update(pairs)
            heapq.heappush(self._heap, found)
            if len(self._heap) > self._size:
                self._drop_worst()
        self.n_sentences += int(np.count_nonzero(sizes))

    @property
    def _floor(self) -> float:
        """The worth that a sentence must pass to get in."""
        return self._heap[0].worth if len(self._heap) == self._size else -np.inf

    def _drop_worst(self) -> None:
        worst = heapq.heappop(self._heap)
        self._keys.remove(worst.key)
        for pair in word_pairs(worst.words):
            self._pairs[pair] -= 1
            if not self._pairs[pair]:
                del self._pairs[pair]

    def _plainness(self, lower: np.ndarray, words: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each sentence, from 0 to 1: its share of common words, against the usual share.

        A stray sentence in another language has next to none, and would be doubted most.
        """
        buckets = (lower % _BUCKETS).astype(np.intp)
        np.add.at(self._counts, buckets, np.uint32(1))
        self.n_words += len(lower)
        common = words & (self._counts[buckets] >= max(_MIN_COUNT, _COMMON * self.n_words))
        n_common, n_words = (np.add.reduceat(x, starts, dtype=int) for x in (common, words))
        usual = np.median(n_common / np.maximum(n_words, 1))
        if usual < 0.3:  # so little text, or a list of names, that no word is common
            return np.ones(len(starts))
        share = (n_common + usual) / (n_words + 1) / usual
        return np.minimum(share / 0.6, 1)

    def __iter__(self) -> Iterator[Candidate]:
        return iter(sorted(self._heap, reverse=True))
