"""Counts of right and wrong answers, and the scores that they give."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import Any

import numpy as np
from spacy.training import Example

from ...corpus.copies import group_copies
from ...corpus.sentences import sentences
from ...model.targets import Target
from .intervals import Score, ratio
from .matching import judged, starting_in

_RIGHT, _PREDICTED, _GOLD = range(3)  # the columns of the counts
_ENOUGH_DOCUMENTS = 20  # to be the units of an interval. Under that, sentences are.
_SEVERAL_DOCUMENTS = 3  # from which their own spread can still widen the sentences' interval


class Tally:
    """Counts of right, predicted and gold marks for each unit: a document, or a sentence.

    n_folds: if a cross-validation tagged the examples, its number of folds. Near copies were then
        held out together, so they make one unit.
    """

    def __init__(self, examples: Iterable[Example], target: Target, n_folds: int = 0) -> None:
        examples = [example for example in examples if len(example.reference)]
        by_sentence = len(examples) < _ENOUGH_DOCUMENTS
        spans = [sentences(eg.reference) if by_sentence else [eg.reference[:]] for eg in examples]
        every = list(chain.from_iterable(spans))
        groups = group_copies(every, at_least=2) if n_folds else [[i] for i in range(len(every))]
        self.target = target
        self._units = np.zeros(len(every), int)  # of each span
        for unit, group in enumerate(groups):
            self._units[group] = unit
        self._groupings = [self._units]
        if by_sentence and len(examples) >= _SEVERAL_DOCUMENTS:
            self._groupings.append(np.repeat(np.arange(len(spans)), list(map(len, spans))))
        # The folds' models share most of their labels, so their errors are not independent, and
        # another draw of labels would move them all. This is Nadeau and Bengio's correction.
        self._inflation = 1 + n_folds / (n_folds - 1) if n_folds else 1
        # For each label: the span and the column of each thing to count.
        self._cells: dict[str, list[tuple[int, int]]] = defaultdict(list)
        numbers = count()
        for example, own in zip(examples, spans, strict=True):
            both = judged(example, target)
            for span, number in zip(own, numbers, strict=False):
                gold, predicted = (set(starting_in(span, marks)) for marks in both)
                for column, marks in enumerate([gold & predicted, predicted, gold]):
                    for mark in marks:
                        self._cells[mark.label].append((number, column))

    @property
    def labels(self) -> list[str]:
        return sorted(self._cells)

    def counts(self, label: str | None = None) -> np.ndarray:
        """(units, 3)"""
        return self._counts(label, self._units)

    def n_errors(self, label: str) -> int:
        right, predicted, gold = self.counts(label).sum(axis=0)
        return predicted + gold - 2 * right

    def _counts(self, label: str | None, units: np.ndarray) -> np.ndarray:
        cells = [x for name, own in self._cells.items() if label in (None, name) for x in own]
        spans, columns = np.array(cells, int).reshape(-1, 2).T
        counts = np.zeros((units.max(initial=-1) + 1, 3), int)
        np.add.at(counts, (units[spans], columns), 1)
        return counts

    def _ratio(self, label: str | None, trials: list[int]) -> Score:
        """The right marks over the mean of these columns, the last of which is the support."""
        found = [
            ratio(x[_RIGHT], x[trials].mean(axis=0), int(x[trials[-1]].sum()), self._inflation)
            for x in (self._counts(label, units).T for units in self._groupings)
        ]
        return max(found, key=lambda score: score.high - score.low)

    def score(self, label: str | None = None) -> Score:
        """F1. For tags on the gold tokens, that is the accuracy."""
        return self._ratio(label, [_PREDICTED, _GOLD])

    def precision(self, label: str | None = None) -> Score:
        return self._ratio(label, [_PREDICTED])

    def recall(self, label: str | None = None) -> Score:
        return self._ratio(label, [_GOLD])

    def as_spacy(self) -> dict[str, Any]:
        """Under spaCy's keys."""

        def prf(label: str | None = None) -> dict[str, float]:
            found = self.precision(label), self.recall(label), self.score(label)
            return {key: score.value or 0.0 for key, score in zip("prf", found, strict=True)}

        if not self.target.spans:
            return {self.target.score: self.score().value}
        kind = self.target.score.removesuffix("_f")
        if not self._cells:
            return dict.fromkeys(self.target.score_weights())
        by_label = {label: prf(label) for label in self.labels}
        return {f"{kind}_{key}": x for key, x in prf().items()} | {f"{kind}_per_type": by_label}
