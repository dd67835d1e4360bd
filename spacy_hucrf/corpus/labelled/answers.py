"""The records that `hucrf label` writes, one for each answer. docs/page.md describes them."""

from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ...model.intents import intent_of
from ...model.targets import ANNOTATED_LABELS, ENTS, SPANS, Target
from ...model.text.fit import as_written
from ..sentences import given_sentences
from .passages import INCORRECT_SPANS, doc_from_passage
from .source import ANNOTATED_KEY, Record, Source
from .split import as_doc
from .verdicts import is_names, judged

ACCEPT, IGNORE, REJECT = "accept", "ignore", "reject"  # Prodigy's words
INTENT_KEY = "intent"
LABEL_SET = "label_set"  # in a file's first record: the labels as they now are


def span_record(text: str, start: int, end: int, label: str, answer: str = "") -> Record:
    """answer: for a span that is known to be wrong, or that says only that nothing is known"""
    record = {"start": start, "end": end, "label": label, "text": text[start:end]}
    return record | {"answer": answer} if answer else record


def answer_record(
    text: str,
    meta: Record,
    labels: Collection[str],
    spans: list[Record],
    answer: str = ACCEPT,
    intent: str | None = None,
) -> Record:
    record = {
        "text": text,
        "meta": meta,
        "answer": answer,
        ANNOTATED_KEY: [*labels],
        "spans": spans,
    }
    return record | {INTENT_KEY: intent} if intent else record


def is_answer(record: Any) -> bool:
    match record:
        case {"text": str(text), "meta": dict(), "answer": "accept" | "ignore", "spans": list(own)}:
            return is_names(record.get(ANNOTATED_KEY)) and all(_fits(x, text) for x in own)
    return False


def _fits(span: Any, text: str) -> bool:
    match span:
        case {"start": int(start), "end": int(end), "label": str(label), "text": str(quoted)}:
            return bool(label) and 0 <= start < end <= len(text) and text[start:end] == quoted
    return False


def essentials(record: Record) -> Record:
    """Without what a reader might take for another text, other spans or a verdict."""
    return {key: value for key, value in record.items() if key not in ("meta", LABEL_SET)}


def marks_in(record: Record) -> list[Record]:
    return [span for span in record["spans"] if span.get("answer", ACCEPT) == ACCEPT]


def intent_in(record: Record) -> str:
    intent = record.get(INTENT_KEY) if record["answer"] == ACCEPT else None
    return intent if isinstance(intent, str) else ""


def doc_of(
    record: Record, nlp: Language, labels: Collection[str], target: Target = ENTS
) -> Doc | None:
    """As `convert` reads it. None if it was skipped."""
    source = Source(Path(), target)
    passage = judged(source, 1, [essentials(record)], record["text"], record["spans"])
    return passage and doc_from_passage(
        source, passage._replace(intent=intent_in(record)), nlp, labels
    )


def records_of(
    whole: Doc, meta: Record, labels: Collection[str], target: Target
) -> Iterator[Record]:
    """What a labelled Doc says, with a record for each sentence that it marks, or each request."""
    labels = whole.user_data.get(ANNOTATED_LABELS, labels)
    for sentence in [whole[:]] if intent_of(whole) else given_sentences(whole):
        doc = as_written(as_doc(sentence))
        unknown = groupby(doc, lambda token: not token.ent_iob)
        runs = [list(tokens) for is_unknown, tokens in unknown if is_unknown]
        kinds = {
            "": SPANS.spans_of(doc) if target.nests else doc.ents,
            REJECT: doc.spans.get(INCORRECT_SPANS, ()),
            IGNORE: [doc[run[0].i : run[-1].i + 1] for run in runs],
        }
        spans = [
            span_record(doc.text, x.start_char, x.end_char, x.label_ or "?", answer)
            for answer, own in kinds.items()
            for x in own
        ]
        yield answer_record(doc.text, meta, labels, spans, intent=intent_of(whole))
