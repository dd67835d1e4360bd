"""A folder of tokenised text: one vocabulary, and shards of word ids."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base import storage
from ..base.checks import whole
from ..base.contents import COUNTS, SOME, Contents, Schema, require, text, texts
from ..base.errors import HucrfError

INDEX = "shards.hucrf"
_VOCABULARY = "vocabulary.hucrf"


def _shard_index(file: Contents) -> None:
    file.value("lang", text)
    file.value("n_tokens", whole(1, 2**53))
    file.value("fingerprint", text)
    file.value("digests", lambda value: texts(value) and len(value) > 0)


def _vocabulary(file: Contents) -> None:
    file.value("digest", text)
    file.array("counts", "i8", file.strings("strings"), within=COUNTS)


def _shard(file: Contents) -> None:
    file.value("digest", text)
    require(file.array("ids", "u4", SOME)[-1] == 0, "its last line has no end")


SHARD_INDEX = Schema("vocabulary", _shard_index)
VOCABULARY = Schema("vocabulary", _vocabulary)
SHARD = Schema("shard", _shard)


def shard_name(i: int) -> str:
    return f"{i:05d}.hucrf"


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.data)
    return digest.hexdigest()[:16]


def _fingerprint(strings: np.ndarray, lang: str, digests: list[str]) -> str:
    return _digest(strings, storage.pack_strings([lang, *digests]))


def write_shards(
    folder: Path, lang: str, words: list[str], counts: np.ndarray, shards: Iterable[np.ndarray]
) -> None:
    """Fill `folder`. The index holds each part's digest, so parts of two runs cannot be mixed."""
    digests = []
    for i, ids in enumerate(shards):
        digests.append(_digest(ids))
        storage.write(folder / shard_name(i), "shard", {"digest": digests[-1]}, {"ids": ids})
    strings = storage.pack_strings(words)
    fingerprint = _fingerprint(strings, lang, digests)
    arrays = {"strings": strings, "counts": counts}
    storage.write(folder / _VOCABULARY, "vocabulary", {"digest": fingerprint}, arrays)
    index = {
        "lang": lang,
        "n_tokens": int(counts[1:].sum()),
        "fingerprint": fingerprint,
        "digests": digests,
    }
    storage.write(folder / INDEX, "vocabulary", index, {})


class Shards:
    """The output of `hucrf tokenize`. Opening it is cheap: the vocabulary is read on first use.

    Lines are shuffled across the whole text, so every shard is a fair sample of it.
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(path).absolute()
        index, _ = SHARD_INDEX.read(self.path / INDEX)
        self.lang: str = index["lang"]
        self.n_tokens: int = index["n_tokens"]  # without separators
        self.fingerprint: str = index["fingerprint"]
        self._digests: list[str] = index["digests"]

    def __len__(self) -> int:
        return len(self._digests)

    @cached_property
    def words(self) -> list[str]:
        """Token strings by id, most frequent first. Id 0 is the line separator, ""."""
        return storage.unpack_strings(self._vocabulary["strings"])

    @cached_property
    def counts(self) -> np.ndarray:
        """Occurrences of each id (int64). `counts[0]` is the number of lines."""
        return self._vocabulary["counts"]

    def ids(self, i: int) -> np.ndarray:
        """The word ids of shard `i` (uint32, read-only), each line followed by a 0."""
        ids = SHARD.read(self.path / shard_name(i), mmap=True)[1]["ids"]
        self._check(shard_name(i), _digest(ids) == self._digests[i])
        return ids

    @cached_property
    def _vocabulary(self) -> storage.Arrays:
        _, arrays = VOCABULARY.read(self.path / _VOCABULARY, mmap=True)
        fingerprint = _fingerprint(arrays["strings"], self.lang, self._digests)
        found = fingerprint, int(arrays["counts"][1:].sum())
        self._check(_VOCABULARY, found == (self.fingerprint, self.n_tokens))
        return arrays

    def _check(self, name: str, belongs: bool) -> None:
        if not belongs:
            raise HucrfError(
                f"{self.path / name} does not belong with {self.path / INDEX}. Make the folder "
                "again with `hucrf tokenize`."
            )
