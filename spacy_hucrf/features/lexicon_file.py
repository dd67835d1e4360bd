"""The entries in a lexicon's file: a line each, a spreadsheet's column, or Rasa's lookup table."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import HucrfError
from ..spelling import normalise

MAX_ENTRY_CHARACTERS = 1000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_JSON = re.compile(r'\s*(\[\s*[{"]|\{\s*")[^\n]*("\s*[:,\]]|",?\s*\n)')
_RASA_MARKDOWN = re.compile(r"(?m)^## ?(lookup|intent):")
_SPACE_BEFORE_COUNT = re.compile(r"(?<=[,;]) (?=[\d.,]++$)")
# What shows that a line has cells. A name's own comma or semicolon has a space and a word after it,
# as in "Washington, D.C.", or stands between digits, as in "2,4-D".
_CELL_BREAKS = {
    "\t": re.compile(r"\t"),
    ";": re.compile(r";(?! )"),
    ",": re.compile(r"(?<!\d),(?! )|,(?![ \d])|,[\d.]++$"),
}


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
    from ..corpus.labelled import lookups  # tagging does without the readers

    if lookups.is_rasa(path):
        entries = checked_entries(lookups.read_lookup(path, name))
    else:
        entries = _read_lines(path)
    if not any(normalise(entry).strip() for entry in entries):
        raise HucrfError(f"The lexicon {path} is empty. Give it one entry a line.")
    return entries


def _read_lines(path: Path) -> list[str]:
    text = _read_text(path)
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_ENTRY_CHARACTERS or "\0" in line:
            raise HucrfError(
                f"{path}, line {number}: not a lexicon entry. Save the file as UTF-8, with one "
                f"entry of up to {MAX_ENTRY_CHARACTERS} characters a line."
            )
    if _JSON.match(text[: 2 * MAX_ENTRY_CHARACTERS]):
        raise HucrfError(f"{path}, line 1: this is JSON. Give a file with one entry a line.")
    if heading := _RASA_MARKDOWN.search(text):
        raise HucrfError(
            f"{path}, line {text.count(chr(10), 0, heading.start()) + 1}: this is Rasa's Markdown. "
            "Give its YAML, or a file with one entry a line."
        )
    lines = [line.strip(" ") for line in lines if line.strip()]
    bare = [_QUOTED.sub("q", line) for line in lines]
    is_table = path.suffix.lower() in (".csv", ".tsv")
    if is_table:  # in a plain list, "May 5, 2020" is one entry
        bare = [_SPACE_BEFORE_COUNT.sub("", line) for line in bare]
    breaks = {
        delimiter: sum(cell_break.search(line) is not None for line in bare)
        for delimiter, cell_break in _CELL_BREAKS.items()
    }
    for least in (len(lines) / 2, 0) if is_table else (len(lines) / 2,):
        if delimiter := next((each for each, count in breaks.items() if count > least), ""):
            return _column_of_names(path, text, delimiter) or lines
    return [
        match[1].replace('""', '"') if (match := _QUOTED.fullmatch(line)) else line
        for line in lines
    ]


def _read_text(path: Path) -> str:
    if path.suffix.lower() in _WORKBOOKS:
        raise HucrfError(f"{path} is a workbook. Save its column of entries as CSV in UTF-8.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HucrfError(f"{path}, line {line}: not UTF-8. Save the lexicon as UTF-8.") from None
    except OSError as error:
        raise HucrfError(f"Cannot read the lexicon {path}: {error.strerror}.") from None


def _column_of_names(path: Path, text: str, delimiter: str) -> list[str]:
    """The one column with letters in it, less a header. Empty for a list such as 1,000 and 2,5."""
    cure = "Keep only the column of entries, and put double quotes around any that holds a comma."
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise HucrfError(f"{path}, line {reader.line_num}: {error}. {cure}") from None
    worded: set[int] = set()
    for number, row in rows[1:] or rows:
        worded |= _worded(row)
        if len(worded) > 1:
            raise HucrfError(
                f"{path}, line {number}: the table has several columns of text, so it is not "
                f"clear which holds the entries. {cure}"
            )
        if any("\n" in cell and delimiter in cell for cell in row):
            raise HucrfError(f"{path}, line {number}: a quote above is not closed. {cure}")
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
