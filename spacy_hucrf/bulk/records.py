"""Text to be tagged, exactly as it is given, with whatever came with it."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus import raw
from ..errors import HucrfError, check_settings

KINDS, UNITS = ("text", "jsonl", "csv"), ("line", "file")
_BATCH_CHARACTERS, _BATCH_RECORDS = 200_000, 2000
_SAMPLE_LINES, _TITLE_LINES = 1000, 10


class Record(NamedTuple):
    text: str
    fields: dict[str, Any]
    doc: bytes | None = None  # from a DocBin, whose tokens are kept


@dataclass(frozen=True)
class Input:
    """Files, folders or standard input. The fields are flags of `hucrf tag`."""

    sources: Sequence[Path]
    encoding: str = "utf-8"
    column: str = "text"
    input_format: str = ""
    each: str = ""

    def __post_init__(self) -> None:
        choices = {"input_format": KINDS, "each": UNITS}
        check_settings(self, {}, {name: x for name, x in choices.items() if getattr(self, name)})

    @cached_property
    def files(self) -> list[Path]:
        if list(self.sources) == [raw.STANDARD]:
            return [raw.STANDARD]
        if not (files := raw.list_files(self.sources)):
            raise HucrfError(f"There are no files in {self}. Check the path.")
        return files

    def records(self) -> Iterator[Record]:
        return (record for path in self.files for record in self._read(path, len(self.files) > 1))

    def __str__(self) -> str:
        return ", ".join(map(str, self.sources))

    def _read(self, path: Path, several: bool) -> Iterator[Record]:
        if path.suffix == ".spacy":
            docs = enumerate(raw.read_docs(path), 1)
            return (Record(d.text, {"file": str(path), "line": n}, d.to_bytes()) for n, d in docs)
        kind = self.input_format or self._kind(path)
        if kind == "text":
            return self._plain(path, several)
        if kind == "csv":
            return self._rows(path)
        found = raw.json_records(path, self.encoding, self.column)
        return (self._record(text, fields) for _, text, fields in found)

    def _kind(self, path: Path) -> str:
        if raw.is_jsonl(path):
            return "jsonl"
        is_table = raw.suffix_of(path) in (".csv", ".tsv") or self.column != "text"
        return "csv" if is_table else "text"

    def _record(self, text: str, fields: dict[str, Any]) -> Record:
        """A field with another name than "text" stays under that name too."""
        return Record(text, fields if self.column == "text" else fields | {self.column: text})

    def _plain(self, path: Path, several: bool) -> Iterator[Record]:
        lines = raw.numbered_lines(path, self.encoding, keep_ends=True)
        if self.each == "file" or (several and not self.each):
            head, size = [], 0
            limit = raw.MAX_LINE if self.each else raw.MAX_DOCUMENT
            while size <= limit and (line := next(lines, None)):
                head.append(line)
                size += len(line[1])
            if size <= limit:
                yield Record("".join(text for _, text in head), {"file": str(path), "line": 1})
                return
            if self.each:
                raise HucrfError(
                    f"{path}, line {len(head)}: a text can have at most {limit:,} characters. "
                    "Split the file, or pass --each line."
                )
            lines = itertools.chain(head, lines)
        for number, text in lines:
            if number == 1 and not self.input_format and text.startswith('{"') and '"text"' in text:
                raise HucrfError(
                    f"{path}, line 1: this looks like JSON. Pass --input-format jsonl, or "
                    "--input-format text if it is not."
                )
            if text.strip():
                yield Record(text.rstrip("\r\n"), {"file": str(path), "line": number})

    def _rows(self, path: Path) -> Iterator[Record]:
        lines = (text for _, text in raw.numbered_lines(path, self.encoding, keep_ends=True))
        head = list(itertools.islice(lines, _SAMPLE_LINES))
        # Titles, or Excel's "sep=;", may stand above the header.
        named = re.compile(rf'(?i)(^|[,;\t])[ "]*{re.escape(self.column)}[ "]*([,;\t]|\s*$)')
        above = (at for at, line in enumerate(head[:_TITLE_LINES]) if named.search(line))
        skipped = next(above, next((at for at, x in enumerate(head) if x.strip()), len(head)))
        head = head[skipped:]
        if not head:
            return
        csv.field_size_limit(max(csv.field_size_limit(), raw.MAX_LINE))
        dialect = _dialect(head, self.column, raw.suffix_of(path))
        reader, number = csv.reader(itertools.chain(head, lines), **dialect), skipped + 1
        try:
            names = _distinct(next(reader))
            column = next((x for x in names if x.casefold() == self.column.casefold()), None)
            if (column := self.column if self.column in names else column) is None:
                raise HucrfError(
                    f"{path}, line {number}: there is no column {self.column!r}. Name the text's "
                    f"with --column: one of {', '.join(names):.200}. If the file is plain text, "
                    "pass --input-format text."
                )
            number = skipped + reader.line_num + 1
            for cells in reader:
                if any(cells[len(names) :]):
                    raise csv.Error(f"{len(cells)} cells under {len(names)} column(s)")
                if any(map(str.strip, cells)):
                    fields = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
                    yield self._record(fields.pop(column), fields)
                number = skipped + reader.line_num + 1
        except csv.Error as error:
            raise HucrfError(
                f"{path}, line {number}: {error}. A cell that holds the separator or a quote "
                'needs quotes around it, and "" for each quote inside.'
            ) from None


def _dialect(head: list[str], column: str, suffix: str) -> dict[str, Any]:
    """From a table's first lines."""

    def fit(mark: str) -> tuple[bool, int]:
        names = [name.strip().casefold() for name in next(csv.reader(head[:1], delimiter=mark))]
        return column.casefold() in names, len(names)

    delimiter = max("\t,;" if suffix == ".tsv" else ",;\t", key=fit)
    # In most tab-separated files a quote is just text, and a cell may begin with one.
    bare = delimiter == "\t" and re.search(r'(?m)(?:^|\t)"[^"\t\n]*"[^"\t\r\n]', "".join(head))
    quoting = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    spaced = f"{delimiter} " in head[0]
    return {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": spaced, "strict": True}


def _distinct(header: list[str]) -> list[str]:
    names = [name.strip() for name in header]
    return [
        name if name and name not in names[:at] else f"{name or 'column'}_{at + 1}"
        for at, name in enumerate(names)
    ]


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
