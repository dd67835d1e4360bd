"""The forms of output. Workers render batches, and one process joins them in order."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from spacy import displacy

from ...base.checks import one_of
from ...base.errors import HucrfError
from ...corpus.labelled.layout import EVERY_TAG_NAME, TOKEN_NAMES, plain_name
from ...corpus.labelled.mentions import holds_spans
from ...corpus.labelled.offsets import ASTRAL, UNIT_KEY
from ...corpus.labelled.verdicts import field_verdict
from ...corpus.tables import as_csv
from ...model.targets import Target
from . import docbins
from .tagging import Tagged

REPLACED = "replaced"  # the key of a record's fields that cannot keep their place
# With these, an annotation tool or `convert` would take the record for something else.
_RESERVED = {
    *("spans", "entities", "ents", "label", "labels", "relations", "comments", "sentence", "data"),
    *("annotations", "completions", "predictions", *TOKEN_NAMES, *EVERY_TAG_NAME),
}
_VERDICTS = ("answer", "_view_id", "_input_hash", "_task_hash")
_RETURN = re.compile(r"\r(?=\r*\n)")
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_PAGE = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tagged text</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
section { border-bottom: 1px solid #e4e7eb; padding: .6rem 0; overflow-wrap: break-word }
small { color: #5f6b78 }
</style>
</head>
<body>
"""


@dataclass(frozen=True)
class Form:
    """columns: the first record's fields"""

    target: Target
    confidence: bool
    columns: tuple[str, ...] = ()
    needs_docs: ClassVar[bool] = False
    around: ClassVar[tuple[bytes, bytes]] = b"", b""  # the first and the last bytes of the file

    def render(self, batch: list[Tagged], first: int) -> bytes:
        """first: the number of the batch's first record"""
        text = "".join(self.one(tagged, number) for number, tagged in enumerate(batch, first))
        # In a field, JSON can spell half of an emoji. This spells it that way again.
        return text.encode("utf-8", "backslashreplace")

    def one(self, tagged: Tagged, number: int) -> str:
        raise NotImplementedError

    def join(self, rendered: Iterable[bytes]) -> Iterator[bytes]:
        head, tail = self.around
        return chain([head], rendered, [tail])


def _json(value: object) -> str:
    return _on_one_line(_ENCODER.encode(value))


def _on_one_line(text: str) -> str:
    """These three end a line for some readers of JSONL."""
    for mark in () if text.isascii() else "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text


def _record(tagged: Tagged, own: dict[str, Any], for_tool: bool) -> dict[str, Any]:
    own = {"text": tagged.text} | own
    moved = {
        key: value
        for key, value in tagged.fields.items()
        if key in own or (for_tool and _is_annotation(key, value))
    }
    if not moved:
        return tagged.fields | own
    moved |= {REPLACED: tagged.fields[REPLACED]} if REPLACED in tagged.fields else {}
    return {k: x for k, x in tagged.fields.items() if k not in moved} | own | {REPLACED: moved}


def _is_annotation(key: str, value: object) -> bool:
    listed = plain_name(key) in _RESERVED and isinstance(value, list | dict)
    return listed or key in _VERDICTS or holds_spans(value) or bool(field_verdict(key, value))


class Jsonl(Form):
    confidence_key, for_tool = "confidence", False

    def one(self, tagged: Tagged, number: int) -> str:
        record = _record(tagged, {"spans": None}, self.for_tool)
        record["spans"] = record.pop("spans")  # last, where its value is easily replaced
        head = _ENCODER.encode(record).removesuffix("null}")
        return _on_one_line(f"{head}{tagged.found.as_json(tagged.text, self.confidence_key)}}}\n")


class Prodigy(Jsonl):
    confidence_key, for_tool = "score", True


class Doccano(Form):
    """It counts UTF-16 units, and may count \\r\\n as one. So that is written as \\n."""

    def one(self, tagged: Tagged, number: int) -> str:
        text = tagged.text
        wide = [match.start() for match in ASTRAL.finditer(text)]
        gone = [match.start() for match in _RETURN.finditer(text)]

        def moved(at: int) -> int:
            return at + bisect_left(wide, at) - bisect_left(gone, at)

        own = {
            "text": _RETURN.sub("", text),
            "label": [(moved(x.start), moved(x.end), x.label) for x in tagged.found],
        } | ({UNIT_KEY: "utf-16"} if wide else {})
        return _json(_record(tagged, own, for_tool=True)) + "\n"


