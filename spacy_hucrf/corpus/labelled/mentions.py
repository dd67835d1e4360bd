"""The parts of a span, found by their shape and by the words in their keys."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from .source import NOWHERE, Mention, Record, Source

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_a-zA-Z]+")
_OFFSET = re.compile(r"-?\d{1,9}(\.0)?")
_OTHER_UNITS = {"token", "tok", "word", "byte", "time", "sent", "sentence", "line", "page"}
_IGNORED = {"id", "pred", "predicted", "prediction", "suggested"}
_SPAN_WORDS = {"span", "entity", "named", "text", "ner", "annotation", "mention", "label"}
# The words that name each part, best first. A "value" may be normalised, so it is no sure quote.
_ROLES = {
    "start": ("start", "begin", "from", "offset"),
    "end": ("end", "stop", "to"),
    "length": ("length", "len"),
    "label": ("label", "taxonomy", "type", "tag", "group", "category", "class", "kind"),
    "quote": ("text", "mention", "surface", "quote"),
    "value": ("value", "word", "name", "span", "entity"),
}


class Parts(NamedTuple):
    """A span as it is written. What it does not give is None."""

    start: Any = None
    end: Any = None
    label: Any = None
    quote: str | None = None

    @property
    def placed(self) -> bool:
        return _is_offset(self.start) and _is_offset(self.end)

    @property
    def labels(self) -> list[str]:
        """A list is several labels, and a list in that is a path down a taxonomy."""
        given = self.label if isinstance(self.label, list) else [self.label]
        given = [each[-1] if isinstance(each, list) and each else each for each in given]
        sound = all(isinstance(each, str) and each.strip() for each in given)
        return [each.strip() for each in given] if sound else []

    @property
    def sound(self) -> bool:
        quoted = self.start is None and self.end is None and self.quote is not None
        return bool(self.labels) and (quoted or self.placed)


@lru_cache(maxsize=2**12)
def key_words(key: object) -> tuple[str, ...]:
    """The words of a key in lower case and the singular: `entityTypes` is entity and type."""
    words = (re.sub("ies$", "y", word.lower()) for word in _WORD.findall(str(key)))
    return tuple(re.sub("(?<=..[^su])s$", "", word) for word in words)


def _is_offset(value: Any) -> bool:
    if type(value) is int:
        return abs(value) < 10**9
    return isinstance(value, float | str) and bool(_OFFSET.fullmatch(str(value)))


def _fields(span: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in span.items():
        if value is None or not _IGNORED.isdisjoint(key_words(key)):
            continue
        match value:
            case dict():
                yield from _fields(value, f"{prefix}{key}.")
            case [dict(only)] if _roles((key,))["label"]:
                yield from _fields(only, f"{prefix}{key}.")
            case [int(start), int(end)] | [[int(start), int(end)]] if "start" not in key_words(key):
                yield from ((f"{prefix}{key}.start", start), (f"{prefix}{key}.end", end))
            case [str(only)] | only:
                yield f"{prefix}{key}", only


@lru_cache(maxsize=2**10)
def _roles(keys: tuple[str, ...]) -> dict[str, list[str]]:
    """The keys that may hold each part, best first."""
    left, roles = {key: key_words(key) for key in keys}, {}
    for role in ("end", "length", "start", "label", "quote", "value"):
        barred = _OTHER_UNITS | {"name"} if role in ("start", "end", "length") else set()
        plainest = sorted(left, key=lambda key: ("char" not in left[key], len(left[key])))
        named = [key for name in _ROLES[role] for key in plainest if name in left[key]]
        roles[role] = [key for key in dict.fromkeys(named) if barred.isdisjoint(left[key])]
        left = {key: words for key, words in left.items() if key not in roles[role]}
    return roles | {"other": list(left)}


def _offsets(fields: Record, roles: dict[str, list[str]]) -> tuple[Any, Any]:
    start, end, length = (
        fields[roles[role][0]] if roles[role] else None for role in ("start", "end", "length")
    )
    if end is None and type(start) is type(length) is int:
        return start, start + length
    numbers = [fields[k] for k in roles["other"] if _OTHER_UNITS.isdisjoint(key_words(k))]
    numbers = sorted(number for number in numbers if type(number) is int)
    flat = not any(isinstance(value, list) for value in fields.values())
    if start is None and end is None and len(numbers) == 2 and flat:
        # Under keys that say nothing, two numbers are offsets if little else is there or if they
        # measure one of the strings.
        lengths = [len(value) for value in fields.values() if isinstance(value, str)]
        if len(fields) == 3 or (len(lengths) > 1 and numbers[1] - numbers[0] in lengths):
            return numbers[0], numbers[1]
    return start, end


def _is_kind_of_object(key: str, value: Any) -> bool:
    """Whether a field such as "type": "entity" only says that the object is a span."""
    return "label" not in key_words(key) and _SPAN_WORDS.issuperset(key_words(value))


def _of_mapping(span: Record, text: str) -> Parts:
    fields = dict(_fields(span))
    roles = _roles(tuple(fields))
    start, end = _offsets(fields, roles)
    quotes, values, others = (
        [key for key in roles[role] if isinstance(fields[key], str)]
        for role in ("quote", "value", "other")
    )
    labels = [key for key in roles["label"] if isinstance(fields[key], str | list)]
    labels += ["name"] * bool(labels and "name" in values and fields["name"] not in text)
    label = min(labels, key=lambda key: _is_kind_of_object(key, fields[key]), default=None)
    if start is None and end is None:
        if any(isinstance(v, list) and v and not isinstance(v[0], str) for v in fields.values()):
            return Parts()  # it has positions of some other kind, or holds spans itself
        # "entity" is the text beside a "type", and the label beside a "text".
        label = label or ("entity" if "entity" in values else None)
        quotes += [key for key in values if key != label]
    elif Parts(start, end).placed:
        if label is None and "entity" in values:  # Rasa's "value" is a synonym
            label, values = "entity", []
        size = int(float(end)) - int(float(start))
        if label or len(values + others) > 1:
            quotes += [key for key in values if fields[key] and fields[key] in text]
            quotes += [
                key
                for key in values + others
                if len(fields[key]) - size in (0, 1) and (not text or fields[key] in text)
            ]
        unnamed = [key for key in values + others if key not in quotes[:1]]
        if "entity" in unnamed and "label" not in key_words(label):
            label = "entity"
        label = label or (unnamed[0] if len(unnamed) == 1 else None)
    return Parts(start, end, fields.get(label or ""), fields[quotes[0]] if quotes else None)


def parts_of(span: Any, text: str = "") -> Parts:
    """text: in which a quote must occur, where no key says that it is one"""
    match span:
        case {"value": {"start": _} as region, "type": str(kind)} if (
            "from_name" in span or kind in region
        ):
            return _of_mapping(region, text)  # the "type" is that of Label Studio's control
        case dict():
            return _of_mapping(span, text)
        case [str(quote), str(label)]:
            return Parts(None, None, label, quote)
        case [[int(start), int(end)], *rest] | [*rest, [int(start), int(end)]]:
            return parts_of([start, end, *rest], text)
        case [str(first), int(start), int(end), *rest]:
            return parts_of([start, end, *(x for x in rest if isinstance(x, str)), first], text)
        case [str(first), str(second), int(start), int(end)]:
            return parts_of([start, end, second, first], text)
        case [start, end, label] | [start, end, label, float()]:
            return Parts(start, end, label)
        case [start, end, str(label), str(quote)]:
            turned = label in text and quote not in text
            return Parts(start, end, *((quote, label) if turned else (label, quote)))
    return Parts()


def holds_spans(value: Any) -> bool:
    """Whether `value` is a list of spans, to judge by its first few items."""
    return isinstance(value, list) and any(parts_of(span).sound for span in value[:20])


def is_pair(span: Any) -> bool:
    return isinstance(span, list | tuple) and list(map(type, span)) == [str, str]


def listed(spans: Any) -> list[Any]:
    """The spans of a list, or of a mapping: of columns, of labels to spans or texts to labels."""
    if not isinstance(spans, dict):
        return [_as_pair(span) for span in spans] if isinstance(spans, list) else []
    columns = list(spans.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        rows = [dict(zip(spans, row, strict=True)) for row in zip(*columns, strict=True)]
        flat = rows and not any(isinstance(cell, list | dict) for cell in rows[0].values())
        if flat and parts_of(rows[0]).placed:  # as `datasets` stores a list of objects
            return rows
    found: list[Any] = []
    for key, values in spans.items():
        for value in filter(None, values if isinstance(values, list) else [values]):
            match value:
                case str():
                    found.append({"text": value, "label": key} if value != values else [value, key])
                case dict():
                    found.append({"label": key} | value)
                case _:
                    found.append([*value, key] if isinstance(value, list) else value)
    return found


def _as_pair(span: Any) -> Any:
    """Two strings under keys that say nothing are a text and its label, in some order."""
    two = isinstance(span, dict) and len(span) == 2 and is_pair([*span.values()])
    return [span[key] for key in sorted(span)] if two and not parts_of(span).sound else span


def with_pairs_turned(texts: Sequence[str], lists: Sequence[list[Any]]) -> list[list[Any]]:
    """Turn pairs round if, over the whole file, it is the second item that the texts hold.

    A record alone would not do: a label may be among its words.
    """
    pairs = (
        (t, span) for t, own in zip(texts, lists, strict=True) for span in own if is_pair(span)
    )
    sample = list(islice(pairs, 500))
    first, second = (
        sum((pair[side] in text) - pair[side].isupper() / 10 for text, pair in sample)
        for side in (0, 1)
    )
    step = -1 if second > first else 1
    return [[span[::step] if is_pair(span) else span for span in own] for own in lists]


def as_mentions(parts: Parts) -> list[Mention]:
    if not parts.sound:
        return []
    start, end = (NOWHERE if at is None else int(float(at)) for at in parts[:2])
    return [Mention(start, end, label, parts.quote) for label in parts.labels]


def read_mentions(source: Source, line: int, span: Any, text: str) -> list[Mention]:
    """A mention for each of the span's labels. Label Studio lists other results among its spans."""
    match span:
        case {"value": {"start": _, "startOffset": _}} | {"start": _, "startOffset": _}:
            raise source.error(
                line,
                "spans in HTML or paragraphs are not read. Label plain text, with Label Studio's "
                "<Text> tag.",
            )
        case {"type": "relation"} if not parts_of(span).sound:
            source.note("relations, dropped", line, f"{span!r:.60}")
            return []
        case {"type": str(kind), "value": dict(value)} if (
            "from_name" in span or kind in value
        ) and not ("start" in value and kind.lower().endswith(("labels", "taxonomy"))):
            source.note("results other than spans, dropped", line, kind)
            return []
    parts = parts_of(span, text)
    if parts.label == []:
        source.note("spans with no label, dropped", line, f"{span!r:.60}")
    elif not parts.sound:
        raise source.error(
            line,
            f'{span!r:.80} is not a span. Write {{"start": 0, "end": 5, "label": "PER"}}, '
            '[0, 5, "PER"] or {"text": "Oslo", "label": "LOC"}.',
        )
    return as_mentions(parts)
