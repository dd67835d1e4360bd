"""What a tagger has found in a text."""

import heapq
import math
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...learning.scores.matching import Overlaps
from ...model.features import featurizer
from ...model.spelling import normalise
from ...model.text._splitter import Tokens
from ...pipeline import confidence, intents
from ...pipeline.rules import forcing
from ...pipeline.tagger import HucrfTagger
from ._spans import ROW, spans_as_json

_DECIMALS = 4  # of a confidence


class Found(NamedTuple):
    """An entity or a tagged token: its characters, and its tokens."""

    start: int
    end: int
    label: str
    first: int
    stop: int
    confidence: float | None = None


class Findings:
    """All of one text's, as an array of ROW whose labels are indices into a list.

    cats: each intent's probability, if the model has any. intent: the one that stands, if one does
    """

    cats: dict[str, float] | None = None
    intent: str | None = None

    def __init__(self, rows: np.ndarray, labels: list[str], n_tokens: int) -> None:
        self.rows, self.labels, self.n_tokens = rows, labels, n_tokens

    @property
    def intent_confidence(self) -> float | None:
        return round(self.cats[self.intent], _DECIMALS) if self.cats and self.intent else None

    def ranking(self, n: int) -> list[tuple[str, float]]:
        ranked = heapq.nlargest(n, (self.cats or {}).items(), key=itemgetter(1))
        return [(name, round(p, _DECIMALS)) for name, p in ranked]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Found]:
        for start, end, label, first, stop, p in self.rows.tolist():
            yield Found(start, end, self.labels[label], first, stop, None if math.isnan(p) else p)

    def drop_under(self, threshold: float) -> None:
        """Those that have no confidence stay."""
        self.rows = self.rows[~(self.rows["confidence"] < threshold)]

    def inherit(self, earlier: "Findings") -> None:
        """Take the confidences of what these were before other components changed them.

        That is the result with the same extent, or else the least sure one that overlaps and has
        the same label.
        """
        touching = Overlaps(list(earlier))
        for i, new in enumerate(self):
            same = (
                old.confidence
                for old in touching(new.start, new.end)
                if (old.start, old.end) == (new.start, new.end) or old.label == new.label
            )
            self.rows["confidence"][i] = min((p for p in same if p is not None), default=math.nan)

    def as_json(self, text: str, sure: str) -> str:
        return spans_as_json(text, self.rows, self.labels, sure)


def found_in(doc: Doc, tagger: HucrfTagger) -> Findings:
    """What the pipeline has marked of the tagger's target. Only the tagger gives confidences."""
    sure = {}
    if tagger.confidence and (own := confidence.read(doc, tagger.name)):
        parts = own.token_starts[own.starts], own.token_ends[own.ends - 1], own.labels
        keys = zip(*(part.tolist() for part in parts), strict=True)
        sure = dict(zip(keys, own.spans.astype(float).round(_DECIMALS), strict=True))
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


def drop_doubted(doc: Doc, tagger: HucrfTagger, threshold: float) -> None:
    """Take what the tagger has just marked, and is less sure of, out of the Doc."""
    doubted = (
        x for x in found_in(doc, tagger) if x.confidence is not None and x.confidence < threshold
    )
    if runs := [(*x[:2], doc.vocab.strings[x.label], x.first, x.stop) for x in doubted]:
        tagger.target.unmark(doc, runs)


def found_among(tokens: Tokens, tagger: HucrfTagger) -> list[Findings]:
    """What `found_in` would give for each text after this tagger alone, without making a Doc."""
    predictor, inputs = tagger.crf.predictor, np.zeros((len(tokens.keys), 2), np.uint64)
    inputs[:, 0], spaces = tokens.keys, None
    if predictor.featurizer.spanning or (tagger.rules and tagger.rules.needs_spaces):
        spaces = np.append(tokens.starts[1:] > tokens.ends[:-1], False)[: len(inputs)]
    given = featurizer.Tokens(inputs, tokens.lengths, tokens.spell, tagger.vocab, spaces)
    force = forcing(tagger.rules, predictor.scheme, given, batch := predictor.batch(given))
    prediction = predictor.predict(batch, None, [force], tagger.confidence)
    found = prediction.spans(tokens.lengths)
    rows = np.empty(len(found.at), ROW)
    rows["label"], rows["first"], rows["stop"] = found.labels, found.first, found.stop
    rows["start"] = tokens.starts[found.before + found.first]
    rows["end"], rows["confidence"] = tokens.ends[found.before + found.stop - 1], math.nan
    if tagger.confidence:
        rows["confidence"] = prediction.confidences()[1][found.at].astype(float).round(_DECIMALS)
    names = list(predictor.scheme.labels)
    results = [
        Findings(rows[start:stop], names, n_tokens)
        for (start, stop), n_tokens in zip(pairwise(found.cuts), tokens.lengths, strict=True)
    ]
    answers = prediction.intent_probabilities(tagger.intent_threshold)
    for own, answer in zip(results, answers, strict=False):
        own.cats, own.intent = answer
    return results
