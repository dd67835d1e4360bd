"""From the user's labels to the states of the chain."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from .._decode import IMPOSSIBLE, Moves
from ..base.errors import HucrfError
from ..kernels._vector import padded

MAX_ENTITY_LABELS, MAX_TAGS = 500, 2000
OUT, BEGIN, UNIT, INSIDE, LAST = range(5)


def is_name(value: object) -> bool:
    """Whether it is a string that spaCy and JSON can hold, and not empty."""
    return isinstance(value, str) and bool(value) and not re.search("[\ud800-\udfff]", value)


def check_size(n_labels: int, spans: bool) -> None:
    if n_labels > (MAX_ENTITY_LABELS if spans else MAX_TAGS):
        raise HucrfError(
            f"There are too many labels: the limit is {MAX_ENTITY_LABELS} for entities and "
            f"{MAX_TAGS} for tags. Check that they come from the right column, or merge some."
        )


class Scheme:
    """A state for each tag or, for spans, BILUO states with their illegal moves masked.

    Span states stand in the order O, each label's B and U, each label's I and L, so that the legal
    successors of any state are consecutive.
    """

    def __init__(self, labels: Iterable[str], spans: bool) -> None:
        self.labels = tuple(labels)
        self.spans = spans
        n = len(self.labels)
        self.K = 4 * n + 1 if spans else n
        check_size(n, spans)
        self.names = list(self.labels)
        self.label_of = np.arange(n)  # of each state; -1 for O
        self.role = np.full(n, UNIT)
        if spans:
            self.label_of = np.r_[-1, np.tile(np.repeat(np.arange(n), 2), 2)]
            self.role = np.array([OUT] + [BEGIN, UNIT] * n + [INSIDE, LAST] * n)
            self.names = ["O"] + [
                f"{'OBUIL'[role]}-{self.labels[label]}"
                for role, label in zip(self.role[1:], self.label_of[1:], strict=True)
            ]
        self.opens = np.isin(self.role, (BEGIN, UNIT))
        self.closes = np.isin(self.role, (LAST, UNIT))

    @cached_property
    def legal(self) -> Moves:
        fresh = self.opens | (self.role == OUT)
        done = self.closes | (self.role == OUT)
        same = self.label_of[:, None] == self.label_of
        return Moves(np.where(done[:, None], fresh, same & ~fresh), start=fresh, end=done)

    @cached_property
    def alike(self) -> np.ndarray:
        """For each state, those of its label. O has only itself, and then -1."""
        states = np.argsort(self.label_of, kind="stable").astype(np.int32)
        if not self.spans:
            return states[:, None]
        return np.append(states[1:], np.array([0, -1, -1, -1], np.int32)).reshape(-1, 4)[
            self.label_of
        ]

    @cached_property
    def masks(self) -> np.ndarray:
        """Row k allows state k alone, and row K allows every state."""
        return self.mask_rows(np.vstack([np.eye(self.K, dtype=bool), np.ones(self.K, bool)]))

    def mask_rows(self, allowed: np.ndarray) -> np.ndarray:
        """Rows of allowed states, as the scores that the kernels add to emissions."""
        rows = np.full((len(allowed), padded(self.K)), IMPOSSIBLE, np.float32)
        rows[:, : self.K][allowed] = 0
        return rows

    def states(self, labels: np.ndarray, begins: np.ndarray) -> np.ndarray:
        """The states of tokens with these labels (-1 outside a span) and span beginnings."""
        ends = np.append(begins[1:] | (labels[1:] != labels[:-1]), True)
        begins = np.append(True, ends[:-1])
        states = 1 + 2 * labels + ends + 2 * len(self.labels) * ~begins
        return np.where(labels < 0, 0, states)
