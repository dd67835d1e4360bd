"""Matches marks by their characters, so that a tokenizer's errors count."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any, Generic, TypeVar

from spacy.tokens import Span
from spacy.training import Example

from ...model.targets import Mark, Target
from ...pipeline.scoring import judgeable

Extent = TypeVar("Extent")  # a Mark, or anything else with a `start` and an `end`
_START, _END = attrgetter("start"), attrgetter("end")


class Overlaps(Generic[Extent]):
    """Finds those of some extents that share a character with a range. They must be in order."""

    def __init__(self, extents: Sequence[Extent]) -> None:
        self._extents, self._reach = extents, list(accumulate(map(_END, extents), max))

    def __call__(self, start: int, end: int) -> list[Extent]:
        first, stop = bisect_right(self._reach, start), bisect_left(self._extents, end, key=_START)
        return [extent for extent in self._extents[first:stop] if _END(extent) > start]


def starting_in(span: Span, marks: list[Mark]) -> list[Mark]:
    """marks: in order"""
    first, stop = (bisect_left(marks, at, key=_START) for at in (span.start_char, span.end_char))
    return marks[first:stop]


def judged(example: Example, target: Target) -> tuple[list[Mark], list[Mark]]:
    """The gold marks, and the predicted ones that touch no token whose label is unknown."""
    columns: Any = ["IDX", "LENGTH"]
    tokens = example.reference.to_array(columns)[target.unknown(example.reference)].tolist()
    unknown = Overlaps([Mark(at, at + length, "") for at, length in tokens])
    found = target.marks(judgeable(example, target).predicted)
    predicted = [mark for mark in found if not unknown(mark.start, mark.end)]
    return target.marks(example.reference), predicted


def as_records(span: Span, marks: Iterable[Mark]) -> list[dict[str, Any]]:
    """For JSON, with offsets into a sentence. What lies outside it is cut off."""
    text, offset, records = span.text, span.start_char, []
    for mark in sorted(marks):
        start, end = max(mark.start - offset, 0), min(mark.end - offset, len(text))
        records.append({"start": start, "end": end, "label": mark.label, "text": text[start:end]})
    return records


def listed(records: Iterable[dict[str, Any]]) -> str:
    return ", ".join(f"[{x['text']}]{x['label']}" for x in records) or "nothing"
