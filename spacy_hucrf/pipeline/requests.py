"""Varies a batch of requests, so that a rare intent is learned from its wording, not its slots."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .gold import Gold
from .rules import tokens_within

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


def swapped(gold: Gold, share: float, rng: np.random.Generator) -> np.ndarray:
    """The words, after some slots have changed places with others of their label and size."""
    tokens = np.flatnonzero(gold.known & (gold.labels != 0))
    starts = np.flatnonzero(gold.begins[tokens])
    firsts, sizes = tokens[starts], np.diff(starts, append=len(tokens))
    chosen = rng.random(len(firsts)) < share
    firsts, sizes = firsts[chosen], sizes[chosen]
    to, source = (
        np.lexsort([rng.random(len(firsts)), sizes, gold.labels[firsts]]) for _ in range(2)
    )
    words, sizes = gold.words.copy(), sizes[to]
    here, there = (tokens_within(firsts[x], firsts[x] + sizes)[0] for x in (to, source))
    words[here] = gold.words[there]
    return words
