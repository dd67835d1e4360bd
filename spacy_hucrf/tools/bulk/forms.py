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

from ...base.checks import one_of
from ...base.errors import HucrfError
from ...corpus.labelled.layout import EVERY_TAG_NAME, TOKEN_NAMES, plain_name
from ...corpus.labelled.mentions import holds_spans
from ...corpus.labelled.offsets import ASTRAL, UNIT_KEY
from ...corpus.labelled.verdicts import field_verdict
from ...corpus.tables import as_csv
from ...model.nesting import in_layers
from ...model.targets import Target
from ...pipeline.tagger import COMPONENT, HucrfTagger
from ..drawing import drawn
from . import docbins
from .found import Findings
from .tagging import Tagged

REPLACED = "replaced"  # the key of a record's fields that cannot keep their place
# With these, an annotation tool or `convert` would take the record for something else.
_RESERVED = {
    *("spans", "entities", "ents", "label", "labels", "relations", "comments", "sentence", "data"),
    *("annotations", "completions", "predictions", *TOKEN_NAMES, *EVERY_TAG_NAME),
}
_VERDICTS = ("answer", "_view_id", "_input_hash", "_task_hash")
_RANKED = 10  # intents, as in Rasa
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
    has_intents: bool = False
    n_layers: int = 1
    needs_docs: ClassVar[bool] = False
    needs_confidence: ClassVar[bool] = False
    around: ClassVar[tuple[bytes, bytes]] = b"", b""  # the first and the last bytes of the file

    @classmethod
    def of(cls, tagger: HucrfTagger, confidence: bool, columns: tuple[str, ...]) -> "Form":
        return cls(tagger.target, confidence, columns, bool(tagger.intents), tagger.crf.n_layers)

    def intent_fields(self, found: Findings) -> dict[str, Any]:
        if not self.has_intents:
            return {}
        return {"intent": found.intent, "intent_confidence": found.intent_confidence}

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
        record = _record(tagged, self.intent_fields(tagged.found) | {"spans": None}, self.for_tool)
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

        own: dict[str, Any] = {
            "text": _RETURN.sub("", text),
            "label": [(moved(x.start), moved(x.end), x.label) for x in tagged.found],
        } | ({UNIT_KEY: "utf-16"} if wide else {})
        if self.has_intents:  # an older `intent` would be read back in place of a corrected class
            own["cats"] = list(filter(None, [tagged.found.intent]))
            own |= {"intent": None} if "intent" in tagged.fields else {}
        return _json(_record(tagged, own, for_tool=True)) + "\n"


class LabelStudio(Form):
    """For its template for named entities: <Labels name="label" toName="text">.

    An intent is for <Choices name="intent" toName="text">.
    """

    around = b"[\n", b"\n]\n"

    def one(self, tagged: Tagged, number: int) -> str:
        results = [
            {
                "id": f"{number}-{i}",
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
            for i, x in enumerate(tagged.found)
        ]
        if intent := tagged.found.intent:
            choice = {"from_name": "intent", "to_name": "text", "type": "choices"}
            value: Any = {"value": {"choices": [intent]}, "score": tagged.found.intent_confidence}
            results.append({"id": f"{number}-intent", **choice, **value})
        predictions = [{"model_version": "hucrf_tagger", "result": results}]
        task = {"data": _record(tagged, {}, for_tool=False), "predictions": predictions}
        return ",\n" * (number > 1) + _json(task)


class Rasa(Form):
    """A line for each text, as Rasa's /model/parse answers."""

    needs_confidence = True

    def one(self, tagged: Tagged, number: int) -> str:
        found = tagged.found
        entities = [
            {
                "entity": x.label,
                "start": x.start,
                "end": x.end,
                "confidence_entity": 1.0 if x.confidence is None else x.confidence,
                "value": tagged.text[x.start : x.end],
                "extractor": COMPONENT,
            }
            for x in found
        ]
        own = {
            "intent": {"name": found.intent, "confidence": found.intent_confidence or 0.0},
            "entities": entities,
            "intent_ranking": [{"name": x, "confidence": p} for x, p in found.ranking(_RANKED)],
        }
        return _json(_record(tagged, own, for_tool=False)) + "\n"


class Conll(Form):
    """Each layer of spans has a column of tags, and then each has one of confidences."""

    needs_docs = True

    def one(self, tagged: Tagged, number: int) -> str:
        doc, entities = tagged.as_doc, self.target.spans
        layers = in_layers((x.first, x.stop, x.label, x.confidence) for x in tagged.found)
        layers += [[]] * (self.n_layers - len(layers))
        tags = [["O" if entities else self.target.unknown_tag] * len(doc) for _ in layers]
        sure = [["_"] * len(doc) for _ in layers]
        for own, probabilities, layer in zip(tags, sure, layers, strict=True):
            for first, stop, label, p in layer:
                own[first:stop] = [f"I-{label}"] * (stop - first)
                own[first] = f"B-{label}" if entities else label
                probabilities[first:stop] = ["_" if p is None else str(p)] * (stop - first)
        cells = map("\t".join, zip(*tags, *sure * self.confidence, strict=True))
        columns: Any = ["ORTH", "SENT_START"]
        lines: list[str] = []
        breaks = False
        for (key, start), row in zip(doc.to_array(columns).tolist(), cells, strict=True):
            word = doc.vocab.strings[key]
            breaks |= start == 1 or "\n" in word
            if word := " ".join(word.split()):
                if breaks and lines and not (entities and "\tI-" in f"\t{row}"):
                    lines.append("\n")
                lines.append(f"{word}\t{row}\n")
                breaks = False
        if lines and (intent := tagged.found.intent):  # a request stays in one piece
            lines = [f"# intent = {' '.join(intent.split())}\n", *(x for x in lines if x != "\n")]
        return "".join(lines) + "\n" * bool(lines)


class Csv(Form):
    """A row for each entity. Where there are intents, a text without entities has one too."""

    def one(self, tagged: Tagged, number: int) -> str:
        later = {key: x for key, x in tagged.fields.items() if key not in self.columns}
        fields = [
            *self.intent_fields(tagged.found).values(),
            *map(tagged.fields.get, self.columns),
            later or None,
        ]
        rows = []
        for x in tagged.found:
            text, sure = tagged.text[x.start : x.end], [x.confidence] * self.confidence
            rows.append([number, x.start, x.end, x.label, text, *sure, *fields])
        if self.has_intents and not rows:
            rows.append([number, *[None] * (4 + self.confidence), *fields])
        return as_csv(rows)

    def join(self, rendered: Iterable[bytes]) -> Iterator[bytes]:
        own = ["record", "start", "end", "label", "text", *["confidence"] * self.confidence]
        own += ["intent", "intent_confidence"] * self.has_intents
        names = [f"{REPLACED}.{name}" if name in own else name for name in self.columns]
        header = as_csv([[*own, *names, "other_fields"]])
        yield header.encode("utf-8-sig", "backslashreplace")  # Excel needs the mark
        yield from rendered


class Html(Form):
    needs_docs = True  # for the direction of writing
    around = _PAGE.encode(), b"</body>\n</html>\n"

    def one(self, tagged: Tagged, number: int) -> str:
        ents = [{"start": x.start, "end": x.end, "label": x.label} for x in tagged.found]
        marked = drawn(tagged.text, ents, tagged.as_doc.vocab.writing_system)
        fields = tagged.fields | self.intent_fields(tagged.found)
        about = " · ".join(f"{key}: {value!s:.200}" for key, value in fields.items())
        return f"<section><small>{escape(about)}</small>\n{marked}</section>\n"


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
    "rasa": (Rasa, ()),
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
