"""Where a Doc stands in the file that it was read from."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Place(NamedTuple):
    file: str
    unit: str  # what `lines` counts: lines, or the records of a file that is one long value
    lines: Sequence[int]  # one for each token, or one for all

    def part(self, start: int, length: int) -> "Place":
        """That of some of the tokens."""
        whole = len(self.lines) == 1
        return self if whole else self._replace(lines=self.lines[start : start + length])

    def at(self, token: int) -> dict[str, Any]:
        found = {"file": self.file, "line": self.lines[min(token, len(self.lines) - 1)]}
        return found if self.unit == "line" else found | {"unit": self.unit}
