"""What every method fits: each word's senses, and the rule that picks one for a token."""

from dataclasses import dataclass

import numpy as np

from ..base import storage
from . import _contexts


@dataclass(frozen=True)
class Window:
    """Which neighbours make a token's context, and how they are numbered as columns."""

    size: int  # words on each side
    context_of: np.ndarray  # [rows], int32
    positional: bool = True  # whether a word at -1 and the same word at +1 are two columns

    @property
    def n_columns(self) -> int:
        return (int(self.context_of.max()) + 1) * (2 * self.size if self.positional else 1)

    def columns(self, rows: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """[tokens, 2 * size]: the contexts at the positions `tokens` of the text `rows`."""
        stride = self.n_columns // (2 * self.size) if self.positional else 0
        out = np.empty((len(tokens), 2 * self.size), np.int32)
        _contexts.fill_windows(self.context_of[rows], tokens.astype(np.int32), stride, out)
        return out


@dataclass(frozen=True)
class Senses:
    """Senses are numbered word by word. A token takes the one whose centre best matches.

    The match is the dot product of the centre and the vector of the token's context.
    """

    window: Window
    n_senses: np.ndarray  # [rows], int32
    table: np.ndarray  # [columns, width]: a context's vector is the sum of its columns' rows
    centres: np.ndarray  # [senses of the words that have several, width]

    @classmethod
    def one_a_word(cls, window: Window) -> "Senses":
        nothing = np.zeros((0, 1), np.float32)
        return cls(window, np.ones(len(window.context_of), np.int32), nothing, nothing)

    def __len__(self) -> int:
        return int(self.n_senses.sum())

    @property
    def first(self) -> np.ndarray:
        """[rows]: the number of each word's first sense."""
        return np.cumsum(self.n_senses, dtype=np.int32) - self.n_senses

    @property
    def row_of(self) -> np.ndarray:
        """[senses]: each sense's word."""
        return np.repeat(np.arange(len(self.n_senses)), self.n_senses)

    def assign(self, rows: np.ndarray) -> np.ndarray:
        """The sense (int32) of each token of the text `rows`."""
        n_centres = np.where(self.n_senses > 1, self.n_senses, 0)
        first_centre = np.cumsum(n_centres, dtype=np.int32) - n_centres
        tokens = np.flatnonzero(n_centres[rows])
        chosen = np.empty(len(tokens), np.int32)
        _contexts.nearest_centres(
            self.window.columns(rows, tokens),
            self.table,
            self.centres,
            first_centre[rows[tokens]],
            n_centres[rows[tokens]],
            np.empty(self.table.shape[1], np.float32),
            chosen,
        )
        senses = self.first[rows]
        senses[tokens] += chosen
        return senses

    def pack(self) -> tuple[storage.Meta, storage.Arrays]:
        return {"window": self.window.size, "positional": self.window.positional}, {
            "context_of": self.window.context_of,
            "n_senses": self.n_senses,
            "table": self.table,
            "centres": self.centres,
        }

    @classmethod
    def unpack(cls, meta: storage.Meta, arrays: storage.Arrays) -> "Senses":
        window = Window(meta["window"], arrays["context_of"], meta["positional"])
        return cls(window, arrays["n_senses"], arrays["table"], arrays["centres"])


@dataclass(frozen=True)
class Clustering:
    """A method's result."""

    senses: Senses
    cluster_of: np.ndarray  # [senses]: the pseudo-label, or -1 for none
    paths: dict[str, str] | None = None  # each word's bit path, if the method grows a tree
