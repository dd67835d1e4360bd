"""A pseudo-label for each token of the shards, and the model that gave it."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import layouts, storage
from ..corpus.shards import Shards, shard_name
from ..errors import HucrfError
from .senses import Clustering, Senses

if TYPE_CHECKING:
    from .text import Text

INDEX = "labels.hucrf"
_SENSES = "senses.hucrf"


def write_labels(folder: Path, text: "Text", clustering: Clustering, method: str) -> None:
    senses, cluster_of = clustering.senses, clustering.cluster_of.astype(np.int16)
    cluster_of[0] = -1  # the line separator
    stamp = hashlib.sha256(text.shards.fingerprint.encode() + cluster_of.tobytes()).hexdigest()[:16]
    task = partial(_label, folder, stamp)
    tallies = text.map(task, "Labelling tokens", senses, cluster_of=cluster_of)
    counts = sum(tallies, np.zeros(len(senses), np.int64))
    meta, arrays = senses.pack()
    arrays.update(
        cluster_of=cluster_of, counts=counts, strings=storage.pack_strings(text.lexicon.words)
    )
    storage.write(folder / _SENSES, "senses", {**meta, "stamp": stamp, "normalises": True}, arrays)
    _write_index(folder, text.shards, method, int(cluster_of.max()) + 1, stamp)


def write_given_labels(
    folder: Path, shards: Shards, labels: Iterable[np.ndarray], method: str
) -> None:
    """Save each shard's labels, which no clustering made. `method` must identify their source."""
    stamp, n_labels = hashlib.sha256(method.encode()).hexdigest()[:16], 0
    for i, own in enumerate(labels):
        n_labels = max(n_labels, int(own.max()) + 1)
        storage.write(
            folder / shard_name(i), "labels", {"stamp": stamp, "shard": i}, {"labels": own}
        )
    _write_index(folder, shards, method, n_labels, stamp)


def _write_index(folder: Path, shards: Shards, method: str, n_labels: int, stamp: str) -> None:
    index = {
        "method": method,
        "n_labels": n_labels,
        "shards_fingerprint": shards.fingerprint,
        "stamp": stamp,
    }
    storage.write(folder / INDEX, "labels", index, {})


def _label(
    folder: Path, stamp: str, i: int, rows: np.ndarray, senses: Senses, arrays: storage.Arrays
) -> np.ndarray:
    assigned = senses.assign(rows)
    labels = {"labels": arrays["cluster_of"][assigned]}
    storage.write(folder / shard_name(i), "labels", {"stamp": stamp, "shard": i}, labels)
    return np.bincount(assigned, minlength=len(senses))


class PseudoLabels:
    """The token-level output of `hucrf cluster`. Opening it is cheap."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path).absolute()
        index, _ = layouts.LABEL_INDEX.read(self.path / INDEX)
        self.method: str = index["method"]
        self.n_labels: int = index["n_labels"]
        self.shards_fingerprint: str = index["shards_fingerprint"]
        self.stamp: str = index["stamp"]

    def labels(self, i: int) -> np.ndarray:
        """Labels (int16) parallel to `Shards.ids(i)`: -1 for separators and unlabelled tokens."""
        return self._read(shard_name(i), layouts.LABELS, i)[1]["labels"]

    def check(self, shards: Shards) -> None:
        """Refuse shards other than those that were labelled."""
        if shards.fingerprint != self.shards_fingerprint:
            raise HucrfError(
                f"The clusters in {self.path} were not made from the shards in {shards.path}. "
                "Run `hucrf cluster` on those shards."
            )

    def read_senses(self) -> tuple[storage.Meta, storage.Arrays]:
        return self._read(_SENSES, layouts.SENSES, None)

    def _read(
        self, name: str, layout: layouts.Layout, shard: int | None
    ) -> tuple[storage.Meta, storage.Arrays]:
        meta, arrays = layout.read(self.path / name, mmap=True, n_labels=self.n_labels)
        if (meta.get("stamp"), meta.get("shard")) != (self.stamp, shard):
            raise HucrfError(
                f"{self.path / name} does not belong with {self.path / INDEX}. Make the folder "
                "again with `hucrf cluster`."
            )
        return meta, arrays
