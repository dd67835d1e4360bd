"""Which labelled texts are copies or near copies of each other, so that no split parts them."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import Any

from spacy.matcher.levenshtein import levenshtein
from spacy.tokens import Doc, Span

from .known import letters

Template = tuple[str, ...]  # a text's words, with a slot in place of each name and number

NEAR = 0.25  # the share of their words in which two near copies may differ
_DRIFT = 0.5  # and in which a chain of near copies may differ from the commonest of them
_RECENT, _TRIED = 8, 4  # templates remembered for a pair of words, and compared with a new one
_NAME_TAGS = {"PROPN", "NNP", "NNPS"}
_NUMBER, _DIGIT = "<0>", re.compile(r"\d")
_CHARACTERS = 0x110000


def group_copies(texts: Sequence[Doc | Span], at_least: int = 0) -> list[list[int]]:
    """The texts' indices in groups, in the order of their first members.

    Copies have the same letters, whatever their case, spacing and punctuation. Near copies fill
    one template with other names and numbers, or differ in a quarter of its words at most.

    at_least: if there would be fewer groups than this, only copies are grouped
    """
    read = list(_read(texts))
    by_letters: dict[str, int] = {}
    copies = [(by_letters.setdefault(own, i), i) for i, (own, _) in enumerate(read)]
    # Slots alone, as in an address, are no template: there the values are all that is learned.
    worded = {i: own for i, (_, own) in enumerate(read) if any(w[0] != "<" for w in own)}
    family = _families(Counter(worded.values()))
    by_family: dict[int, int] = {}
    near = [(by_family.setdefault(family[own], i), i) for i, own in worded.items()]
    found = _connected(len(texts), copies + near)
    return found if len(found) >= at_least else _connected(len(texts), copies)


def copied(texts: Sequence[Doc | Span], others: Sequence[Doc | Span]) -> list[bool]:
    """For each text: is it in a group with one of the others?"""
    found = [False] * len(texts)
    for group in group_copies([*texts, *others]) if texts else ():
        for i in group:
            if i < len(texts) <= group[-1]:
                found[i] = True
    return found


def _read(texts: Iterable[Doc | Span]) -> Iterator[tuple[str, Template]]:
    """Each text's letters, and its template."""
    columns: Any = ["ORTH", "ENT_IOB", "ENT_TYPE", "POS", "TAG"]
    doc, rows = None, []

    @cache
    def spelled(orth: int, marked: int, label: int, pos: int, tag: int) -> tuple[str, str]:
        word = letters(strings[orth])
        if label:
            return word, f"<{strings[label]}>"
        if not marked and (strings[orth].istitle() or {strings[pos], strings[tag]} & _NAME_TAGS):
            return word, "<>"
        return word, _NUMBER if _DIGIT.search(word) else word

    for text in texts:
        span = text[:]
        if span.doc is not doc:
            doc, strings, rows = span.doc, span.vocab.strings, span.doc.to_array(columns).tolist()
        words = [spelled(*row) for row in rows[span.start : span.end]]
        template = tuple(word for word, _ in groupby(word for _, word in words if word))
        yield "".join(word for word, _ in words) or span.text, template


def _families(counts: Counter[Template]) -> dict[Template, int]:
    """A number for each template, which it shares with those that are nearly the same."""
    templates = sorted(counts, key=lambda template: (-counts[template], template))
    codes: dict[str, str] = defaultdict(lambda: chr(len(codes) % _CHARACTERS))
    coded = ["".join(codes[word] for word in template) for template in templates]
    parents = list(range(len(templates)))
    by_spelling: dict[str, int] = {}
    for i, likely in enumerate(_likely_copies(templates)):
        parents[i] = _root(parents, by_spelling.setdefault("".join(templates[i]), i))
        for other in likely:
            first, second = sorted([_root(parents, i), _root(parents, other)])
            near = first != second and _within(NEAR, coded[i], coded[other])
            if near and _within(_DRIFT, coded[first], coded[second]):
                parents[second] = first
    return {template: _root(parents, i) for i, template in enumerate(templates)}


def _likely_copies(templates: Iterable[Template]) -> Iterator[list[int]]:
    """For each, the few earlier ones that share most pairs of words with it, in linear time."""
    holders: dict[tuple[str, str], deque[int]] = defaultdict(lambda: deque(maxlen=_RECENT))
    for i, template in enumerate(templates):
        lists = [holders[pair] for pair in dict.fromkeys(pairwise(["", *template, ""]))]
        shared = Counter(other for own in lists for other in own)
        yield [other for other, n in shared.most_common(_TRIED) if n >= NEAR * len(lists)]
        for own in lists:
            own.append(i)


def _within(share: float, a: str, b: str) -> bool:
    edits = int(share * max(len(a), len(b)))
    return levenshtein(a, b, edits) <= edits


def _root(parents: list[int], i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


def _connected(n: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    parents, groups = list(range(n)), defaultdict(list)
    for a, b in links:
        parents[_root(parents, b)] = _root(parents, a)
    for i in range(n):
        groups[_root(parents, i)].append(i)
    return list(groups.values())
