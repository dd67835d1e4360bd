"""A pipeline that any worker can load, and what it finds in a batch of records."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import HucrfError
from ..pipeline.needs import given_annotation
from ..pipeline.reader import unannotated
from ..pipeline.tagger import HucrfTagger
from ..workflow import models
from .records import Record

# spaCy keeps every word that it meets, and its tokenizer caches nothing in a memory zone. So a
# pipeline is loaded afresh once it has met this many.
_MAX_WORDS = 150_000
_CACHED_CHUNKS = 200_000


class Found(NamedTuple):
    """An entity or a tagged token: its characters, and its tokens."""

    start: int
    end: int
    label: str
    first: int
    stop: int
    confidence: float | None = None


class Tagged(NamedTuple):
    doc: Doc
    text: str
    fields: dict[str, Any]
    found: list[Found]


@dataclass(frozen=True)
class Tagging:
    """The fields are flags of `hucrf tag`."""

    model: str
    code: Path | None = None
    component: str = ""
    split_lines: bool = False
    confidence: bool = False
    threshold: float = 0.0
    run: str = field(default_factory=lambda: uuid.uuid4().hex)  # the model may have changed since

    def loaded(self) -> tuple[Language, HucrfTagger]:
        nlp, tagger, n_words = _load(self)
        if len(nlp.vocab) > n_words + _MAX_WORDS:
            del nlp, tagger
            _load.cache_clear()
        return _load(self)[:2]

    def docs(self, records: list[Record]) -> Iterator[Doc]:
        nlp, _ = self.loaded()
        given = given_annotation(nlp)
        if given and not all(record.doc for record in records):
            raise HucrfError(
                f"{self.model} reads {', '.join(given)} from its input, and text has none. Give it "
                "a .spacy file, as `hucrf convert --features` writes."
            )
        return nlp.pipe(
            unannotated(Doc(nlp.vocab).from_bytes(record.doc), given) if record.doc else record.text
            for record in records
        )

    def tag(self, records: list[Record]) -> list[Tagged]:
        docs = list(self.docs(records))
        tagger = _load(self)[1]
        return [
            Tagged(doc, record.text, record.fields, self._kept(found_in(doc, tagger)))
            for record, doc in zip(records, docs, strict=True)
        ]

    def _kept(self, found: list[Found]) -> list[Found]:
        if not self.threshold:
            return found
        return [x for x in found if x.confidence is None or x.confidence >= self.threshold]


@lru_cache(maxsize=1)
def _load(tagging: Tagging) -> tuple[Language, HucrfTagger, int]:
    nlp, tagger = models.load(tagging.model, tagging.code, tagging.component)
    tagger.split_lines |= tagging.split_lines
    tagger.confidence = tagging.confidence
    if hasattr(nlp.tokenizer, "max_cache_size"):
        nlp.tokenizer.max_cache_size = _CACHED_CHUNKS
    return nlp, tagger, len(nlp.vocab)


def found_in(doc: Doc, tagger: HucrfTagger) -> list[Found]:
    """What the pipeline has marked of the tagger's target. Only the tagger gives confidences."""
    if tagger.target == "ents":
        spans = doc.spans[tagger.spans_key] if tagger.spans_key else doc.ents
        found = [Found(s.start_char, s.end_char, s.label_, s.start, s.end) for s in spans]
    else:
        columns: Any = ["IDX", "LENGTH", tagger.target.upper(), "IS_SPACE"]
        rows = enumerate(doc.to_array(columns).tolist())
        found = [
            Found(at, at + length, doc.vocab.strings[label], i, i + 1)
            for i, (at, length, label, is_space) in rows
            if label and not is_space
        ]
    stored = doc.user_data.get(f"{tagger.name}_confidence") if tagger.confidence else None
    if not found or not stored or len(stored["tokens"]) != len(doc):
        return found
    extents = zip(stored["starts"].tolist(), stored["ends"].tolist(), strict=True)
    sure = dict(zip(extents, np.round(stored["spans"].astype(float), 4).tolist(), strict=True))
    return [Found(*x[:5], sure.get((x.first, x.stop))) for x in found]
