"""95% intervals and a paired test, for scores that are a ratio of two sums over units.

Errors come in clumps, since a document repeats its names. So the units, and not the entities, are
taken to be independent.
"""

import math
from typing import NamedTuple

import numpy as np

from ...model.targets import Target

_SWAPS, _SWAPS_AT_ONCE = 10_000, 100
_HITS, _TRIALS = range(2)  # columns, in a paired test
SIGNIFICANT = 0.05


class Score(NamedTuple):
    value: float | None  # None if there was nothing to score
    low: float
    high: float
    support: int

    def interval(self) -> str:
        return f"{100 * self.low:.1f} to {100 * self.high:.1f}"

    def describe(self, target: Target, note: str = "") -> str:
        if self.value is None:
            return "n/a"
        one, many = target.counted
        support = f"{self.support:,} {one if self.support == 1 else many}"
        details = "; ".join(filter(None, [f"95% interval {self.interval()}", support, note]))
        return f"{100 * self.value:.2f} ({details})"


class Difference(NamedTuple):
    """The second score less the first. p: how often chance alone gives one as large."""

    value: float
    low: float
    high: float
    p: float

    def __str__(self) -> str:
        interval = f"{100 * self.low:+.1f} to {100 * self.high:+.1f}"
        return f"{100 * self.value:+.2f} (95% interval {interval})"


def _quantile(n_units: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(max(n_units - 1, 1), 0.975))


def _influences(hits: np.ndarray, trials: np.ndarray) -> tuple[float, np.ndarray]:
    """The ratio, and how far each unit pulls it."""
    total = trials.sum() or 1
    return float(hits.sum() / total), (hits - hits.sum() / total * trials) / total


def _variance(influences: np.ndarray, n_units: int) -> float:
    return float(influences @ influences) * n_units / max(n_units - 1, 1)


def ratio(hits: np.ndarray, trials: np.ndarray, support: int, inflation: float = 1) -> Score:
    """Wilson's interval, for as many independent trials as would give the units' variance.

    inflation: how many times larger the score's variance is than the units show
    """
    if not trials.any():
        return Score(None, 0.0, 1.0, support)
    p, influences = _influences(hits, trials)
    n_units = int(np.count_nonzero(trials))
    n = float(trials.sum())
    # A large unit hides its own error by pulling the ratio, so each is measured as if left out.
    moves = np.divide(influences, 1 - trials / n, out=np.zeros(len(trials)), where=trials < n)
    variance = float(moves @ moves)
    if variance:
        n = min(p * (1 - p) / variance, 2 * n)  # a missed or a false entity is half a trial
    n, z = n / inflation, _quantile(n_units)
    centre, reach = p + z * z / (2 * n), z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    low, high = ((centre + side * reach) / (1 + z * z / n) for side in (-1, 1))
    return Score(p, min(max(low, 0.0), p), max(min(high, 1.0), p), support)


def paired(first: np.ndarray, second: np.ndarray) -> Difference:
    """Compare the F1 of two `Tally.counts` over the same units, by swapping units at random."""
    a, b = (
        np.column_stack([right, (predicted + gold) / 2])
        for right, predicted, gold in (first.T, second.T)
    )
    (f_a, pulls_a), (f_b, pulls_b) = _influences(*a.T), _influences(*b.T)
    n_units = int(np.count_nonzero(a[:, _TRIALS] + b[:, _TRIALS]))
    reach = _quantile(n_units) * math.sqrt(_variance(pulls_b - pulls_a, n_units))
    reach = max(reach, 3 / max(a[:, _TRIALS].sum(), 1))  # a rare difference may not have come up
    changes = (b - a)[(b != a).any(axis=1)]
    rng, as_large = np.random.default_rng(0), 0
    for _ in range(_SWAPS // _SWAPS_AT_ONCE):
        moved = rng.integers(2, size=(_SWAPS_AT_ONCE, len(changes))) @ changes
        gaps = _ratios(b.sum(axis=0) - moved) - _ratios(a.sum(axis=0) + moved)
        as_large += int((abs(gaps) >= abs(f_b - f_a) - 1e-12).sum())
    gap = f_b - f_a
    return Difference(gap, max(gap - reach, -1), min(gap + reach, 1), (as_large + 1) / (_SWAPS + 1))


def _ratios(sums: np.ndarray) -> np.ndarray:
    return sums[:, _HITS] / np.maximum(sums[:, _TRIALS], 0.5)
