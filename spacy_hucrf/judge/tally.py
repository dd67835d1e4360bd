"""Right and wrong answers, matched by their characters, so that a tokenizer's errors count."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..corpus.overlap import sentences
from .intervals import Score, ratio

Mark = tuple[int, int, str]  # the first character, the end and the label

_ENOUGH_DOCUMENTS = 20  # to be the units of an interval. Under that, sentences are.


def marks(doc: Doc, target: str) -> list[Mark]:
    """Its entities, or its tagged tokens that are not white space."""
    if target == "ents":
        return [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]
    columns: Any = ["IDX", "LENGTH", target.upper(), "IS_SPACE"]
    return [
        (start, start + length, doc.vocab.strings[label])
        for start, length, label, is_space in doc.to_array(columns).tolist()
        if label and not is_space
    ]


def judged(example: Example, target: str) -> tuple[set[Mark], set[Mark]]:
    """The gold marks, and the predicted ones that touch no token whose label is unknown."""
    columns: Any = ["IDX", "LENGTH", "ENT_IOB" if target == "ents" else target.upper()]
    starts, lengths, known = example.reference.to_array(columns).T
    starts, ends = starts[known == 0].tolist(), (starts + lengths)[known == 0].tolist()
    predicted = {
        mark
        for mark in marks(example.predicted, target)
        if (at := bisect_right(ends, mark[0])) == len(ends) or starts[at] >= mark[1]
    }
    return set(marks(example.reference, target)), predicted


class Tally:
    """Counts of right, predicted and gold marks for each unit: a document, or a sentence."""

    def __init__(self, examples: Iterable[Example], target: str) -> None:
        examples = [example for example in examples if len(example.reference)]
        self.target, self._n_units = target, 0
        self._cells: dict[str, list[int]] = defaultdict(list)
        for example in examples:
            starts = [0]
            if len(examples) < _ENOUGH_DOCUMENTS:
                starts += [span.start_char for span in sentences(example.reference)[1:]]
            gold, predicted = judged(example, target)
            for kind, own in enumerate([gold & predicted, predicted, gold]):
                for start, _, label in own:
                    unit = self._n_units + bisect_right(starts, start) - 1
                    self._cells[label].append(3 * unit + kind)
            self._n_units += len(starts)

    @property
    def labels(self) -> list[str]:
        return sorted(self._cells)

    def counts(self, label: str | None = None) -> np.ndarray:
        """(units, 3)"""
        cells = [x for name, own in self._cells.items() if label in (None, name) for x in own]
        return np.bincount(np.array(cells, int), minlength=3 * self._n_units).reshape(-1, 3)

    def score(self, label: str | None = None) -> Score:
        """F1. For tags on the gold tokens, that is the accuracy."""
        right, predicted, gold = self.counts(label).T
        return ratio(right, (predicted + gold) / 2, int(gold.sum()))

    def precision(self, label: str | None = None) -> Score:
        right, predicted, _ = self.counts(label).T
        return ratio(right, predicted, int(predicted.sum()))

    def recall(self, label: str | None = None) -> Score:
        right, _, gold = self.counts(label).T
        return ratio(right, gold, int(gold.sum()))

    def as_spacy(self) -> dict[str, Any]:
        """Under spaCy's keys."""

        def prf(label: str | None = None) -> dict[str, float]:
            found = self.precision(label), self.recall(label), self.score(label)
            return {key: score.value or 0.0 for key, score in zip("prf", found, strict=True)}

        if self.target != "ents":
            return {f"{self.target}_acc": self.score().value}
        if not self._cells:
            return dict.fromkeys(["ents_p", "ents_r", "ents_f", "ents_per_type"])
        by_label = {label: prf(label) for label in self.labels}
        return {f"ents_{key}": x for key, x in prf().items()} | {"ents_per_type": by_label}
