"""Compares predictions with gold labels on the same tokens. A tag counts as a one-token span."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..corpus.labelled.tags import read_tags

MAX_PASSAGE = 60  # tokens; a longer sentence is shown in pieces


class Mark(NamedTuple):
    start: int
    end: int
    label: str


class Confusion(NamedTuple):
    """None is no label at all."""

    gold: str | None
    predicted: str | None
    same_tokens: bool = True


@dataclass
class Passage:
    """A sentence, with the marks that start in it."""

    span: Span
    gold: list[Mark] = field(default_factory=list)
    predicted: list[Mark] = field(default_factory=list)
    n_mistakes: int = 0


class Mistakes:
    def __init__(self, pairs: Iterable[tuple[Doc, Doc]], target: str) -> None:
        """pairs: each gold Doc with its prediction."""
        self.confusions: Counter[Confusion] = Counter()
        self.examples: dict[Confusion, Counter[str]] = defaultdict(Counter)
        self.passages: list[Passage] = []  # those with mistakes, worst first
        for reference, prediction in pairs:
            self._add(reference, prediction, target)
        self.passages.sort(key=lambda passage: (-passage.n_mistakes, len(passage.span)))

    def _add(self, reference: Doc, prediction: Doc, target: str) -> None:
        known = reference.to_array("ENT_IOB" if target == "ents" else target.upper()) != 0
        gold = _marks(reference, target)
        predicted = [m for m in _marks(prediction, target) if known[m.start : m.end].all()]
        passages = [Passage(span) for span in _pieces(reference)]
        starts = [passage.span.start for passage in passages]

        def around(mark: Mark) -> Passage:
            return passages[bisect_right(starts, mark.start) - 1]

        for mark in gold:
            around(mark).gold.append(mark)
        for mark in predicted:
            around(mark).predicted.append(mark)
        for mark, confusion in _confusions(gold, predicted):
            around(mark).n_mistakes += 1
            self.confusions[confusion] += 1
            self.examples[confusion][reference[mark.start : mark.end].text] += 1
        self.passages += [passage for passage in passages if passage.n_mistakes]


def _marks(doc: Doc, target: str) -> list[Mark]:
    if target == "ents":
        return [Mark(ent.start, ent.end, ent.label_) for ent in doc.ents]
    return [Mark(i, i + 1, tag) for i, tag in enumerate(read_tags(doc, target)) if tag]


def _confusions(gold: list[Mark], predicted: list[Mark]) -> Iterator[tuple[Mark, Confusion]]:
    """Each gold mark that was missed, then each prediction that touches no gold mark."""
    covering = {i: mark for mark in predicted for i in range(mark.start, mark.end)}
    touched = set()
    for mark in gold:
        rivals = [covering[i] for i in range(mark.start, mark.end) if i in covering]
        touched.update(rivals)
        if not rivals:
            yield mark, Confusion(mark.label, None)
        elif (rival := max(rivals, key=rivals.count)) != mark:
            yield mark, Confusion(mark.label, rival.label, rival[:2] == mark[:2])
    for mark in predicted:
        if mark not in touched:
            yield mark, Confusion(None, mark.label)


def _pieces(doc: Doc) -> Iterator[Span]:
    for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
        for start in range(sentence.start, sentence.end, MAX_PASSAGE):
            yield doc[start : min(start + MAX_PASSAGE, sentence.end)]
