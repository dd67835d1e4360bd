"""What would be left, and what lost, if all that a model marks were redacted, with any label."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from spacy.training import Example

from ...learning.scores.intervals import Score, ratio
from ...model.targets import Mark, Target

COVERAGE = "coverage"  # the key of these in a part's scores
_COUNTED = {"entities_uncovered": "entities", "other_text_covered": "characters"}
_TITLES = "Entities with a character left uncovered", "Other text that is covered"


def coverage(examples: Sequence[Example], target: Target) -> dict[str, Any]:
    """White space does not count, and nor does text whose labels are unknown."""
    counts = np.array([_counts(example, target) for example in examples]).reshape(-1, 2, 2)
    shares = (ratio(hits, trials, int(trials.sum())) for hits, trials in counts.transpose(1, 2, 0))
    return {key: share._asdict() for key, share in zip(_COUNTED, shares, strict=True)}


def _counts(example: Example, target: Target) -> tuple[int, ...]:
    """The entities that are left uncovered, all entities, other characters covered, all others."""
    reference, gold = example.reference, target.marks(example.reference)
    visible = ~np.fromiter(map(str.isspace, reference.text), bool)

    def within(marks: Iterable[Mark]) -> np.ndarray:
        found = np.zeros(len(visible), bool)
        for start, end, _ in marks:
            found[start:end] = True
        return found

    unknown = (reference[i] for i in np.flatnonzero(target.unknown(reference)).tolist())
    covered = within(target.marks(example.predicted))
    exposed = visible & ~covered
    other = visible & ~within([*gold, *(Mark(t.idx, t.idx + len(t), "") for t in unknown)])
    n_exposed = sum(exposed[start:end].any() for start, end, _ in gold)
    return n_exposed, len(gold), (other & covered).sum(), other.sum()


def coverage_lines(found: Mapping[str, Any]) -> dict[str, str]:
    """By their titles."""
    shares = ((Score(**found[key]), counted) for key, counted in _COUNTED.items())
    return {
        title: f"{x.value:.2%} (95% interval {x.interval()}; of {x.support:,} {counted})"
        for title, (x, counted) in zip(_TITLES, shares, strict=True)
        if x.value is not None
    }
