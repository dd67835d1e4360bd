"""Where a Doc stands in the file that it was read from."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from .source import Sentence, Source


class Place(NamedTuple):
    file: str
    unit: str  # what `lines` counts: lines, or the records of a file that is one long value
    lines: Sequence[int]  # one for each token, or one for all

    @classmethod
    def of(cls, source: Source, lines: Sequence[int], unit: str = "") -> "Place":
        return cls(str(Path(source.report.source, source.member)), unit or source.unit, lines)

    def part(self, start: int, length: int) -> "Place":
        """That of some of the tokens."""
        whole = len(self.lines) == 1
        return self if whole else self._replace(lines=self.lines[start : start + length])

    def at(self, token: int) -> dict[str, Any]:
        found = {"file": self.file, "line": self.lines[min(token, len(self.lines) - 1)]}
        return found if self.unit == "line" else found | {"unit": self.unit}


def places_of_sentences(
    source: Source, sentences: Sequence[Sentence], docs: Sequence[Doc]
) -> Iterator[Place]:
    """docs: made of those sentences, in their order"""
    lines, first = chain.from_iterable(s.lines for s in sentences), Place.of(source, ())
    return (first._replace(lines=list(islice(lines, len(doc)))) for doc in docs)
