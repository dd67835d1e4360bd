"""Makes answers of the labels that another tool has written."""

from pathlib import Path
from typing import Any

from spacy.language import Language

from ...base import progress
from ...corpus.decoding import is_text
from ...corpus.labelled import read_labelled
from ...corpus.labelled.answers import IGNORE, answer_record, intent_in, is_answer, records_of
from ...corpus.labelled.report import label_counts
from ...corpus.labelled.source import ANNOTATED_KEY, Record

_LEAST_RUN, _BY_CHANCE = 3, 0.05


def imported(
    path: Path, values: dict[int, Any], nlp: Language, target: str
) -> list[tuple[int, Record]]:
    """Each with its line. values: the file's JSON, by line. Any answers in it are left out."""
    labelled = read_labelled(path, target, nlp)
    given = {line: x for line, x in values.items() if isinstance(x, dict)}
    read = zip(labelled.docs, (place.lines[0] for place in labelled.places), strict=True)
    docs = [(doc, line) for doc, line in read if not is_answer(given.get(line))]
    marked = sorted(label_counts([doc for doc, _ in docs], labelled.target))
    found: list[tuple[int, Record]] = []
    for doc, line in docs:
        own = given.get(line, {})
        labels = own.get(ANNOTATED_KEY) or marked
        found += [
            (line, x) for x in records_of(doc, _fields(own, doc.text), labels, labelled.target)
        ]
    is_empty = [
        not (x["spans"] or intent_in(x) or "answer" in given.get(line, {})) for line, x in found
    ]
    if n := _unreached(is_empty):
        progress.say(
            f"The last {n:,} texts in {path} have no marks, from line {found[-n][0]} on. They are "
            "taken to be unlabelled, and will be kept only in its copy."
        )
        del found[-n:]
    for line, own in given.items():
        is_skip = own.get("answer") == IGNORE and not is_answer(own)
        if is_skip and isinstance(text := own.get("text"), str) and is_text(text) and text.strip():
            found.append((line, answer_record(text, _fields(own, text), [], [], IGNORE)))
    return found


def _unreached(is_empty: list[bool]) -> int:
    """Tools export the texts that nobody has come to, too: a long last run without marks."""
    n = (is_empty[::-1] + [False]).index(False)
    before = is_empty[: len(is_empty) - n]
    usual = (sum(before) + 1) / (len(before) + 2)
    return n if n >= _LEAST_RUN and usual**n < _BY_CHANCE else 0


def _fields(record: Record, text: str) -> Record:
    """What a record says about its text, such as an ID."""
    own = {k: x for k, x in record.items() if isinstance(x, str | int | float) and x != text}
    return own | (record["meta"] if isinstance(record.get("meta"), dict) else {})
