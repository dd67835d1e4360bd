"""The forms of output. Workers render batches, and one process joins them in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ...base.checks import one_of
from ...base.errors import HucrfError
from ...corpus.tables import as_csv
from ...model.targets import Target
from ...pipeline.settings import COMPONENT
from ._json import Lines
from .found import Findings
from .plain import Plain
from .tagging import Tagged

if TYPE_CHECKING:
    from ...pipeline.tagger import HucrfTagger

REPLACED = "replaced"  # the key of a record's fields that cannot keep their place
_RANKED = 10  # intents, as in Rasa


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
    def of(cls, tagger: "HucrfTagger | Plain", confidence: bool, columns: Iterable[str]) -> "Form":
        crf = tagger.crf
        return cls(tagger.target, confidence, tuple(columns), bool(crf.intents), crf.n_layers)

    def intent_fields(self, found: Findings) -> dict[str, Any]:
        if not self.has_intents:
            return {}
        return {"intent": found.intent, "intent_confidence": found.intent_confidence}

    def render(self, batch: list[Tagged], first: int) -> bytes:
        """first: the number of the batch's first record"""
        text = "".join(self.one(tagged, number) for number, tagged in enumerate(batch, first))
        # In a field, JSON can spell half of an emoji. This spells it that way again.
        return text.encode("utf-8", "backslashreplace")

    def record(self, tagged: Tagged, own: dict[str, Any]) -> dict[str, Any]:
        """Its fields and text, with these of our own."""
        own = {"text": tagged.text} | own
        moved = {k: x for k, x in tagged.fields.items() if k in own or self.is_misread(k, x)}
        if not moved:
            return tagged.fields | own
        moved |= {REPLACED: tagged.fields[REPLACED]} if REPLACED in tagged.fields else {}
        return {k: x for k, x in tagged.fields.items() if k not in moved} | own | {REPLACED: moved}

    def is_misread(self, key: str, value: object) -> bool:
        """Whether the file's reader would take this field for something else."""
        return False

    def one(self, tagged: Tagged, number: int) -> str:
        raise NotImplementedError

    def join(self, rendered: Iterable[bytes]) -> Iterator[bytes]:
        head, tail = self.around
        return chain([head], rendered, [tail])


def json_line(record: dict[str, Any]) -> str:
    (lines := Lines()).add(record)
    return bytes(lines).decode()


class Jsonl(Form):
    confidence_key = "confidence"

    def render(self, batch: list[Tagged], first: int) -> bytes:
        lines = Lines()
        for tagged in batch:
            found = tagged.found
            record = self.record(tagged, self.intent_fields(found) | {"spans": None})
            del record["spans"]
            lines.add_with_spans(record, found.rows, found.labels, self.confidence_key)
        return bytes(lines)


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
        return json_line(self.record(tagged, own))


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


# name: the form's module and class, and the suffixes that choose it. Those two modules need spaCy.
FORMS = {
    "jsonl": ("forms.Jsonl", (".jsonl", ".ndjson")),
    "conll": ("doc_forms.Conll", (".conll", ".iob", ".bio", ".tsv")),
    "docbin": ("doc_forms.DocBins", (".spacy",)),
    "csv": ("forms.Csv", (".csv",)),
    "html": ("doc_forms.Html", (".html", ".htm")),
    "label-studio": ("tool_forms.LabelStudio", (".json",)),
    "doccano": ("tool_forms.Doccano", ()),
    "prodigy": ("tool_forms.Prodigy", ()),
    "rasa": ("forms.Rasa", ()),
}


def _form(place: str) -> type[Form]:
    module, name = place.split(".")
    return getattr(import_module(f".{module}", __package__), name)


def choose_form(out: Path, name: str) -> type[Form]:
    if name:
        one_of(FORMS).check("--format", name.lower())
        return _form(FORMS[name.lower()][0])
    suffix = ".jsonl" if str(out) == "-" else out.suffix.lower()
    for form, suffixes in FORMS.values():
        if suffix in suffixes:
            return _form(form)
    known = ", ".join(suffixes[0] for _, suffixes in FORMS.values() if suffixes)
    raise HucrfError(
        f"The name {out} does not say what to write. End it in one of {known}, or pass --format: "
        f"{', '.join(FORMS)}."
    )
