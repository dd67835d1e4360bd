"""Looks inside a folder of clusters: a word's senses, a cluster's members, new text's labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..base import storage
from ..base.errors import HucrfError
from ..corpus.shards import Shards
from .labels import PseudoLabels
from .lexicon import FIRST_WORD, SHAPES, rows_of
from .senses import Senses

Context = tuple[str, str, str]
_CONTEXT_WORDS = 6
_SEARCHED_SHARDS = 20


@dataclass(frozen=True)
class Member:
    """One sense of a word."""

    word: str
    sense: int  # from 1, the word's most frequent
    n_senses: int
    cluster: int  # -1 for none
    count: int

    def __str__(self) -> str:
        return f"{self.word}({self.sense})" if self.n_senses > 1 else self.word


class Clusters:
    """The model in a folder from `hucrf cluster`."""

    _shard_rows: np.ndarray | None = None

    def __init__(self, path: Path) -> None:
        self._labels = PseudoLabels(path)
        meta, arrays = self._labels.read_senses()
        self._senses = Senses.unpack(meta, arrays)
        self._words = storage.unpack_strings(arrays["strings"])
        self._respell: bool = meta.get("normalises", False)
        self._cluster_of, self._counts = arrays["cluster_of"], arrays["counts"]
        self._first, self._row_of = self._senses.first, self._senses.row_of

    def sizes(self) -> list[int]:
        """The number of tokens in each cluster."""
        sizes = np.bincount(self._cluster_of + 1, self._counts, self._labels.n_labels + 1)
        return sizes[1:].astype(np.int64).tolist()

    def members(self, cluster: int, limit: int = 20) -> list[Member]:
        """A cluster's most frequent words and senses."""
        if not 0 <= cluster < self._labels.n_labels:
            raise HucrfError(
                f"{self._labels.path} has no cluster {cluster}. Choose one from 0 to "
                f"{self._labels.n_labels - 1}."
            )
        senses = self._by_count(np.flatnonzero(self._cluster_of == cluster))
        return [self._member(sense) for sense in senses[:limit]]

    def senses(self, word: str) -> list[Member]:
        """A word's senses, most frequent first."""
        return [self._member(sense) for sense in self._senses_of(self._row(word))]

    def examples(self, shards: Shards, word: str, limit: int = 3) -> list[list[Context]]:
        """For each of `senses(word)`, up to `limit` distinct (text before, token, text after)."""
        self._labels.check(shards)
        row = self._row(word)
        if self._shard_rows is None:  # the check has shown that these are the same shards
            self._shard_rows = rows_of(self._words, shards.words)
        row_of = self._shard_rows
        found: dict[int, dict[Context, None]] = {s: {} for s in self._senses_of(row)}
        for i in range(min(len(shards), _SEARCHED_SHARDS)):
            ids = shards.ids(i)
            assigned = self._senses.assign(row_of[ids])
            for sense, contexts in found.items():
                for at in np.flatnonzero(assigned == sense).tolist():
                    if len(contexts) >= limit:
                        break
                    contexts[_context(shards.words, ids, at)] = None
            if all(len(contexts) >= limit for contexts in found.values()):
                break
        return [list(contexts) for contexts in found.values()]

    def label(self, sentences: Iterable[Sequence[str]]) -> np.ndarray:
        """The pseudo-label of each token of new text, end to end; -1 for none."""
        tokens = (word for words in sentences for word in (*words, ""))
        rows = rows_of(self._words, tokens, self._respell)
        return self._cluster_of[self._senses.assign(rows)[rows != 0]]

    def _row(self, word: str) -> int:
        row = int(rows_of(self._words, [word], self._respell)[0])
        if row < FIRST_WORD:
            raise HucrfError(
                f"{word!r} is not among the words clustered in {self._labels.path}. Mind its case, "
                "or cluster more text."
            )
        return row

    def _by_count(self, senses: np.ndarray) -> list[int]:
        senses = senses[self._counts[senses] > 0]
        return senses[np.argsort(-self._counts[senses], kind="stable")].tolist()

    def _senses_of(self, row: int) -> list[int]:
        return self._by_count(self._first[row] + np.arange(self._senses.n_senses[row]))

    def _member(self, sense: int) -> Member:
        row = self._row_of[sense]
        siblings = self._senses_of(row)
        return Member(
            self._words[row - FIRST_WORD] if row >= FIRST_WORD else SHAPES[row - 1],
            siblings.index(sense) + 1,
            len(siblings),
            int(self._cluster_of[sense]),
            int(self._counts[sense]),
        )


def _context(words: list[str], ids: np.ndarray, at: int) -> Context:
    def until_line_end(neighbours: np.ndarray) -> list[str]:
        near = [*neighbours[:_CONTEXT_WORDS].tolist(), 0]
        return [words[i] for i in near[: near.index(0)]]

    before, after = until_line_end(ids[:at][::-1]), until_line_end(ids[at + 1 :])
    return " ".join(reversed(before)), words[ids[at]], " ".join(after)
