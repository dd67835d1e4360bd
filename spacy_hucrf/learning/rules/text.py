"""Entities in some Docs, as arrays over all their tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ...model.features.token_attributes import spell_from, unannotated
from ...model.rules.forcing import tokens_within
from ...model.targets import ENTS
from ...pipeline.gold import IOB_BEGIN, IOB_INSIDE, IOB_OUT


def column(docs: Sequence[Doc], name: Any) -> np.ndarray:
    return np.concatenate([doc.to_array(name) for doc in docs])


def word_types(docs: Sequence[Doc]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct words, and each token's index among them. A DocBin's Docs know no more."""
    keys, types = np.unique(column(docs, "ORTH"), return_inverse=True)
    return np.array(spell_from(docs, keys.tolist()), object), types


class Labelling:
    """It starts as the Docs are, or with every token O. Each change overrides those before it."""

    def __init__(self, docs: Sequence[Doc], afresh: bool = False) -> None:
        self._docs = docs
        self._iob, self._types = (column(docs, name) for name in ENTS.columns)
        if afresh:
            self._iob[:], self._types[:] = IOB_OUT, 0

    def forget(self, tokens: np.ndarray) -> None:
        """Make them unknown, with the whole of any entity that they are in."""
        runs = np.cumsum(self._iob != IOB_INSIDE)
        whole = np.isin(runs, runs[tokens])
        self._iob[whole] = self._types[whole] = 0

    def mark(self, first: np.ndarray, stop: np.ndarray, labels: Sequence[str]) -> None:
        """The spans must be apart."""
        tokens, spans = tokens_within(first, stop)
        self.forget(tokens)
        ids = [self._docs[0].vocab.strings.add(label) for label in labels]
        self._iob[tokens], self._types[tokens] = IOB_INSIDE, np.array(ids, np.uint64)[spans]
        self._iob[first] = IOB_BEGIN

    def docs(self) -> list[Doc]:
        """Copies."""
        values: Any = np.column_stack([self._iob, self._types])
        ends = np.cumsum(list(map(len, self._docs)))
        copies = []
        for doc, own in zip(self._docs, np.split(values, ends[:-1]), strict=True):
            copy = unannotated(doc).from_array(ENTS.columns, own)  # type: ignore[arg-type]
            copy.user_data.update(doc.user_data)
            copy.cats = doc.cats
            if doc.spans and np.array_equal(own, doc.to_array(ENTS.columns)):
                for key, group in doc.spans.items():  # what lies within its entities still holds
                    copy.spans[key] = [Span(copy, x.start, x.end, x.label) for x in group]
            copies.append(copy)
        return copies
