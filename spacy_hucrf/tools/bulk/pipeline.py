"""Tagging through a spaCy pipeline and its `Doc`s."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...base.errors import HucrfError
from ...base.packing import remember_packers
from ...corpus.raw import Record
from ...learning.scores.matching import Overlaps
from ...model.features.token_attributes import unannotated
from ...model.spelling import normalise
from ...model.text.tokenizer import CachingTokenizer, accelerated
from ...pipeline import confidence, intents
from ...pipeline.needs import given_annotation
from ...pipeline.tagger import HucrfTagger
from .. import models
from ._json import ROW
from .found import DECIMALS, Findings
from .plain import Plain

# A Vocab keeps every word that a Doc has had, and a memory zone would make each anew for every
# batch. So a pipeline is loaded afresh once it has met this many.
_MAX_WORDS = 150_000


class Pipeline:
    def __init__(self, model: str, code: Path | None, component: str) -> None:
        remember_packers()
        self.nlp, self.tagger = models.load(model, code, component)
        self.nlp.tokenizer = accelerated(self.nlp.tokenizer)
        self._name, self._n_words = model, len(self.nlp.vocab)

    @property
    def is_worn(self) -> bool:
        return len(self.nlp.vocab) > self._n_words + _MAX_WORDS

    def plain(self) -> Plain | None:
        """None if it is more than a tokenizer of rules and a tagger of their words."""
        nlp, tokenizer, tagger = self.nlp, self.nlp.tokenizer, self.tagger
        if type(tokenizer) is not CachingTokenizer or type(nlp).make_doc is not Language.make_doc:
            return None
        alone = len(nlp.pipeline) == 1 and type(tagger) is HucrfTagger
        if not alone or tagger.needs_docs or tagger.crf.featurizer.given:
            return None
        parts = tagger.crf, tagger.rules, tagger.target, tagger.intent_threshold
        return Plain(tokenizer.splitter, *parts, nlp.vocab)

    def docs(self, records: list[Record]) -> Iterator[Doc]:
        """As the tagger leaves them. The components after it have not run."""
        nlp, given = self.nlp, given_annotation(self.nlp)
        if given and not all(record.doc for record in records):
            raise HucrfError(
                f"{self._name} reads {', '.join(given)} from its input, and text has none. Give it "
                "a .spacy file, as `hucrf convert --features` writes."
            )
        inputs = (
            unannotated(Doc(nlp.vocab).from_bytes(record.doc), given) if record.doc else record.text
            for record in records
        )
        return nlp.pipe(inputs, disable=models.names_from(nlp, self.tagger)[1:])

    def find(self, records: list[Record], threshold: float) -> tuple[list[Doc], list[Findings]]:
        """The threshold acts straight after the tagger, so no later component can hide a doubt."""
        docs, nlp, tagger = list(self.docs(records)), self.nlp, self.tagger
        for doc in docs if threshold else ():
            _drop_doubted(doc, tagger, threshold)
        own = [_found_in(doc, tagger) for doc in docs]
        if not (later := models.names_from(nlp, tagger)[1:]):
            return docs, own
        docs = list(nlp.pipe(docs, disable=nlp.pipe_names[: -len(later)]))
        found = [_found_in(doc, tagger) for doc in docs]
        for new, old in zip(found, own, strict=True) if tagger.confidence else ():
            _inherit(new, old)
        return docs, found


def _found_in(doc: Doc, tagger: HucrfTagger) -> Findings:
    """What the pipeline has marked of the tagger's target. Only the tagger gives confidences."""
    sure = {}
    if tagger.confidence and (own := confidence.read(doc, tagger.name)):
        parts = own.token_starts[own.starts], own.token_ends[own.ends - 1], own.labels
        keys = zip(*(part.tolist() for part in parts), strict=True)
        sure = dict(zip(keys, own.spans.astype(float).round(DECIMALS), strict=True))
    numbers: dict[int, int] = {}
    blank = doc.vocab.strings[tagger.target.space_label]
    rows = []
    for start, end, label, first, stop in tagger.target.runs(doc):
        if label != blank or not normalise(doc[first].text).isspace():
            number = numbers.setdefault(label, len(numbers))
            rows.append((start, end, number, first, stop, sure.get((start, end, label), math.nan)))
    found = Findings(np.array(rows, ROW), [doc.vocab.strings[key] for key in numbers], len(doc))
    if tagger.intents:
        found.cats = {name: doc.cats.get(name, 0.0) for name in tagger.intents}
        found.intent = doc._.get(intents.key_of(tagger.name))
    return found


def _drop_doubted(doc: Doc, tagger: HucrfTagger, threshold: float) -> None:
    """Take what the tagger has just marked, and is less sure of, out of the Doc."""
    doubted = (
        x for x in _found_in(doc, tagger) if x.confidence is not None and x.confidence < threshold
    )
    if runs := [(*x[:2], doc.vocab.strings[x.label], x.first, x.stop) for x in doubted]:
        tagger.target.unmark(doc, runs)


def _inherit(found: Findings, earlier: Findings) -> None:
    """Take the confidences of what these were before other components changed them.

    That is the result with the same extent, or else the least sure one that overlaps and has
    the same label.
    """
    touching = Overlaps(list(earlier))
    for i, new in enumerate(found):
        same = (
            old.confidence
            for old in touching(new.start, new.end)
            if (old.start, old.end) == (new.start, new.end) or old.label == new.label
        )
        found.rows["confidence"][i] = min((p for p in same if p is not None), default=math.nan)
