"""A pipeline that any worker can load, and what it finds in a batch of records."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...base.batches import batched
from ...base.errors import HucrfError
from ...corpus.raw import Record
from .found import Findings
from .plain import Plain

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from ...pipeline.tagger import HucrfTagger
    from .pipeline import Pipeline

_BATCH_CHARACTERS, _BATCH_RECORDS = 200_000, 2000


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Each is one job for a worker."""
    return batched(records, lambda record: len(record.text), _BATCH_CHARACTERS, _BATCH_RECORDS)


class Tagged(NamedTuple):
    doc: "Doc | None"
    text: str
    fields: dict[str, Any]
    found: Findings

    @property
    def as_doc(self) -> "Doc":
        assert self.doc is not None, "Docs were not asked for"
        return self.doc


@dataclass(frozen=True)
class Tagging:
    """The fields are flags of `hucrf tag`."""

    model: str
    code: Path | None = None
    component: str = ""
    split_lines: bool = False
    confidence: bool = False
    threshold: float = 0.0
    intent_threshold: float | None = None
    run: str = field(default_factory=lambda: uuid.uuid4().hex)  # the model may have changed since

    def pipeline(self) -> "Pipeline":
        if _pipeline(self).is_worn:
            _pipeline.cache_clear()
        return _pipeline(self)

    def plain(self) -> Plain | None:
        """The same without Docs, if it can do without."""
        return _plain(self)

    def tag(self, records: list[Record], with_docs: bool = True) -> list[Tagged]:
        docs: list[Any] = [None] * len(records)
        if with_docs or any(record.doc for record in records) or not (plain := self.plain()):
            docs, found = self.pipeline().find(records, self.threshold)
        else:
            found = plain.find([record.text for record in records], self.confidence)
            for each in found if self.threshold else ():
                each.drop_under(self.threshold)
        return [
            Tagged(doc, record.text, record.fields, each)
            for doc, record, each in zip(docs, records, found, strict=True)
        ]


@lru_cache(maxsize=1)
def _pipeline(tagging: Tagging) -> "Pipeline":
    from .pipeline import Pipeline

    pipeline = Pipeline(tagging.model, tagging.code, tagging.component)
    pipeline.tagger.split_lines |= tagging.split_lines
    pipeline.tagger.confidence = tagging.confidence
    _set_intent_threshold(tagging, pipeline.tagger)
    return pipeline


@lru_cache(maxsize=1)
def _plain(tagging: Tagging) -> Plain | None:
    if tagging.code or not (plain := Plain.read(tagging.model, tagging.component)):
        return tagging.pipeline().plain()
    plain.crf.featurizer.extractor.splits_lines |= tagging.split_lines
    _set_intent_threshold(tagging, plain)
    return plain


def _set_intent_threshold(tagging: Tagging, tagger: "HucrfTagger | Plain") -> None:
    if tagging.intent_threshold is not None:
        if not tagger.crf.intents:
            raise HucrfError(f"{tagging.model} has no intents. Leave out --intent-threshold.")
        tagger.intent_threshold = tagging.intent_threshold
