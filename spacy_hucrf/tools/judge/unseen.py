"""The part of some held-out labels that a model's training text does not give away."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ...corpus.copies import copied
from ...corpus.known import KnownText
from ...corpus.labelled.report import has_labels
from ...corpus.sentences import sentences
from ...model.targets import Target

MIN_OVERLAP = 0.01  # of the held-out words; short sentences repeat in any corpus


class Unseen(NamedTuple):
    docs: list[Doc]  # to score on
    n_sentences: int  # in all the held-out Docs
    n_seen: int  # of those, with a copy or a near copy in the training text
    n_left_out: int  # of those; fewer only if no label would be left


def unseen(held_out: Sequence[Doc], train: Sequence[Doc], target: Target) -> Unseen:
    """Leave out the copies and near copies. If that leaves no label, leave out only the copies.

    Inside a longer Doc such a sentence stays as context, and its labels become unknown.
    """
    by_doc, known = [sentences(doc) for doc in held_out], KnownText(train)
    spans = list(chain.from_iterable(by_doc))
    same = np.concatenate([known.found_in(own) for own in by_doc])
    near = same | copied(spans, [span for doc in train for span in sentences(doc)])
    if sum(map(len, compress(spans, near))) < MIN_OVERLAP * sum(map(len, spans)):
        return Unseen(list(held_out), len(spans), 0, 0)
    edges = np.cumsum(list(map(len, by_doc)))[:-1]
    for seen in (near, same):
        docs = [
            _without(doc, compress(own, flags), target) if flags.any() else doc
            for doc, own, flags in zip(held_out, by_doc, np.split(seen, edges), strict=True)
            if not flags.all()
        ]
        if docs and has_labels(docs, target):
            return Unseen(docs, len(spans), int(near.sum()), int(seen.sum()))
    return Unseen(list(held_out), len(spans), int(near.sum()), 0)


def _without(doc: Doc, spans: Iterable[Span], target: Target) -> Doc:
    """A copy in which the labels of these spans, and of the entities they touch, are unknown."""
    hidden = np.zeros(len(doc), bool)
    for span in spans:
        hidden[span.start : span.end] = True
    return target.forget(doc.copy(), hidden)
