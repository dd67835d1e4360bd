"""A pseudo-label for each token of the shards, and the model that gave it."""

import hashlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..base import storage
from ..base.checks import FLAG, whole
from ..base.contents import ANY, COUNTS, SOME, Contents, Schema, text
from ..base.errors import HucrfError
from ..corpus.shards import Shards, shard_name
from .lexicon import FIRST_WORD
from .senses import Clustering, Senses

if TYPE_CHECKING:
    from .text import Text

INDEX = "labels.hucrf"
_SENSES = "senses.hucrf"


def _label_index(file: Contents) -> None:
    file.value("n_labels", whole(0, 2**15))
    for name in ("method", "shards_fingerprint", "stamp"):
        file.value(name, text)


def _labels(file: Contents, n_labels: int) -> None:
    file.value("stamp", text)
    file.value("shard", whole(0))
    file.array("labels", "i2", SOME, within=(-1, n_labels - 1))


def _senses(file: Contents, n_labels: int) -> None:
    file.value("stamp", text)
    file.value("normalises", FLAG, default=False)
    window, positional = file.value("window", whole(1, 1000)), file.value("positional", FLAG)
    n_rows = FIRST_WORD + file.strings("strings")
    n_contexts = int(file.array("context_of", "i4", n_rows, within=(0, n_rows - 1)).max()) + 1
    n_senses = file.array("n_senses", "i4", n_rows, within=(1, 2**15))
    n_centres = int(n_senses[n_senses > 1].sum())
    n_columns = n_contexts * (2 * window if positional else 1)
    table = file.array("table", "f4", n_columns if n_centres else ANY, range(2**20))
    file.array("centres", "f4", n_centres, table.shape[1])
    file.array("cluster_of", "i2", int(n_senses.sum()), within=(-1, n_labels - 1))
    file.array("counts", "i8", int(n_senses.sum()), within=COUNTS)


LABEL_INDEX = Schema("labels", _label_index)
LABELS = Schema("labels", _labels)
SENSES = Schema("senses", _senses)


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
    index = {
        "method": method,
        "n_labels": int(cluster_of.max()) + 1,
        "shards_fingerprint": text.shards.fingerprint,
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
        index, _ = LABEL_INDEX.read(self.path / INDEX)
        self.method: str = index["method"]
        self.n_labels: int = index["n_labels"]
        self.shards_fingerprint: str = index["shards_fingerprint"]
        self.stamp: str = index["stamp"]

    def labels(self, i: int) -> np.ndarray:
        """Labels (int16) parallel to `Shards.ids(i)`: -1 for separators and unlabelled tokens."""
        return self._read(shard_name(i), LABELS, i)[1]["labels"]

    def check(self, shards: Shards) -> None:
        """Refuse shards other than those that were labelled."""
        if shards.fingerprint != self.shards_fingerprint:
            raise HucrfError(
                f"The clusters in {self.path} were not made from the shards in {shards.path}. "
                "Run `hucrf cluster` on those shards."
            )

    def read_senses(self) -> tuple[storage.Meta, storage.Arrays]:
        return self._read(_SENSES, SENSES, None)

    def _read(
        self, name: str, schema: Schema, shard: int | None
    ) -> tuple[storage.Meta, storage.Arrays]:
        meta, arrays = schema.read(self.path / name, mmap=True, n_labels=self.n_labels)
        if (meta.get("stamp"), meta.get("shard")) != (self.stamp, shard):
            raise HucrfError(
                f"{self.path / name} does not belong with {self.path / INDEX}. Make the folder "
                "again with `hucrf cluster`."
            )
        return meta, arrays
