"""The shards as rows of a lexicon, and the passes over them, each a map over shards."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..base import progress, storage
from ..corpus.shards import Shards
from ..executor import Executor
from .lexicon import Lexicon
from .senses import Senses, Window

# A task gets a shard's number, its text as rows, and the job's senses and further arrays.
_Task = Callable[[int, np.ndarray, Senses, storage.Arrays], Any]


class Text:
    """Workers find what a pass needs in a file in `scratch`, a folder that they can all read."""

    def __init__(self, shards: Shards, lexicon: Lexicon, executor: Executor, scratch: Path) -> None:
        self.shards = shards
        self.lexicon = lexicon
        # A single shard is not worth starting workers for, however its work is divided.
        self.executor = executor if len(shards) > 1 else Executor()
        self.scratch = scratch

    def rows(self, i: int) -> np.ndarray:
        return self.lexicon.row_of[self.shards.ids(i)]

    def map(
        self, task: _Task, description: str, senses: Senses, **more: np.ndarray
    ) -> Iterator[Any]:
        job = self.scratch / "job.hucrf"
        meta, arrays = senses.pack()
        storage.write(job, "senses", meta, {**arrays, **more, "row_of": self.lexicon.row_of})
        run = partial(_run, task, job, self.shards.path)
        n_shards = len(self.shards)
        return progress.track(self.executor.map(run, range(n_shards)), description, n_shards)

    def count(self, senses: Senses, window: Window) -> sparse.csr_array:
        """[senses, columns]: how often each sense meets each context in a positional `window`."""
        task = partial(_count, window.size)
        sums: list[sparse.csr_array] = []
        for counts in self.map(task, "Counting contexts", senses, counted_as=window.context_of):
            # Adding only matrices of like size keeps the work near linear in the text.
            while sums and sums[-1].nnz <= 2 * counts.nnz:
                counts = counts + sums.pop()
            sums.append(counts)
        while len(sums) > 1:
            sums.append(sums.pop() + sums.pop())
        return sums[0]

    def sample(
        self, window: Window, wanted: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """About `wanted[row]` contexts of each word: their rows, in order, and their columns."""
        rates = wanted / np.maximum(self.lexicon.counts, 1)
        senses = Senses.one_a_word(window)
        parts = self.map(partial(_sample, seed), "Sampling contexts", senses, rates=rates)
        rows, columns = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        return rows[order], columns[order]


def _run(task: _Task, job: Path, shards: Path, i: int) -> Any:
    meta, arrays = storage.read(job, "senses", mmap=True)
    rows = arrays["row_of"][Shards(shards).ids(i)]
    return task(i, rows, Senses.unpack(meta, arrays), arrays)


def _count(
    size: int, i: int, rows: np.ndarray, senses: Senses, arrays: storage.Arrays
) -> sparse.csr_array:
    window = Window(size, arrays["counted_as"])
    tokens = np.flatnonzero(rows)
    columns = window.columns(rows, tokens).ravel()
    cells = np.repeat(senses.assign(rows)[tokens], 2 * size), columns
    ones = sparse.coo_array(
        (np.ones(len(columns), np.int32), cells), (len(senses), window.n_columns)
    )
    return ones.tocsr()


def _sample(
    seed: int, i: int, rows: np.ndarray, senses: Senses, arrays: storage.Arrays
) -> tuple[np.ndarray, np.ndarray]:
    draws = np.random.default_rng([seed, i]).random(len(rows))
    tokens = np.flatnonzero(draws < arrays["rates"][rows])
    return rows[tokens], senses.window.columns(rows, tokens)
