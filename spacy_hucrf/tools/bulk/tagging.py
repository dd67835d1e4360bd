"""A pipeline that any worker can load, and what it finds in a batch of records."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...base.batches import batched
from ...base.errors import HucrfError
from ...corpus.raw import Record
from ...model.features.token_attributes import unannotated
from ...model.text.tokenizer import CachingTokenizer, accelerated
from ...pipeline.needs import given_annotation
from ...pipeline.tagger import HucrfTagger
from .. import models
from .found import Findings, drop_doubted, found_among, found_in

# A Vocab keeps every word that a Doc has had, and a memory zone would make each anew for every
# batch. So a pipeline is loaded afresh once it has met this many.
_MAX_WORDS = 150_000
_BATCH_CHARACTERS, _BATCH_RECORDS = 200_000, 2000


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Each is one job for a worker."""
    return batched(records, lambda record: len(record.text), _BATCH_CHARACTERS, _BATCH_RECORDS)


class Tagged(NamedTuple):
    doc: Doc | None
    text: str
    fields: dict[str, Any]
    found: Findings

    @property
    def as_doc(self) -> Doc:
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

    def loaded(self) -> tuple[Language, HucrfTagger]:
        nlp, tagger, n_words = _load(self)
        if len(nlp.vocab) > n_words + _MAX_WORDS:
            del nlp, tagger
            _load.cache_clear()
        return _load(self)[:2]

    def docs(self, records: list[Record]) -> Iterator[Doc]:
        """As the tagger leaves them. The components after it have not run."""
        nlp, tagger = self.loaded()
        given = given_annotation(nlp)
        if given and not all(record.doc for record in records):
            raise HucrfError(
                f"{self.model} reads {', '.join(given)} from its input, and text has none. Give it "
                "a .spacy file, as `hucrf convert --features` writes."
            )
        inputs = (
            unannotated(Doc(nlp.vocab).from_bytes(record.doc), given) if record.doc else record.text
            for record in records
        )
        return nlp.pipe(inputs, disable=models.names_from(nlp, tagger)[1:])

    def _through_docs(self, records: list[Record]) -> tuple[list[Doc], list[Findings]]:
        """The threshold acts straight after the tagger, so no later component can hide a doubt."""
        docs = list(self.docs(records))
        nlp, tagger, _ = _load(self)
        for doc in docs if self.threshold else ():
            drop_doubted(doc, tagger, self.threshold)
        own = [found_in(doc, tagger) for doc in docs]
        if not (later := models.names_from(nlp, tagger)[1:]):
            return docs, own
        docs = list(nlp.pipe(docs, disable=nlp.pipe_names[: -len(later)]))
        found = [found_in(doc, tagger) for doc in docs]
        for new, old in zip(found, own, strict=True) if self.confidence else ():
            new.inherit(old)
        return docs, found

    @property
    def needs_docs(self) -> bool:
        """Whether the pipeline is more than a tokenizer of rules and a tagger of their words."""
        nlp, tagger = self.loaded()
        plain = type(nlp.tokenizer) is CachingTokenizer and type(nlp).make_doc is Language.make_doc
        alone = len(nlp.pipeline) == 1 and type(tagger) is HucrfTagger and not tagger.needs_docs
        return not (plain and alone) or bool(tagger.crf.featurizer.given)

    def tag(self, records: list[Record], with_docs: bool = True) -> list[Tagged]:
        docs: list[Any]
        if with_docs or self.needs_docs or any(record.doc for record in records):
            docs, found = self._through_docs(records)
        else:
            (nlp, tagger), docs = self.loaded(), [None] * len(records)
            splitter = nlp.tokenizer.splitter  # type: ignore[union-attr]
            found = found_among(splitter.split([record.text for record in records]), tagger)
            for each in found if self.threshold else ():
                each.drop_under(self.threshold)
        return [
            Tagged(doc, record.text, record.fields, each)
            for doc, record, each in zip(docs, records, found, strict=True)
        ]


@lru_cache(maxsize=1)
def _load(tagging: Tagging) -> tuple[Language, HucrfTagger, int]:
    nlp, tagger = models.load(tagging.model, tagging.code, tagging.component)
    tagger.split_lines |= tagging.split_lines
    tagger.confidence = tagging.confidence
    if tagging.intent_threshold is not None:
        if not tagger.intents:
            raise HucrfError(f"{tagging.model} has no intents. Leave out --intent-threshold.")
        tagger.intent_threshold = tagging.intent_threshold
    nlp.tokenizer = accelerated(nlp.tokenizer)
    return nlp, tagger, len(nlp.vocab)
