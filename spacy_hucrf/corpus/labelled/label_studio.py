"""Label Studio's full JSON. Its JSON-MIN and CSV are plain records, which `records.py` reads."""

import re
from collections.abc import Iterator
from typing import Any

from .json_file import is_json, json_records
from .mentions import read_mentions
from .records import text_key
from .source import Passage, Record, Source

_KEYS = ("annotations", "completions", "predictions")
_LINK = re.compile(r"(\w+://|/data/)\S+")


def is_label_studio(source: Source) -> bool:
    tasks = [value for _, value in source.json] if is_json(source) else []
    return any(
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and any(isinstance(task.get(key), list) for key in _KEYS)
        for task in (tasks[0] if tasks and isinstance(tasks[0], list) else tasks)
    )


def read_label_studio(source: Source) -> Iterator[Passage]:
    source.report.format = "Label Studio JSON"
    tasks = json_records(source)
    is_import = not any(key in task for _, task in tasks for key in _KEYS[:2])
    if is_import:
        source.report.note("an import file, whose predictions were read", "they may be unchecked")
    keys = _KEYS[2:] if is_import or source.options.tag_column == "predictions" else _KEYS[:2]
    for line, task in tasks:
        given = [each for key in keys for each in _objects(source, line, task.get(key))]
        done = [each for each in given if not (each.get("was_cancelled") or each.get("skipped"))]
        done.sort(key=lambda each: not each.get("ground_truth"))
        if not done:
            what = "tasks that are cancelled or not annotated, skipped"
            if task.get("predictions") and not given:
                what = "tasks with predictions only, skipped (--tag-column predictions reads them)"
            source.note(what, line, f"{task.get('data')!r:.60}")
            continue
        for _ in done[1:]:
            source.note("second annotations of a text, dropped", line, f"task {task.get('id')}")
        yield _passage(source, line, task, _objects(source, line, done[0].get("result")))


def _objects(source: Source, line: int, value: Any) -> list[Record]:
    if value and not (isinstance(value, list) and all(isinstance(v, dict) for v in value)):
        raise source.error(
            line, f"{value!r:.60} is not a list of objects. Export it again as JSON."
        )
    return value or []


def _passage(source: Source, line: int, task: Record, results: list[Record]) -> Passage:
    spans, shown = [], []
    for result in results:
        value = result.get("value")
        if (
            isinstance(value, dict)
            and "start" in value
            and not value.keys().isdisjoint(
                ("labels", "taxonomy", "hypertextlabels", "paragraphlabels")
            )
        ):
            if "startOffset" in value:
                raise source.error(
                    line,
                    "spans in HTML or paragraphs are not read. Label plain text, with Label "
                    "Studio's <Text> tag.",
                )
            spans.append(value)
            shown.append(str(result.get("to_name")))
        elif result.get("type") == "relation":
            source.note("relations, dropped", line, f"task {task.get('id')}")
        else:
            source.note("results other than spans, dropped", line, str(result.get("type")))
    if len(set(shown)) > 1:
        raise source.error(line, "the spans belong to several texts. Export one text a task.")
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    mentions = read_mentions(source, line, spans)
    key = source.options.token_column or text_key(data, mentions, shown[:1])
    if not isinstance(text := data.get(key), str):
        raise source.error(line, f"name the text with --token-column: one of {list(data)}.")
    if _LINK.fullmatch(text) and any(mention.end > len(text) for mention in mentions):
        raise source.error(line, "the task holds a link to its text. Put the text in its place.")
    return Passage(text, mentions, line)
