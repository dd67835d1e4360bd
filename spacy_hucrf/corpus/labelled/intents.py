"""Where a file keeps the intent of each text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

from ...model.intents import likeliest
from .cells import parse_cell
from .mentions import key_words
from .source import Record, Source, whole_characters

NONE = "none"  # for --intent-column
_NAMES = (("intent",), ("intent", "name"), ("intent", "label"))
_MISSING = {"", "_", "-", "N/A", "#N/A", "NA", "NaN", "nan", "null", "NULL"}
_COMMENT = re.compile(r"# ?intent ?[=:](.*)", re.IGNORECASE)


def intent_key(source: Source, keys: Iterable[object]) -> Any:
    """The one that --intent-column names, or else one that is named for intents, or None."""
    given = source.options.intent_column
    if given == NONE or not source.target.spans:
        return None
    if given:
        return next((key for key in keys if str(key).strip() == str(given)), None)
    return next((key for key in keys if key_words(str(key)) in _NAMES), None)


def spelt(source: Source, line: int, value: Any) -> str | None:
    """One intent, as tools write it. None if there is none, or if there are several."""
    match value:
        case {"name": name} | {"choices": name} | [name]:
            return spelt(source, line, name)
        case dict() if all(isinstance(x, int | float) for x in value.values()):
            if name := likeliest(value):
                return spelt(source, line, name)
            value = [name for name, x in value.items() if x > 0]
        case str() if (listed := parse_cell(value.strip())) is not None:
            return spelt(source, line, listed)
        case float() if value.is_integer():  # as pandas writes a column with gaps
            return str(int(value))
        case str() | int() if not isinstance(value, bool):
            name = " ".join(whole_characters(source, line, str(value)).split())
            return None if name in _MISSING else normalize("NFC", name)
    if value and value == value:  # pandas writes NaN for nothing
        source.note("texts without one clear intent, left unknown", line, f"{value!r:.60}")
    return None


def in_record(source: Source, line: int, record: Record, results: Sequence[Any] = ()) -> str | None:
    """results: of an annotation, among which Label Studio lists its choices"""
    controls = {str(x.get("from_name")): x.get("value") for x in results if is_choice(x)}
    inner = {
        f"{k}.{key}": x for k, own in record.items() if type(own) is dict for key, x in own.items()
    }
    for holder in (controls, record, inner if source.options.intent_column else {}):
        if (key := intent_key(source, holder)) is not None and holder[key] is not None:
            return spelt(source, line, holder[key])
    is_open = source.target.spans and not source.options.intent_column
    return spelt(source, line, record.get("cats")) if is_open else None  # Doccano's and spaCy's


def is_choice(result: Any) -> bool:
    return isinstance(result, dict) and result.get("type") == "choices"


def is_intent_choice(source: Source, result: Any) -> bool:
    return is_choice(result) and intent_key(source, [result.get("from_name")]) is not None


def in_comments(source: Source) -> dict[int, str | None]:
    """By line: those that stand above their sentences, as `# intent = name`."""
    found = enumerate(map(_COMMENT.match, source.lines * bool(intent_key(source, ["intent"]))), 1)
    return {line: spelt(source, line, match[1]) for line, match in found if match}
