"""The entries in a lexicon's file: a line each, a spreadsheet's column, or Rasa's lookup table."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..base.errors import HucrfError
from ..model.spelling import normalise
from . import tables
from .decoding import decoded_lines

MAX_ENTRY_CHARACTERS = 1000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_JSON = re.compile(r'\s*(\[\s*[{"]|\{\s*")[^\n]*("\s*[:,\]]|",?\s*\n)')
_RASA_MARKDOWN = re.compile(r"(?m)^## ?(lookup|intent):")
# A name's own comma or semicolon has a space after it, as in "Washington, D.C.", or stands between
# digits, as in "2,4-D". A number that ends the line is a count, but for "May 5, 2020" in a list.
_OWN_MARK = re.compile(r"[,;](?= )|(?<=\d),(?=\d)(?![\d.]++$)")
_SPACE_BEFORE_COUNT = re.compile(r"(?<=[,;]) (?=[\d.,]++$)")


def checked_entries(entries: Iterable[str]) -> list[str]:
    """Entries that a program gives."""
    if isinstance(entries, str | bytes) or not isinstance(entries, Iterable):
        raise HucrfError('Give a list of entries, as in ["New York"], or a file\'s pathlib.Path.')
    texts = list(entries)
    for text in texts:
        if not isinstance(text, str) or len(text) > MAX_ENTRY_CHARACTERS:
            raise HucrfError(
                f"{text!r:.60} is not a lexicon entry. Give strings of up to "
                f"{MAX_ENTRY_CHARACTERS} characters."
            )
    return texts


def read_entries(path: Path, name: str) -> list[str]:
    """name: the lexicon's, which chooses among Rasa's lookup tables"""
    from .labelled import lookups  # tagging does without the readers

    if lookups.is_rasa(path):
        entries = checked_entries(lookups.read_lookup(path, name))
    else:
        entries = _read_lines(path)
    if not any(normalise(entry).strip() for entry in entries):
        raise HucrfError(f"The lexicon {path} is empty. Give it one entry a line.")
    return entries


def _read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in WORKBOOKS:
        raise HucrfError(f"{path} is a workbook. Save its column of entries as CSV in UTF-8.")
    if not path.exists():
        raise HucrfError(f"Cannot read the lexicon {path}: it does not exist. Check the path.")
    lines = [line.removeprefix("\ufeff").rstrip("\r\n").strip(" ") for line in decoded_lines(path)]
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_ENTRY_CHARACTERS:
            raise HucrfError(
                f"{path}, line {number}: not a lexicon entry. Give one entry of up to "
                f"{MAX_ENTRY_CHARACTERS} characters a line."
            )
    text = "\n".join(lines)
    if _JSON.match(text[: 2 * MAX_ENTRY_CHARACTERS]):
        raise HucrfError(f"{path}, line 1: this is JSON. Give a file with one entry a line.")
    if heading := _RASA_MARKDOWN.search(text):
        raise HucrfError(
            f"{path}, line {text.count(chr(10), 0, heading.start()) + 1}: this is Rasa's Markdown. "
            "Give its YAML, or a file with one entry a line."
        )
    if (dialect := _dialect(path, lines)) and (names := _column_of_names(path, lines, dialect)):
        return names
    return [
        line[1:-1].replace('""', '"') if tables.QUOTED.fullmatch(line) else line
        for line in lines
        if line.strip()
    ]


def _dialect(path: Path, lines: list[str]) -> tables.Dialect | None:
    """A list is a table if most of its lines have cells, or if its name says so and any has."""
    is_named = path.suffix.lower() in (".csv", ".tsv")
    bare = (tables.QUOTED.sub("q", line).replace('"', "") for line in lines)
    bare = (_OWN_MARK.sub("", _SPACE_BEFORE_COUNT.sub("", x) if is_named else x) for x in bare)
    rows = (line for line in bare if not is_named or re.search("[\t;,]", line))
    best = tables.dialects(rows, ("tab", "semicolon", "comma"))[0]
    return best._replace(spaced=True) if best.divided > 0.5 else None


def _column_of_names(path: Path, lines: list[str], dialect: tables.Dialect) -> list[str]:
    """The one column with letters in it, less a header. Empty for a list such as 1,000 and 2,5."""
    cure = "Keep only the column of entries, and put double quotes around any that holds a comma."
    delimiter = tables.DELIMITERS[dialect.delimiter]
    rows = list(dialect.rows(path, (line + "\n" for line in lines)))
    worded: set[int] = set()
    for number, row in rows[1:] or rows:
        worded |= _worded(row)
        if len(worded) > 1:
            raise HucrfError(
                f"{path}, line {number}: the table has several columns of text, so it is not "
                f"clear which holds the entries. {cure}"
            )
        if any("\n" in cell and delimiter in cell for cell in row):
            raise HucrfError(f"{path}, line {number}: a quote is not closed. {cure}")
    if not worded:
        if (
            delimiter == ","
            and path.suffix.lower() != ".csv"
            and not (rows and _worded(rows[0][1]))
        ):
            return []
        raise HucrfError(f"{path}, line 1: the table has no column of words. {cure}")
    has_header = not _worded(rows[0][1]) <= worded
    column = worded.pop()
    return [row[column] for _, row in rows[has_header:] if column < len(row)]


def _worded(row: list[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if any(map(str.isalpha, cell)) and not _is_number(cell)}


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[\d.,]+[eE][-+]?\d+", cell.strip()) is not None
