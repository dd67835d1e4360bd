"""Multi-sense skip-gram (MSSG) and its non-parametric form (Neelakantan et al. 2014).

A token takes the sense whose centre is nearest to the mean of its neighbours' global vectors. That
sense's vector then learns to tell those neighbours from noise words. The sense vectors are grouped
by k-means at the end. Training is sequential, so a seed gives one result.
"""

import numpy as np

from ..base import progress
from ..clusters.kmeans import kmeans, unit
from ..clusters.projection import Projection
from ..clusters.senses import Clustering, Senses, Window
from ..clusters.settings import ClusterSettings
from ..clusters.text import Text
from . import _skipgram

_WINDOW = 5
_RATE = 0.05
_SUBSAMPLING = 1e-3
_NOISE_TABLE = 1 << 22
_MIN_TOKENS, _MAX_PASSES = 20_000_000, 30  # A small text is read several times.
_MIN_COUNT, _MAX_SPLIT_WORDS = 20, 30_000
_NEW_SENSE_COSINE = 0.0
_ALWAYS = 2.0  # above any cosine


def fit_fixed(text: Text, projection: Projection, settings: ClusterSettings) -> Clustering:
    """MSSG: each frequent word has `max_senses` senses, started from its first contexts."""
    return _fit(text, settings, _ALWAYS)


def fit_growing(text: Text, projection: Projection, settings: ClusterSettings) -> Clustering:
    """NP-MSSG: a word gains a sense when a context is unlike all those it has."""
    return _fit(text, settings, _NEW_SENSE_COSINE)


def _fit(text: Text, settings: ClusterSettings, threshold: float) -> Clustering:
    rng = np.random.default_rng(settings.seed)
    counts, rank = text.lexicon.counts, settings.rank
    window = Window(_WINDOW, np.arange(len(counts), dtype=np.int32), positional=False)
    room = np.where(counts >= _MIN_COUNT, settings.max_senses, 1).astype(np.int32)
    room[0] = room[_MAX_SPLIT_WORDS:] = 1
    first = np.cumsum(room, dtype=np.int32) - room
    words = (rng.random((len(counts), rank), np.float32) - 0.5) / rank  # the global vectors
    words[0] = 0  # Past the end of a line there is no context.
    vectors = np.zeros((room.sum(), rank), np.float32)
    centres = np.zeros_like(vectors)  # of each sense's contexts
    tallies = np.zeros(len(vectors), np.int64)  # tokens that each sense has won
    scratch = np.empty(rank, np.float32)
    keep = np.sqrt(_SUBSAMPLING * text.shards.n_tokens / np.maximum(counts, 1))
    weights = counts[1:] ** 0.75
    noise_table = 1 + rng.choice(len(weights), _NOISE_TABLE, p=weights / weights.sum())
    noise_table = noise_table.astype(np.int32)

    steps = len(text.shards) * int(np.clip(_MIN_TOKENS // text.shards.n_tokens, 1, _MAX_PASSES))
    for step in progress.track(range(steps), "Training skip-gram", steps):
        rows = text.rows(step % len(text.shards))
        tokens = np.flatnonzero((rows != 0) & (rng.random(len(rows)) < keep[rows]))
        windows = window.columns(rows, tokens)
        noise = noise_table[rng.integers(_NOISE_TABLE, size=windows.shape, dtype=np.int32)]
        rate = _RATE * (1 - step / steps)
        model = words, vectors, centres, tallies
        _skipgram.train(rows[tokens], windows, noise, first, room, threshold, rate, *model, scratch)

    tallies[first] = np.maximum(tallies[first], 1)  # Subsampling may have skipped a word.
    used = tallies > 0
    n_senses = np.add.reduceat(used, first, dtype=np.int32)
    several = np.repeat(n_senses > 1, room)
    senses = Senses(window, n_senses, words, unit(centres[used & several]))
    shares = tallies / np.repeat(np.add.reduceat(tallies, first), room)
    sense_counts = (shares * np.repeat(counts, room))[used]
    sense_counts[0] = 0  # the line separator
    return Clustering(
        senses, kmeans(vectors[used], sense_counts, settings.n_clusters, settings.seed)
    )