class LabelStudio(Form):
    """For its template for named entities: <Labels name="label" toName="text">."""

    around = b"[\n", b"\n]\n"

    def one(self, tagged: Tagged, number: int) -> str:
        results = [
            {
                "id": f"{number}-{x.start}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {
                    "start": x.start,
                    "end": x.end,
                    "text": tagged.text[x.start : x.end],
                    "labels": [x.label],
                },
            }
            | ({} if x.confidence is None else {"score": x.confidence})
            for x in tagged.found
        ]
        predictions = [{"model_version": "hucrf_tagger", "result": results}]
        task = {"data": _record(tagged, {}, for_tool=False), "predictions": predictions}
        return ",\n" * (number > 1) + _json(task)


class Conll(Form):
    needs_docs = True

    def one(self, tagged: Tagged, number: int) -> str:
        doc, entities = tagged.as_doc, self.target.spans
        tags = ["O" if entities else self.target.unknown_tag] * len(doc)
        sure = ["\t_" * self.confidence] * len(doc)
        for x in tagged.found:
            size = x.stop - x.first
            own = [f"B-{x.label}", *[f"I-{x.label}"] * (size - 1)] if entities else [x.label]
            tags[x.first : x.stop] = own
            if x.confidence is not None:
                sure[x.first : x.stop] = [f"\t{x.confidence}"] * size
        columns: Any = ["ORTH", "SENT_START"]
        lines: list[str] = []
        breaks = False
        for (key, start), tag, extra in zip(
            doc.to_array(columns).tolist(), tags, sure, strict=True
        ):
            word = doc.vocab.strings[key]
            breaks |= start == 1 or "\n" in word
            if word := " ".join(word.split()):
                if breaks and lines and not (entities and tag.startswith("I-")):
                    lines.append("\n")
                lines.append(f"{word}\t{tag}{extra}\n")
                breaks = False
        return "".join(lines) + "\n" * bool(lines)


class Csv(Form):
    """A row for each entity."""

    def one(self, tagged: Tagged, number: int) -> str:
        later = {key: x for key, x in tagged.fields.items() if key not in self.columns}
        fields = [*map(tagged.fields.get, self.columns), later or None]
        rows = []
        for x in tagged.found:
            text, sure = tagged.text[x.start : x.end], [x.confidence] * self.confidence
            rows.append([number, x.start, x.end, x.label, text, *sure, *fields])
        return as_csv(rows)

    def join(self, rendered: Iterable[bytes]) -> Iterator[bytes]:
        own = ["record", "start", "end", "label", "text", *["confidence"] * self.confidence]
        names = [f"{REPLACED}.{name}" if name in own else name for name in self.columns]
        header = as_csv([[*own, *names, "other_fields"]])
        yield header.encode("utf-8-sig", "backslashreplace")  # Excel needs the mark
        yield from rendered


class Html(Form):
    needs_docs = True  # for the direction of writing
    around = _PAGE.encode(), b"</body>\n</html>\n"

    def one(self, tagged: Tagged, number: int) -> str:
        ents = [
            # displaCy escapes text, but not labels.
            {"start": x.start, "end": x.end, "label": escape(x.label)}
            for x in tagged.found
        ]
        parsed = {"text": tagged.text, "ents": ents, "settings": tagged.as_doc.vocab.writing_system}
        drawn = displacy.render(parsed, style="ent", manual=True, jupyter=False)
        about = " · ".join(f"{key}: {value!s:.200}" for key, value in tagged.fields.items())
        return f"<section><small>{escape(about)}</small>\n{drawn}</section>\n"


class DocBins(Form):
    needs_docs = True

    def render(self, batch: list[Tagged], first: int) -> bytes:
        # User data is slow to read back, so a plain file's line numbers do not earn it.
        return docbins.pack(batch, self.confidence or self.columns != ("file", "line"))

    def join(self, rendered: Iterable[bytes]) -> Iterator[bytes]:
        return docbins.joined(rendered)


# name: the form, and the suffixes that choose it
FORMS: dict[str, tuple[type[Form], tuple[str, ...]]] = {
    "jsonl": (Jsonl, (".jsonl", ".ndjson")),
    "conll": (Conll, (".conll", ".iob", ".bio", ".tsv")),
    "docbin": (DocBins, (".spacy",)),
    "csv": (Csv, (".csv",)),
    "html": (Html, (".html", ".htm")),
    "label-studio": (LabelStudio, (".json",)),
    "doccano": (Doccano, ()),
    "prodigy": (Prodigy, ()),
}


def choose_form(out: Path, name: str) -> type[Form]:
    if name:
        one_of(FORMS).check("--format", name.lower())
        return FORMS[name.lower()][0]
    suffix = ".jsonl" if str(out) == "-" else out.suffix.lower()
    for form, suffixes in FORMS.values():
        if suffix in suffixes:
            return form
    known = ", ".join(suffixes[0] for _, suffixes in FORMS.values() if suffixes)
    raise HucrfError(
        f"The name {out} does not say what to write. End it in one of {known}, or pass --format: "
        f"{', '.join(FORMS)}."
    )
