"""JSON and JSONL files, to the records that they hold."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from .layout import TOKEN_NAMES, plain_name
from .mentions import holds_spans
from .rasa import RASA_EXTRAS
from .records import read_records
from .source import TEXT_KEYS, Passage, Record, Sentence, Source, visible_files

_OPENING = re.compile(r"\s*(?:```\w*\s*)?(?:[\[{]|//\s|/\*)")
_CERTAIN = re.compile(
    r'\s*(?:```\w*\s)?(?:[\s\[]*(?:null,\s*)*\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*"(?:[^"\\\n]|\\.)*",\s*\{)'
)
_NUMBERED = re.compile(r"\d+(\.json)?")
_WRAPPERS = ("data", "examples", "annotations", "records", "items")


def is_json(source: Source) -> bool:
    named = source.path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return bool((_OPENING if named else _CERTAIN).match(source.text.lstrip()))


def numbered_files(folder: Path) -> list[Path]:
    """Label Studio's storage is a folder with a file for each annotation, named by its number."""
    files = visible_files(folder)
    numbered = (file.parent == folder and _NUMBERED.fullmatch(file.name) for file in files)
    return sorted(files, key=lambda file: int(file.stem)) if all(numbered) else []


def read_json(source: Source) -> Iterator[Sentence | Passage]:
    values = source.json
    if len(values) == 1 and (listed := _unwrap(source, values[0][1])) is not None:
        source.unit = "record"
        values = list(enumerate(listed, 1))
    records = []
    for line, value in values:
        match value:
            case dict():
                records.append((line, value))
            case [str(text), dict(annotations)]:  # the TRAIN_DATA of spaCy's examples
                records.append((line, {"text": text, **annotations}))
            case None:
                source.note("null records, skipped", line, "null")
            case _:
                raise source.error(line, f"{value!r:.60} is not a record. Write each as {{...}}.")
    return read_records(source, records, "JSON")


def _are_columns(value: Record) -> bool:
    if not all(isinstance(column, list) for column in value.values()):
        return False
    cells = [cell for column in value.values() for cell in column]
    nested = _names_tokens(value) and all(isinstance(cell, list) for cell in cells)
    texts = any(isinstance(cell, str) for cell in cells)
    return nested or (texts and any(map(holds_spans, cells)))


def _unwrap(source: Source, value: Any) -> list[Any] | None:
    """The list of records that a whole-file value holds, if it is not itself a record."""
    match value:
        case [str(), dict()]:
            return None
        case list(records):
            return records
        case {"rasa_nlu_data": {"common_examples": list(records)} as data}:
            for what, key in RASA_EXTRAS.values():
                for extra in data[key] if isinstance(data.get(key), list) else ():
                    source.report.note(f"{what}, dropped", f"{extra!r:.60}")
            return records
        case dict() if value and all(isinstance(each, dict) for each in value.values()):
            rows = next(iter(value.values()))
            if any(each.keys() != rows.keys() for each in value.values()):
                return None
            if all(map(str.isdecimal, rows)) or _names_tokens(value):  # pandas' table, by column
                return [{key: column[row] for key, column in value.items()} for row in rows]
            return list(value.values()) if len(value) > 1 else None  # records by their IDs
        case dict() if _are_columns(value):  # as `datasets` gives them
            return [dict(zip(value, row, strict=True)) for row in zip_longest(*value.values())]
        case dict() if not _names_tokens(value):
            lists = (value[key] for key in _WRAPPERS if isinstance(value.get(key), list))
            return next(filter(_holds_records, lists), None)
    return None


def _names_tokens(value: Record) -> bool:
    return any(plain_name(key) in TOKEN_NAMES for key in value)


def _holds_records(items: list[Any]) -> bool:
    """Whether a list is more than the spans or the annotations of a single record."""
    match next(filter(None, items), None):
        case dict(first):
            named = _names_tokens(first) or not first.keys().isdisjoint(TEXT_KEYS)
            return named and not holds_spans(items)
    return bool(items) and not holds_spans(items)
