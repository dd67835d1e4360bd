"""A model's mistakes, by their kind and by their sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from spacy.tokens import Doc, Span
from spacy.training import Example

from ...corpus.sentences import sentences
from ...learning.scores.matching import Overlaps, judged, starting_in
from ...model.targets import Mark, Target

MAX_PASSAGE = 60  # tokens; a longer sentence is shown in pieces


class Confusion(NamedTuple):
    """None is no label at all."""

    gold: str | None
    predicted: str | None
    same_tokens: bool = True


class Passage(NamedTuple):
    """A sentence, with the marks that start in it."""

    span: Span
    gold: list[Mark]
    predicted: list[Mark]
    n_mistakes: int


class Mistakes:
    def __init__(self, examples: Iterable[Example], target: Target) -> None:
        self.confusions: Counter[Confusion] = Counter()
        self.examples: dict[Confusion, Counter[str]] = defaultdict(Counter)
        self.passages: list[Passage] = []  # those with mistakes, worst first
        for example in examples:
            self._add(example.reference, *judged(example, target))
        self.passages.sort(key=lambda passage: (-passage.n_mistakes, len(passage.span)))

    def _add(self, doc: Doc, gold: list[Mark], predicted: list[Mark]) -> None:
        text, found = doc.text, dict(_confusions(doc, gold, predicted))
        for mark, confusion in found.items():
            self.confusions[confusion] += 1
            self.examples[confusion][text[mark.start : mark.end]] += 1
        wrong = sorted(found)
        self.passages += [
            Passage(span, starting_in(span, gold), starting_in(span, predicted), n_mistakes)
            for span in _pieces(doc)
            if (n_mistakes := len(starting_in(span, wrong)))
        ]


def _confusions(
    doc: Doc, gold: list[Mark], predicted: list[Mark]
) -> Iterator[tuple[Mark, Confusion]]:
    """Each gold mark that was missed, then each prediction that touches none of those."""
    missed, wrong = (sorted({*a} - {*b}) for a, b in ((gold, predicted), (predicted, gold)))
    near_wrong, near_missed = Overlaps(wrong), Overlaps(missed)
    for mark in missed:
        if not (rivals := near_wrong(mark.start, mark.end)):
            yield mark, Confusion(mark.label, None)
        else:
            rival = max(rivals, key=partial(_n_shared_tokens, doc, mark))
            same_tokens = (rival.start, rival.end) == (mark.start, mark.end)
            yield mark, Confusion(mark.label, rival.label, same_tokens)
    for mark in wrong:
        if not near_missed(mark.start, mark.end):
            yield mark, Confusion(None, mark.label)


def _n_shared_tokens(doc: Doc, a: Mark, b: Mark) -> int:
    return len(doc.char_span(max(a.start, b.start), min(a.end, b.end)) or ())


def _pieces(doc: Doc) -> Iterator[Span]:
    for sentence in sentences(doc):
        for start in range(sentence.start, sentence.end, MAX_PASSAGE):
            yield doc[start : min(start + MAX_PASSAGE, sentence.end)]
