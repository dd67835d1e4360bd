"""Strings that the data labels in more than one way."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from ...model.targets import ANNOTATED_LABELS, Target
from ...pipeline.gold import read_reference

OUTSIDE = "O"
Occurrence = tuple[tuple[int, ...], int, int, int, str]  # the string, Doc, start, end and label


class Conflict(NamedTuple):
    """One place at which a string has a label that is not its sole commonest."""

    start: int
    end: int
    label: str
    counts: Counter[str]

    @property
    def odds(self) -> float:
        """Of the commonest label against this one."""
        return max(self.counts.values()) / self.counts[self.label]


def find_conflicts(docs: Sequence[Doc], target: Target) -> list[list[Conflict]]:
    """For each Doc."""
    found = list(_entities(docs, target) if target.spans else _tags(docs, target))
    counts: dict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
    for string, *_, label in found:
        counts[string][label] += 1
    conflicts: list[list[Conflict]] = [[] for _ in docs]
    for string, i, start, end, label in found:
        own = counts[string]
        if any(n >= own[label] for other, n in own.items() if other != label):
            conflicts[i].append(Conflict(start, end, label, own))
    return conflicts


def _entities(docs: Sequence[Doc], target: Target) -> Iterator[Occurrence]:
    """Each entity, and each place at which an entity's words are all outside."""
    golds = [read_reference(doc, target) for doc in docs]
    strings: dict[tuple[int, ...], set[str]] = defaultdict(set)  # and their labels
    lengths: dict[int, set[int]] = defaultdict(set)  # by first word
    for i, (doc, gold) in enumerate(zip(docs, golds, strict=True)):
        labels: dict[tuple[int, int], set[str]] = defaultdict(set)  # one span may have several
        for _, _, label, start, end in target.runs(doc):
            labels[start, end].add(doc.vocab.strings[label])
        for (start, end), own in labels.items():
            strings[string := tuple(gold.words[start:end].tolist())].update(own)
            lengths[string[0]].add(len(string))
            yield string, i, start, end, "+".join(sorted(own))
    for i, gold in enumerate(golds):
        words = (gold.words * (gold.known & (gold.labels == 0))).tolist()
        marked = docs[i].user_data.get(ANNOTATED_LABELS)
        for start, word in enumerate(words):
            for length in lengths.get(word, ()):
                string = tuple(words[start : start + length])
                known = strings.get(string) if len(string) == length else None
                if known and (marked is None or known.intersection(marked)):
                    yield string, i, start, start + length, OUTSIDE


def _tags(docs: Sequence[Doc], target: Target) -> Iterator[Occurrence]:
    """Many words rightly have several tags, so each counts together with its two neighbours."""
    for i, doc in enumerate(docs):
        gold = read_reference(doc, target)
        words = [0, *gold.words.tolist(), 0]
        for at, label in enumerate(gold.labels.tolist()):
            if label:
                yield tuple(words[at : at + 3]), i, at, at + 1, doc.vocab.strings[label]
