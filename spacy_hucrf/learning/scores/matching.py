"""Matches marks by their characters, so that a tokenizer's errors count."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from spacy.tokens import Span
from spacy.training import Example

from ...model.targets import Mark, Target
from ...pipeline.scoring import on_marked_labels

Extent = TypeVar("Extent")  # a Mark, or anything else with a `start` and an `end`
_START, _END = attrgetter("start"), attrgetter("end")


def overlapping(others: Sequence[Extent], start: int, end: int) -> Sequence[Extent]:
    """Those that share a character with a range. They must be in order, and apart."""
    return others[bisect_right(others, start, key=_END) : bisect_left(others, end, key=_START)]


def starting_in(span: Span, marks: list[Mark]) -> list[Mark]:
    """marks: in order"""
    first, stop = (bisect_left(marks, at, key=_START) for at in (span.start_char, span.end_char))
    return marks[first:stop]


def judged(example: Example, target: Target) -> tuple[list[Mark], list[Mark]]:
    """The gold marks, and the predicted ones that touch no token whose label is unknown."""
    columns: Any = ["IDX", "LENGTH", target.columns[0]]
    tokens = example.reference.to_array(columns).tolist()
    unknown = [Mark(at, at + length, "") for at, length, known in tokens if not known]
    found = target.marks(on_marked_labels(example).predicted)
    predicted = [mark for mark in found if not overlapping(unknown, mark.start, mark.end)]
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
