"""Varies a batch of requests, so that an intent is learned from its wording, not a few names."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..model.rules.forcing import tokens_within
from .gold import Gold

MAX_COPIES = 16


def balanced(
    intents: Sequence[str | None], seen: Counter[str], power: float, rng: np.random.Generator
) -> np.ndarray:
    """The indices of all the requests, and then again of those whose intent is rarer than the mean.

    seen: the intents of all batches so far. It adds these.
    """
    seen.update(filter(None, intents))
    mean = seen.total() / max(len(seen), 1)
    shares = np.array([(mean / seen[name]) ** power if name else 1 for name in intents])
    copies = (shares.clip(1, MAX_COPIES) + rng.random(len(shares))).astype(int)
    every = np.arange(len(intents))
    return np.append(every, np.repeat(every, copies - 1))


def swapped(
    gold: Gold, intents: np.ndarray, n_given: int, share: float, rng: np.random.Generator
) -> np.ndarray:
    """The words, with other values of the same label and size in some of the slots.

    A value may tell its intent, so a `share` of the first `n_given` tokens' slots take one from
    requests of their own. The rest are copies, all of whose slots take one from any request.
    intents: a number for each token
    """
    tokens = np.flatnonzero(gold.known & (gold.labels != 0))
    starts = np.flatnonzero(gold.begins[tokens])
    firsts, sizes = tokens[starts], np.diff(starts, append=len(tokens))
    if not (len(firsts) and share):
        return gold.words
    kinds = [sizes, np.unique(gold.labels[firsts], return_inverse=True)[1]]
    is_copy = firsts >= n_given
    own, any_ = _drawn([*kinds, intents[firsts]], ~is_copy, rng), _drawn(kinds, ~is_copy, rng)
    chosen = is_copy | (rng.random(len(firsts)) < share)
    places = firsts[chosen], firsts[np.where(is_copy, any_, own)][chosen]
    here, there = (tokens_within(first, first + sizes[chosen])[0] for first in places)
    words = gold.words.copy()
    words[here] = gold.words[there]
    return words


def _drawn(keys: list[np.ndarray], usable: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each item, a random usable one with the same keys, of which there must be one."""
    groups = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    pool = np.flatnonzero(usable)[np.argsort(groups[usable], kind="stable")]
    ranked = groups[pool]
    return pool[rng.integers(ranked.searchsorted(groups), ranked.searchsorted(groups, "right"))]
