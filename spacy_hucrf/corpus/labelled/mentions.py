"""The ways in which a record writes its spans, with offsets or as text alone."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from .source import NOWHERE, Mention, Record, Source

_START = ("start", "start_offset", "startOffset", "start_char", "start_pos", "start_idx", "begin")
_END = ("end", "end_offset", "endOffset", "end_char", "end_pos", "end_idx")
_LABEL = ("label", "labels", "entity", "type", "tag", "entity_type", "entity_group", "category")
_TEXT = ("text", "span", "mention", "word", "name", "entity_text", "value", "entity")
_OFFSET = re.compile(r"(-?\d{1,9})(\.0)?")


def _first(span: Record, keys: Sequence[str]) -> Any:
    return next((span[key] for key in keys if span.get(key) is not None), None)


def _parts(span: Any) -> tuple[Any, Any, Any, Any]:
    """The start, end, label and text, each None if it is not given."""
    match span:
        case {"taxonomy": [[*_, label]], "start": start, "end": end}:
            return start, end, label, span.get("text")
        case dict():
            start, end = _first(span, _START), _first(span, _END)
            if start is not None or end is not None:
                return start, end, _first(span, _LABEL), span.get("text")
            if any(isinstance(v, list) and v and isinstance(v[0], int) for v in span.values()):
                return None, None, None, None  # positions of some other kind
            # "entity" is the text beside a "type", and the label beside a "text".
            others = {key: value for key, value in span.items() if key != "entity"}
            if (label := _first(others, _LABEL)) is not None:
                return None, None, label, _first(span, _TEXT)
            return None, None, span.get("entity"), _first(others, _TEXT)
        case [start, end, label]:
            return start, end, label, None
        case [start, end, label, str(text)]:
            return start, end, label, text
        case [str(text), str(label)]:
            return None, None, label, text
    return None, None, None, None


def holds_spans(value: Any) -> bool:
    """Whether `value` is a list of spans, to judge by the first."""
    if not isinstance(value, list) or not value:
        return False
    start, _, label, text = _parts(value[0])
    placed = _OFFSET.fullmatch(str(start))
    return isinstance(label, str | list) and bool(placed or (start is None and text is not None))


def read_mentions(source: Source, line: int, spans: Any) -> list[Mention]:
    return [mention for span in spans for mention in _mentions(source, line, span)]


def is_pair(span: Any) -> bool:
    return isinstance(span, list | tuple) and list(map(type, span)) == [str, str]


def as_lists(texts: list[str], spans: list[Any]) -> list[list[Any]]:
    """Each text's spans as a list. They may map labels to texts, or texts to labels.

    Pairs of a text and a label are turned round if, over the whole file, it is the second that the
    texts hold. A record alone would not do: a label may be among its words.
    """
    lists = [_listed(each) if isinstance(each, dict) else each for each in spans]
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


def _listed(spans: Record) -> list[Any]:
    listed = []
    for key, values in spans.items():
        if isinstance(values, list):
            listed += [{"text": x, "label": key} if isinstance(x, str) else x for x in values if x]
        elif values:
            listed.append([values, key] if isinstance(values, str) else values)
    return listed


def _mentions(source: Source, line: int, span: Any) -> list[Mention]:
    start, end, label, text = _parts(span)
    text = text if isinstance(text, str) else None
    labels = label if isinstance(label, list) else [label]
    if labels == []:
        source.note("spans with no label, dropped", line, f"{span!r:.60}")
        return []
    if all(isinstance(each, str) and each.strip() for each in labels):
        if start is None and end is None and text is not None:
            return [Mention(NOWHERE, NOWHERE, each.strip(), text) for each in labels]
        first, last = (_OFFSET.fullmatch(str(offset)) for offset in (start, end))
        if first and last:
            return [Mention(int(first[1]), int(last[1]), each.strip(), text) for each in labels]
    raise source.error(
        line,
        f'{span!r:.80} is not a span. Write {{"start": 0, "end": 5, "label": "PER"}}, '
        '[0, 5, "PER"] or {"text": "Oslo", "label": "LOC"}.',
    )
