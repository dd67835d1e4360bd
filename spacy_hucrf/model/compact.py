"""A small copy of a model, for shipping."""

import numpy as np

from ..kernels._parameters import INPUT_PARTS
from ..kernels._rows import FrozenRows
from .features.featurizer import Featurizer
from .hucrf import Hucrf

MAX_BYTES = 24_000_000  # of words and rows together
MAX_WORDS = 150_000


def compacted(model: Hucrf, max_bytes: int = MAX_BYTES) -> Hucrf:
    """Fold the learned and the pre-trained rows into one 8-bit table, and keep those that fit."""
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
    room = max_bytes - sum(array.nbytes for array in words.arrays.values()) if words else max_bytes
    # A wider model keeps as many rows as one of 64 units, which takes 76 bytes a row.
    keys, rows = _most_useful(model, max(room, 0) // 76)
    small = Hucrf(
        featurizer,
        model.scheme,
        model.hidden,
        model.settings,
        model.seed,
        FrozenRows.quantise(keys, rows),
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


def _most_useful(model: Hucrf, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Rank rows by their size and their frequency. Pre-trained rows stand in order of frequency;
    one that only labelled data has seen counts as fairly common."""
    learned, frozen = model.parameters.table, model.parameters.frozen
    keys = np.union1d(learned.keys(), frozen.keys)
    rows = model.rows(keys)
    ranks = frozen.table.find(keys)
    worth = np.linalg.norm(rows, axis=1) / np.sqrt(np.where(ranks >= 0, ranks + 1000, 20_000))
    kept = np.argsort(-worth, kind="stable")[:n]
    return keys[kept], rows[kept]
