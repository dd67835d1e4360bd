"""The raw text, in a temporary file, so that memory does not grow with it."""

import json
import re
import sqlite3
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...base import progress
from ...base.batches import batched
from ...base.errors import HucrfError
from ...base.folders import digest_of
from ...corpus.decoding import NOT_TEXT
from ...corpus.raw import Input, Record

_BLOCK = 3000  # characters, to which a long text is cut
# The stop after a short word may be that of an abbreviation.
_CUTS = [
    re.compile(f"(?s).*{x}") for x in (r"\n\s*\n", r"[^\W\d]{5}[.!?]\s|.*[。！？]", "\n", r"\s", "")
]
_KEPT = ("id", "text_column")  # of a record's own fields
_CONTEXT = 180  # characters on each side
_AT_ONCE = 500  # rows


class Excerpt(NamedTuple):
    """A passage. source: its `file`, the `line` of its record, and its `offset` in that record"""

    text: str
    source: dict[str, Any]

    @classmethod
    def of(cls, sentence: Record) -> "Excerpt":
        """sentence: cut from one of the records that `Texts` gives, or from `as_record`"""
        source = dict(sentence.fields)
        source["offset"] += source.pop("start")
        return cls(sentence.text, source)

    def as_record(self) -> Record:
        return Record(self.text, self.source | {"start": self.source["offset"]})

    @property
    def key(self) -> str:
        return digest_of([self.text, *map(self.source.get, ("file", "line", "offset"))])[:16]


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each with its offset. It ends at a paragraph, or else at a sentence, a line or a word."""
    start = 0
    while start < len(text):
        end = start + _BLOCK
        if end < len(text):
            end = next(x.end() for cut in _CUTS if (x := cut.match(text, start + _BLOCK // 3, end)))
        if not text[start:end].isspace():
            yield start, text[start:end]
        start = end


def _rows(source: Input) -> Iterator[tuple[str, int, int, str, str]]:
    for path in source.files:
        file = NOT_TEXT.sub("\ufffd", str(path))
        for record in source.records_of(path):
            own = {key: x for key in _KEPT if type(x := record.fields.get(key)) in (str, int)}
            line, fields = record.line or record.fields["line"], json.dumps(own) if own else "{}"
            yield from ((file, line, start, fields, text) for start, text in _blocks(record.text))


class Texts:
    """It reads all its input at once, so a fault in a file is found before any work is done."""

    def __init__(self, source: Input) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._lock, self._n_rows = threading.Lock(), 0
        read = batched(_rows(source), lambda row: len(row[-1]), 1_000_000)
        try:
            self._database.execute("CREATE TABLE blocks (file, line, start, fields, text)")
            for rows in progress.count(read, "Reading", len, "texts"):
                self._database.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", rows)
                self._n_rows += len(rows)
            self._database.execute("CREATE INDEX places ON blocks (line, file)")
            self._database.commit()
        except sqlite3.Error as error:
            raise HucrfError(
                f"Cannot keep {source} in a temporary file: {error}. Make room on the disk, or "
                "name another folder in the environment variable TMPDIR."
            ) from None
        if not self._n_rows:
            raise HucrfError(f"{source} holds no text. Check the path, and --column.")

    def _select(self, columns: str, where: str, *values: object) -> list[Any]:
        with self._lock:
            query = f"SELECT {columns} FROM blocks WHERE {where}"
            return self._database.execute(query, values).fetchall()

    def records(self, rng: np.random.Generator | None = None) -> Iterator[Record]:
        """All the text, in its order or at random. A record's `start` is where it was cut."""
        order = np.arange(1, self._n_rows + 1, dtype=np.int32)
        if rng:
            rng.shuffle(order)
        for first in range(0, self._n_rows, _AT_ONCE):
            wanted = order[first : first + _AT_ONCE].tolist()
            listed = "rowid IN (SELECT value FROM json_each(?))"
            rows = {row[0]: row[1:] for row in self._select("rowid, *", listed, str(wanted))}
            for file, line, start, fields, text in map(rows.__getitem__, wanted):
                own = json.loads(fields) if fields != "{}" else {}
                yield Record(text, {"file": file, "line": line, **own, "start": start})

    def around(self, passage: Excerpt) -> tuple[str, str]:
        """What stands before and after a passage in its file, if it is still there."""
        match passage.source:
            case {"file": str(file), "line": int(line), "offset": int(offset)} if line < 2**62:
                held = self._select("rowid, start, text", "line = ? AND file = ?", line, file)
            case _:
                held = []
        for row, start, text in held:
            if offset >= start and text.startswith(passage.text, offset - start):
                near = "rowid BETWEEN ? AND ? AND file = ?", row - 1, row + 1, file
                others = dict(self._select("rowid, text", *near))
                before = text[: offset - start].strip() or others.get(row - 1, "").strip()
                after = text[offset - start + len(passage.text) :].strip()
                after = after or others.get(row + 1, "").strip()
                return _shortened(before[::-1])[::-1], _shortened(after)
        return "", ""


def _shortened(text: str) -> str:
    if len(text) <= _CONTEXT:
        return text
    return text[: max(text.rfind(" ", 0, _CONTEXT), _CONTEXT // 2)] + " …"
