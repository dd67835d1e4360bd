"""Writes the vectors and clusters of word types, which the tagger uses as features."""

from functools import partial
from pathlib import Path

import numpy as np

from ..base import progress, storage
from .kmeans import kmeans, unit
from .lexicon import FIRST_WORD
from .projection import Projection
from .settings import FEATURE_SIZES, PREFIX_BITS
from .text import Text

WORDS = "words.hucrf"
VECTOR_WIDTH = 100


def write_words(
    folder: Path,
    text: Text,
    projection: Projection,
    paths: dict[str, str] | None,
    vectors: np.ndarray | None,
    seed: int,
) -> None:
    """The clusters always come from CCA. The vectors do too, unless others are given."""
    arrays = {
        "strings": storage.pack_strings(text.lexicon.words),
        "counts": text.lexicon.counts[FIRST_WORD:],
        "vectors": unit(projection.words[FIRST_WORD:, :VECTOR_WIDTH]),
    }
    job = text.scratch / WORDS
    storage.write(job, "words", {}, arrays)
    columns = text.executor.map(partial(_group, job, seed), FEATURE_SIZES)
    tracked = progress.track(columns, "Clustering words", len(FEATURE_SIZES))
    arrays.update((f"cluster{k}", column) for k, column in zip(FEATURE_SIZES, tracked, strict=True))
    if vectors is not None:
        arrays["vectors"] = unit(vectors[FIRST_WORD:])
    if paths is not None:
        for bits in PREFIX_BITS:
            arrays[f"brown{bits}"] = _prefix_ids(text.lexicon.words, paths, bits)
    storage.write(folder / WORDS, "words", {"lang": text.shards.lang}, arrays)


def _group(job: Path, seed: int, k: int) -> np.ndarray:
    _, arrays = storage.read(job, "words", mmap=True)
    return kmeans(arrays["vectors"][:, : FEATURE_SIZES[k]], arrays["counts"], k, seed)


def _prefix_ids(words: list[str], paths: dict[str, str], bits: int) -> np.ndarray:
    ids = {prefix: i for i, prefix in enumerate(sorted({path[:bits] for path in paths.values()}))}
    return np.array([ids[paths[word][:bits]] if word in paths else -1 for word in words], np.int32)
