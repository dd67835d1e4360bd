"""The first weights of a head, new or grown from one with fewer states."""

import numpy as np

from ..kernels._parameters import HEAD_PARTS, Head
from .scheme import LAST, Scheme
from .settings import TrainerSettings


def new_head(
    scheme: Scheme, given: Scheme | None, hidden: int, settings: TrainerSettings, seed: int
) -> Head:
    """given: the states of the head that it hears from"""
    head = Head(hidden, scheme.K, given.K if given else 0)
    rng = np.random.default_rng([seed, scheme.K])
    head.V.values[:, :hidden] = rng.normal(0, settings.init_V, (head.K, hidden))
    if spread := settings.init_shared:  # a part for each label, and one for each role
        labels, roles = (rng.normal(0, spread, (n, hidden)) for n in (head.K + 1, LAST + 1))
        head.V.values[:, :hidden] += labels[scheme.label_of] + roles[scheme.role] / 2
    return head


def places(old: Scheme | None, new: Scheme | None) -> list[int]:
    """Of the old states among the new ones."""
    return [new.names.index(name) for name in old.names] if old and new else []


def inherit(new: Head, old: Head, states: list[int], given: list[int]) -> None:
    """New states start as an average old one, and less likely, so that no old answer changes.

    states, given: the `places` of the old head's own, and of those that it was given
    """
    new.V.values[:] = new.V.values / 3 + old.V.values.mean(axis=0)
    new.label_bias.values[0, : new.K] = old.label_bias.values[0, : old.K].min() - 3
    new.V.values[states], new.V.squares[states] = old.V.values, old.V.squares
    for name in HEAD_PARTS[1:]:
        grown, kept = getattr(new, name), getattr(old, name)
        rows = {"transitions": states, "given": given}.get(name, [0])
        cells = np.ix_(np.array(rows, int), np.array(states))
        grown.values[cells] = kept.values[:, : old.K]
        grown.squares[cells] = kept.squares[:, : old.K]
