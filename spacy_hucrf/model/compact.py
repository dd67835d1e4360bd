"""A small copy of a model, for shipping."""

import zlib

import numpy as np

from ..kernels._parameters import INPUT_PARTS
from ..kernels._rows import FrozenRows
from .features.featurizer import Featurizer
from .hucrf import Hucrf

MAX_BYTES = 4_350_000  # of the rows of 64 units, as a wheel compresses them
MAX_WORDS = 150_000
_BYTES_A_ROW = 8.7  # for its key and its scale
_LEAST_SIZE = 0.7  # of a row that is kept: its root mean square, in steps
_SAMPLE = 3000  # rows, from which the size of all is estimated


def compacted(model: Hucrf, max_bytes: int = MAX_BYTES) -> Hucrf:
    """Fold the learned and the pre-trained rows into one table, rounded as finely as fits."""
    full = model.featurizer
    words = full.words.compacted(MAX_WORDS) if full.words else None
    featurizer = Featurizer(
        full.templates,
        full.patterns,
        words,
        full.lexicons,
        full.pipeline_width,
        full.subwords,
        full.normalises,
        full.marks_phrases,
    )
    small = Hucrf(
        featurizer,
        model.scheme,
        model.hidden,
        model.settings,
        model.seed,
        _rows_within(model, max_bytes * max(model.width / 64, 1)),
        model.n_extra,
        model.n_layers,
        model.intents,
    )
    averaged = model.parameters.averaged()
    for name in (*INPUT_PARTS, "chains", "intents"):
        setattr(small.parameters, name, getattr(averaged, name))
    small.parameters.mixing.values[:] = np.eye(model.width)  # the rows have it folded in
    small.temperatures, small.spared = model.temperatures, set(model.spared)
    return small


def _rows_within(model: Hucrf, max_bytes: float) -> FrozenRows:
    """An error in a row costs as often as the row is read, so a rarer one has a coarser step.

    Pre-trained rows stand in order of frequency. One that only labelled data has seen counts as
    fairly common.
    """
    learned, frozen = model.parameters.table, model.parameters.frozen
    is_folded = not learned.size and (model.parameters.mixing.values == np.eye(model.width)).all()
    if is_folded and _size(frozen) <= 1.1 * max_bytes:  # which was only estimated, the last time
        return frozen
    keys = np.union1d(learned.keys(), frozen.keys)
    ranks = frozen.table.find(keys)
    rarity = np.where(ranks >= 0, ranks + 1000, 20_000)
    order = np.argsort(rarity, kind="stable")
    keys, steps = keys[order], np.sqrt(rarity[order] / 20_000)
    rows, every = model.rows(keys), len(keys) // _SAMPLE + 1
    if every * _size(FrozenRows.quantise(keys[::every], rows[::every])) <= max_bytes:
        return FrozenRows.quantise(keys, rows)
    low, high = -12.0, 12.0  # bounds on the logarithm of the steps' factor
    for _ in range(12):
        middle = (low + high) / 2
        sample = _rounded(keys[::every], rows[::every], steps[::every] * 2**middle)
        low, high = (low, middle) if every * _size(sample) <= max_bytes else (middle, high)
    return _rounded(keys, rows, steps * 2**high)


def _size(rows: FrozenRows) -> float:
    every = len(rows.keys) // _SAMPLE + 1
    packed = zlib.compress(rows.values[::every].tobytes())
    return every * len(packed) + _BYTES_A_ROW * len(rows.keys)


def _rounded(keys: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> FrozenRows:
    """Those that are worth their key. Small values and few distinct scales compress well."""
    kept = np.sqrt((rows**2).mean(axis=1)) > _LEAST_SIZE * steps
    rows = rows[kept]
    least = np.maximum(steps[kept], np.abs(rows).max(axis=1, initial=0) / 127)
    scales = np.exp2(np.ceil(8 * np.log2(least)) / 8).astype(np.float32)
    return FrozenRows(keys[kept], np.rint(rows / scales[:, None]).astype(np.int8), scales)
