"""Tables: what separates their cells, whether they are quoted, their rows, and writing them."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee
from pathlib import Path
from typing import NamedTuple

from ..base.errors import HucrfError
from ..base.outputs import atomic
from .decoding import MAX_LINE

# A tie goes to the first: a comma is likelier than a semicolon to stand inside each row's cells.
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}
TITLE_ROWS = 10  # how far down a header may be
_SAMPLE = 300  # rows that the guesses rest on
QUOTED = re.compile(r'"(?:[^"]|"")*+"')

Row = tuple[int, list[str]]  # its first line, and its cells


class Dialect(NamedTuple):
    """How a table is written, and how well that fits its first rows."""

    delimiter: str  # a key of DELIMITERS
    quoted: bool = True  # if not, a quote is just text
    spaced: bool = False  # whether a space follows each delimiter
    width: int = 1  # the usual number of cells, among the rows that have several
    even: float = 0.0  # the share of rows with that many
    divided: float = 0.0  # the share of rows with several

    def cells(self, line: str) -> list[str]:
        """Of a table in which no cell runs over a line's end."""
        mark = DELIMITERS[self.delimiter]
        if self.quoted and '"' in line:
            return next(csv.reader([line], delimiter=mark, skipinitialspace=True))
        return line.rstrip("\r\n").split(mark)

    def rows(self, path: Path, lines: Iterable[str], strict: bool = False) -> Iterator[Row]:
        """The rows that are not blank. If `strict`, a misplaced quote is an error."""
        number = 1
        try:
            for cells, n_lines in self._records(iter(lines), strict):
                if any(map(str.strip, cells)):
                    yield number, cells
                number += n_lines
        except csv.Error as error:
            raise bad_row(path, number, str(error)) from None

    def _records(self, lines: Iterator[str], strict: bool) -> Iterator[tuple[list[str], int]]:
        """Many tab-separated files quote nothing, which a stray quote shows however late it is."""
        tabs, taken = self.delimiter == "tab", []

        def taking() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        mark, spaced = DELIMITERS[self.delimiter], self.spaced
        reader = csv.reader(
            taking(), delimiter=mark, skipinitialspace=spaced, strict=strict or tabs
        )
        try:
            for cells in reader if self.quoted else ():
                if tabs and len(taken) > 1 and _are_rows(taken, len(cells)):
                    break
                if strict and len(taken) > 1 and _are_numbered_rows(taken, mark, len(cells)):
                    raise csv.Error(f"a quote joins this row to the next {len(taken) - 1}")
                yield cells, len(taken)
                taken.clear()
        except csv.Error:
            if not tabs:
                raise
        bare = self._replace(quoted=False)
        yield from ((bare.cells(line), 1) for line in chain(taken, lines))


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether lines that quotes would join into one row are each a row of their own."""
    later = ["\t" in line.strip() for line in lines[1:] if line.strip()]
    return lines[0].count("\t") + 1 >= width and sum(later) > len(later) / 2


def _are_numbered_rows(lines: list[str], mark: str, width: int) -> bool:
    rows = [line.split(mark) for line in lines]
    return width > 1 and all(len(cells) == width and cells[0].isdecimal() for cells in rows)


def bad_row(path: Path, line: int, fault: str) -> HucrfError:
    return HucrfError(
        f"{path}, line {line}: {fault}. A cell that holds the separator or a quote needs quotes "
        'around it, and "" for each quote inside.'
    )


def dialects(lines: Iterable[str], delimiters: Collection[str] = DELIMITERS) -> list[Dialect]:
    """How the table reads under each delimiter, with the best fit first."""
    found = map(_dialect, delimiters, tee(lines, len(delimiters)))
    # Text seldom holds a tab, so tabs mark cells even where the rows are ragged.
    return sorted(found, key=lambda x: -(x.divided if x.delimiter == "tab" else x.even))


def _dialect(delimiter: str, lines: Iterator[str]) -> Dialect:
    mark, (ahead, lines) = DELIMITERS[delimiter], tee(lines)
    head = [line for line in islice(ahead, _SAMPLE) if not line.startswith("# ")]
    gaps = [line.partition(mark)[2].startswith(" ") for line in head if mark in line]
    dialect = Dialect(delimiter, spaced=any(gaps[:1]) and sum(gaps) > len(gaps) / 2)
    rows: list[list[str]] = []
    with suppress(csv.Error):  # which `rows` reports, if this dialect is chosen
        for cells, _ in islice(dialect._records(lines, False), _SAMPLE):
            rows.append(cells)
    if delimiter == "tab" and not _needs_quotes(rows):
        pieces = (cell for line in head for cell in line.rstrip("\r\n").split(mark))
        marked = {cell.lstrip(" ") for cell in pieces if '"' in cell}
        quoted = marked != {'""'} and all(map(QUOTED.fullmatch, marked))
        dialect = dialect._replace(quoted=quoted)
    rows = [cells for cells in rows if any(map(str.strip, cells)) and cells[0][:2] != "# "]
    if not (widths := Counter(len(cells) for cells in rows if len(cells) > 1)):
        return dialect
    width = max(widths, key=lambda width: (widths[width], width))
    even, divided = widths[width] / len(rows), widths.total() / len(rows)
    return dialect._replace(width=width, even=even, divided=divided)


def _needs_quotes(rows: list[list[str]]) -> bool:
    """Whether a cell holds a line break, or a tab in a row that is as wide as those with none."""
    marks = [set("".join(cells)) & set("\t\r\n") for cells in rows]
    plain = [len(cells) for cells, own in zip(rows, marks, strict=True) if not own]
    widest = max(plain, default=MAX_LINE)
    found = zip(rows, marks, strict=True)
    return any(own - {"\t"} or (own and len(cells) >= widest) for cells, own in found)


def filled(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def find_header(
    path: Path, lines: Iterable[str], wanted: Collection[str]
) -> tuple[Dialect, Row | None]:
    """A table's dialect and its header, which has the `wanted` names, in any case, if any can."""
    ahead, *copies = tee(lines, 1 + len(DELIMITERS))
    best, *others = dialects(ahead)
    headers = [(best, row) for row in _possible_headers(best, best.rows(path, copies.pop()))]
    likeliest = headers[-1] if headers else (best, None)
    headers += [(x, row) for x in others for row in islice(x.rows(path, copies.pop()), 1)]
    for dialect, (line, cells) in headers:
        if {name.casefold() for name in wanted} <= {cell.strip().casefold() for cell in cells}:
            lone = Dialect("tab" if ".tsv" in path.name.lower() else "comma")  # has none to find
            return dialect if len(cells) > 1 else lone, (line, cells)
    return likeliest


def _possible_headers(dialect: Dialect, rows: Iterator[Row]) -> Iterator[Row]:
    """Only titles, or Excel's "sep=;", may stand above a header. They are narrower than it."""
    widest = 0
    for line, cells in islice(rows, TITLE_ROWS):
        if widest and any(cell.strip().isdecimal() for cell in cells):
            continue
        if filled(cells) > widest:
            yield line, cells
            widest = filled(cells)
        if widest >= dialect.width or dialect.divided < 0.5:
            return


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if type(value) in (int, float) or value is None:
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return (
        f"'{text}" if text.lstrip().startswith(tuple("=+-@")) or text[:1] in ("\t", "\r") else text
    )


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(map(_cell, row) for row in rows)
    return out.getvalue()


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """With the byte-order mark by which Excel knows UTF-8."""
    with atomic(path) as draft:
        draft.write_bytes(as_csv(rows).encode("utf-8-sig", "replace"))
