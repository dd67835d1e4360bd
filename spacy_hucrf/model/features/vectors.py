"""Words' vectors in the pipeline's own table, which its user may change at any time.

spaCy gives no sign of a change: `set_vector` writes into the table. So the cache keeps, for each
word, the keys that it is looked up by and a hash of the vector that they gave.
"""

from typing import Any

import numpy as np

from ...base.errors import HucrfError
from ...kernels._table import first_found, hash_rows
from ..spelling import decompose
from ._spelling import without_digits

N_SOURCE_COLUMNS = 5  # four keys and the hash


class PipelineVectors:
    """decomposed: whether to try a word's decomposed spelling last"""

    def __init__(self, width: int, decomposed: bool) -> None:
        self.width, self.decomposed = width, decomposed
        self._computed_from: Any = None
        self._n_computed_tables = 0

    def find(self, texts: list[str], vocab: Any, sources: np.ndarray) -> np.ndarray:
        """Each word's vector, or zeros. Its row of `sources` is filled for `are_current`."""
        from spacy.strings import get_string_id

        vectors, keys = self._table(vocab), vector_keys(vocab, texts)
        if vectors.mode != "default":
            found = on_cpu(vectors.get_batch(keys))
            sources[:, -1] = self._number(vectors)
        else:
            last = list(map(decompose, texts)) if self.decomposed else texts
            words = list(map(without_digits, texts))
            for column, spellings in enumerate((keys, words, [x.lower() for x in words], last)):
                same = column > 0 and spellings == keys
                sources[:, column] = sources[:, 0] if same else list(map(get_string_id, spellings))
            rows = first_found(vectors.key2row, sources[:, :-1])
            found = np.zeros((len(rows), self.width), np.float32)
            found[rows >= 0] = on_cpu(vectors.data[rows[rows >= 0]])
            sources[:, -1] = _hashes(vectors, rows)
        if not (sound := np.isfinite(found).all(axis=1)).all():
            raise _not_finite(f"the vector for {texts[sound.argmin()]!r:.60}")
        return found

    def are_current(self, vocab: Any, sources: np.ndarray) -> bool:
        """Whether `find` would give the same for the words with these `sources`."""
        vectors = self._table(vocab)
        if vectors.mode != "default":
            return bool((sources[:, -1] == self._number(vectors)).all())
        hashes = _hashes(vectors, first_found(vectors.key2row, sources[:, :-1]))
        return hashes.tobytes() == sources[:, -1].tobytes()

    def _number(self, vectors: Any) -> int:
        """In place of the hash, for floret's vectors: spaCy can only replace their whole table."""
        table = getattr(vectors, "data", vectors)
        if table is not self._computed_from:
            self._computed_from = table
            self._n_computed_tables += 1
        return self._n_computed_tables

    def _table(self, vocab: Any) -> Any:
        if vocab is None or vocab.vectors.shape[1] != self.width:
            raise HucrfError(
                f"This tagger was trained with the pipeline's {self.width}-wide vectors, which "
                "this pipeline lacks. Load the vectors that it was trained with."
            )
        return vocab.vectors


def vector_keys(vocab: Any, words: list[str]) -> list[str]:
    """What the table is keyed by: the words or, as `vectors.attr` may say, their norms, say."""
    from spacy.attrs import ORTH

    attribute = getattr(vocab.vectors, "attr", ORTH)
    getter = vocab.lex_attr_getters.get(attribute) if attribute != ORTH else None
    return words if getter is None else list(map(str, map(getter, words)))


def on_cpu(array: Any) -> np.ndarray:
    """An array on the GPU has `get`, and refuses to be converted."""
    return array.get() if hasattr(array, "get") else np.asarray(array)


def check_finite(vectors: Any) -> None:
    """Refuse a table before training on it, and not when a rare word comes up in use."""
    table = on_cpu(getattr(vectors, "data", np.zeros((0, 0))))
    if not (sound := np.isfinite(table).all(axis=1)).all():
        raise _not_finite(f"row {sound.argmin()}")


def _not_finite(place: str) -> HucrfError:
    return HucrfError(
        f"The pipeline's vectors hold NaN or infinity, in {place}. Mend them, as with "
        "`numpy.nan_to_num(nlp.vocab.vectors.data, copy=False)`."
    )


def _hashes(vectors: Any, rows: np.ndarray) -> np.ndarray:
    table = vectors.data
    if len(table) and not (isinstance(table, np.ndarray) and table.flags.c_contiguous):
        table, rows = table[rows], np.where(rows >= 0, np.arange(len(rows)), -1)
    return hash_rows(np.ascontiguousarray(on_cpu(table)).view(np.uint8), rows) + np.uint64(
        vectors.attr
    )
