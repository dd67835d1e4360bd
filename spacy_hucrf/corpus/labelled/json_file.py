"""JSON and JSONL files, to the records that they hold."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from .layout import TOKEN_NAMES, plain_name
from .rasa import RASA_EXTRAS
from .records import read_records
from .source import Passage, Records, Sentence, Source

_OPENING = re.compile(r"\s*(?:```\w*\s*)?(?:[\[{]|//\s|/\*)")
_CERTAIN = re.compile(
    r'\s*(?:```\w*\s)?(?:[\s\[]*(?:null,\s*)*\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*"(?:[^"\\\n]|\\.)*",\s*\{)'
)
_WRAPPERS = ("data", "examples", "annotations", "records", "items")


def is_json(source: Source) -> bool:
    named = source.path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return bool((_OPENING if named else _CERTAIN).match(source.text.lstrip()))


def read_json(source: Source) -> Iterator[Sentence | Passage]:
    return read_records(source, json_records(source), "JSON")


def json_records(source: Source) -> Records:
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
    return records


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(cell, list) for cell in value)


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
        case dict() if not any(plain_name(key) in TOKEN_NAMES for key in value):
            return next((value[k] for k in _WRAPPERS if isinstance(value.get(k), list)), None)
        case dict() if all(map(_is_column, value.values())):
            # `datasets` gives a list for each column
            return [dict(zip(value, row, strict=True)) for row in zip_longest(*value.values())]
        case dict() if all(isinstance(column, dict) for column in value.values()):
            # pandas writes a table column by column
            rows = next(iter(value.values()))
            return [{key: column.get(row) for key, column in value.items()} for row in rows]
    return None
