"""What raw text taught about each word: its clusters, its vector and its usual casing."""

from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ...base import storage
from ...base.contents import COUNTS, SOME, WEIGHTS, WIDTH, Contents, Schema
from ...base.errors import HucrfError
from ...base.folders import digest
from ...kernels._table import hash_strings
from ..spelling import normalise
from ._describe import Listing
from .templates import is_word_table_attribute

# A word that the raw text has less often leaves no trace in a model, unless it is in the labels.
MIN_COUNT = 3


def _words(file: Contents) -> None:
    n_words = file.strings("strings")
    file.array("counts", "i8", n_words, within=(1, COUNTS[1]))
    file.array("vectors", "f4 f8", n_words, WIDTH, within=WEIGHTS)
    for name in file.arrays:
        if name.startswith(("cluster", "brown")) and is_word_table_attribute(name):
            file.array(name, "i4 i2 i8", n_words, within=(-1, 2**31))


WORDS = Schema("words", _words)


def declare_word_table(file: Contents) -> int:
    """Optional. Returns the width of its vectors, or 0."""
    if not file.has("words"):
        return 0
    n_words = file.keys("words/keys", SOME)
    n_lowers = file.keys("words/lower_keys", SOME)
    file.array("words/usual", "i4", n_lowers, within=(0, n_words - 1))
    columns = storage.section(file.arrays, "words")
    for name in set(filter(is_word_table_attribute, columns)) - {"vector"}:
        file.array(f"words/{name}", "i2", n_words)
    if "vector" not in columns:
        return 0
    vectors = file.array("words/vector", "i1 u1", n_words, WIDTH)
    return vectors.shape[1] * (2 if vectors.dtype == np.uint8 else 1)


class WordTable:
    """A row for each word, found by the hash of its spelling.

    A word that is rare in one casing, such as a headline's, has the row of its usual casing.

    arrays: `keys`, a row's own spelling; `lower_keys` and `usual`, from a lower-cased spelling to a
        row; and a column for each attribute, with -1 for none. `vector` is int8, or uint8
        with two 4-bit values in each. Rows stand in order of frequency.
    """

    def __init__(self, arrays: storage.Arrays) -> None:
        self.arrays = arrays
        self.columns = [x for x in arrays if is_word_table_attribute(x) and x != "vector"]

    @cached_property
    def listing(self) -> Listing:
        """Its values are those of the `columns`."""
        keys, lowers, usual = (self.arrays[name] for name in ("keys", "lower_keys", "usual"))
        nothing = np.zeros((len(keys), 0), np.int8)
        values = np.column_stack([nothing, *(self.arrays[name] for name in self.columns)])
        vectors = np.ascontiguousarray(self.arrays.get("vector", nothing))
        return Listing(keys, lowers, usual, np.ascontiguousarray(values, np.int16), vectors)

    @classmethod
    def from_clusters(cls, folder: Path) -> "WordTable":
        """Read the words file that `hucrf cluster` wrote, for a model that normalises its text."""
        file = folder / "words.hucrf"
        return cls._read(file, file.is_file() and digest(file))

    @classmethod
    @lru_cache(maxsize=1)  # every fold of a cross-validation asks for it
    def _read(cls, file: Path, _digest: object) -> "WordTable":
        folder, (_, columns) = file.parent, WORDS.read(file)
        spellings = list(map(normalise, storage.unpack_strings(columns.pop("strings"))))
        # Of the words that look the same, the first is the most frequent.
        first_rows: dict[str, int] = {}
        for row in np.flatnonzero(columns["counts"] >= MIN_COUNT).tolist():
            first_rows.setdefault(spellings[row], row)
        if not first_rows:
            raise HucrfError(f"{folder} has no word that occurs {MIN_COUNT} times. Use more text.")
        strings, firsts = list(first_rows), np.array(list(first_rows.values()))
        columns = {name: column[firsts] for name, column in columns.items()}
        counts = columns.pop("counts").tolist()
        variants = defaultdict(list)
        for row, string in enumerate(strings):
            variants[string.lower()].append(row)
        casing = np.zeros(len(strings), np.int16)
        kept = np.zeros(len(strings), bool)
        usual = []
        for rows in variants.values():
            top = max(rows, key=counts.__getitem__)
            small = sum(counts[row] for row in rows if strings[row].islower())
            share = small / sum(counts[row] for row in rows)
            usual.append(top)
            for row in rows:
                casing[row] = 2 * sum(share > x for x in (0.02, 0.2, 0.6, 0.9))
                casing[row] += strings[top].isupper()
                kept[row] = counts[row] >= 0.2 * counts[top] or (
                    counts[row] >= 20 and not strings[row].isupper()
                )
        vectors = columns.pop("vectors")[kept]
        arrays = {name: column[kept].astype(np.int16) for name, column in columns.items()}
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
        return cls(
            arrays
            | {
                "keys": hash_strings(strings)[kept],
                "lower_keys": hash_strings(list(variants)),
                "usual": (np.cumsum(kept) - 1)[usual].astype(np.int32),
                "casing": casing[kept],
                "vector": np.rint(vectors * (127 / peaks)).astype(np.int8),
            }
        )

    def only(self, attributes: set[str]) -> "WordTable":
        """Without the columns that no template reads."""
        return WordTable(
            {
                name: array
                for name, array in self.arrays.items()
                if name in attributes or not is_word_table_attribute(name)
            }
        )

    def compacted(self, max_words: int) -> "WordTable":
        """The most frequent words, with 4-bit vectors."""
        arrays = {name: array[:max_words] for name, array in self.arrays.items()}
        kept = self.arrays["usual"] < max_words
        arrays |= {name: self.arrays[name][kept] for name in ("lower_keys", "usual")}
        if "vector" in arrays and arrays["vector"].dtype == np.int8 and self.listing.width % 2 == 0:
            vectors = arrays["vector"].astype(np.float32)
            # A third of a standard deviation is the step that loses least in 16 levels.
            steps = np.sqrt((vectors**2).mean(axis=1, keepdims=True)) / 3 + 1e-9
            levels = np.clip(np.floor(vectors / steps) + 8, 0, 15).astype(np.uint8)
            levels *= vectors.any(axis=1, keepdims=True)  # all 0, which no vector rounds to: none
            high, low = np.hsplit(levels, 2)
            arrays["vector"] = high << 4 | low
        return WordTable(arrays)
