"""Shards as batches of tokens to learn from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base import storage
from ...clusters.labels import PseudoLabels
from ...corpus.shards import Shards, shard_name
from ...kernels._features import Batch
from ...model.features.featurizer import Featurizer, Tokens
from .settings import PretrainSettings

BLOCK_TOKENS = 20_000
GROUP = 32  # tokens in one update, when they are classified alone
MAX_SEQUENCE = 256


class Lesson(NamedTuple):
    """Sequences `tokens[bounds[s]:bounds[s + 1]]` of a batch, with a pseudo-label or -1 each."""

    batch: Batch
    tokens: np.ndarray
    bounds: np.ndarray
    labels: np.ndarray


def lessons(
    shards: Shards,
    pseudo_labels: PseudoLabels,
    shard: int,
    featurizer: Featurizer,
    settings: PretrainSettings,
    rng: np.random.Generator,
) -> Iterator[Lesson]:
    """A shard's blocks of lines, in random order.

    Without transitions tokens are independent, so they are shuffled, and a word of frequency f is
    kept with probability sqrt(subsample / f): frequent words are learned long before the rest.
    """
    ids, labels = shards.ids(shard), pseudo_labels.labels(shard)
    if len(labels) != len(ids):
        fault = f"it has {len(labels):,} labels for {len(ids):,} tokens"
        raise storage.damaged(pseudo_labels.path / shard_name(shard), "labels", fault)
    line_ends = np.append(0, np.flatnonzero(ids == 0) + 1)
    cuts = line_ends[np.searchsorted(line_ends, np.arange(0, len(ids), BLOCK_TOKENS))]
    cuts = np.unique(np.append(cuts, len(ids)))
    threshold = max(settings.subsample * shards.n_tokens, 100)

    def spell(keys: list[int]) -> list[str]:
        return list(map(shards.words.__getitem__, keys))

    for block in rng.permutation(len(cuts) - 1):
        places = cuts[block] + np.flatnonzero(ids[cuts[block] : cuts[block + 1]])
        # The shard's last id is a 0, so index -1 starts its first line.
        words = np.column_stack([ids[places], ids[places - 1] == 0]).astype(np.uint64)
        batch = featurizer.batch(Tokens(words, [len(words)], spell), width=0)
        places = places[batch.origins]
        if settings.transitions:
            tokens = np.arange(batch.n_tokens)
            bounds = np.union1d(batch.bounds, tokens[::MAX_SEQUENCE])
        else:
            kept = rng.random(len(places)) ** 2 * shards.counts[ids[places]] < threshold
            tokens = rng.permutation(np.flatnonzero(kept & (labels[places] >= 0)))
            bounds = np.append(np.arange(0, len(tokens), GROUP), len(tokens))
        own = labels[places[tokens]].astype(np.int32)
        yield Lesson(batch, tokens.astype(np.int32), bounds.astype(np.int32), own)
