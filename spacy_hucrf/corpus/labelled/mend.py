"""Repairs to what any reader yields. Each leaves a note."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..sentences import PUNCTUATION, STOP, WORD, Tokens, kind_of, sentence_starts
from .offsets import Placed
from .source import Passage, Sentence, Source

# A table has no spacing to tell a closing mark from an opening one, so any other counts as a word.
_KINDS = {"...": STOP, "…": STOP} | dict.fromkeys([")", "”", "»", "」", "''"], PUNCTUATION)
# What some corpora write on every token. The group is the token itself.
_AFFIXES = {
    "a language prefix": re.compile(r"[a-z]{2,3}(?:-[a-z]+)*:(.+)"),
    "a position after each character": re.compile(r"(.)\d{1,2}"),
}
_REPLACED = "second annotations of a text, dropped for the newest"
_DIFFERENT = "second annotations of a text that differ, kept as examples of their own"


def without_affixes(source: Source, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Remove WikiANN's `en:` and the Weibo corpus's positions, if every token has them."""
    words = [word for sentence in sentences for word in sentence.words]
    for what, pattern in _AFFIXES.items():
        if len(words) < 2 or not all(map(pattern.fullmatch, words)):
            continue
        if ":" in words[0] or not all(map(str.isascii, words)):  # not codes such as A1
            source.note(f"{what} on every token, removed", sentences[0].lines[0], words[0])
            return [s._replace(words=[pattern.sub(r"\1", w) for w in s.words]) for s in sentences]
    return sentences


def cut_at_stops(source: Source, whole: Sentence) -> list[Sentence]:
    """The sentences of a table that marks none. No cut falls inside an entity."""
    words, tags = whole.words, whole.tags
    kinds = np.array([STOP if kind_of(word) == STOP else _KINDS.get(word, WORD) for word in words])
    if source.target.spans:
        kinds[~np.isin([tags, *whole.others.values()], ("O", "o", "0")).all(axis=0)] = WORD
    cased = any(word[0].isupper() for word in words)
    free = np.array([not (cased and word[0].islower()) for word in words])
    every, edges = np.ones(len(words), bool), np.array([0, len(words)])
    tokens = Tokens(kinds, spaced=every, marked=~every, free=free, edges=edges)
    cuts = sentence_starts(tokens)[1:].tolist()
    for cut in cuts:
        what = "no blank line ends a sentence, so sentences were cut at their stops"
        source.note(what, whole.lines[cut], words[cut])
    return [
        Sentence(
            words[a:b],
            tags[a:b],
            whole.lines[a:b],
            starts_document=whole.starts_document and a == 0,
            features={name: values[a:b] for name, values in whole.features.items()},
            intent=whole.intent,
            others={name: values[a:b] for name, values in whole.others.items()},
        )
        for a, b in pairwise([0, *cuts, len(words)])
    ]


def one_annotation_each(placed: Sequence[Placed]) -> list[Placed]:
    """Of the annotations of one task, the ground truth, else the newest, in the first one's place.

    Where no time is given, it is the last that has spans: Doccano lists every text for every
    annotator. Separate records of one text are examples of their own, unless they differ and
    their times show that one corrects the other.
    """
    kept: dict[object, Placed] = {}
    for at, (source, passage) in enumerate(placed):
        key = at if passage.task is None else (passage.task, passage.text)
        if key in kept:
            rivals = kept[key], (source, passage)
            (other, old), kept[key] = sorted(rivals, key=lambda rival: _merit(rival[1]))
            other.note(_REPLACED, old.line, repr(old.text[:60]))
        else:
            kept[key] = source, passage
    complete = sorted((p for _, p in kept.values() if p.complete), key=_merit)
    newest = {passage.text: passage for passage in complete}
    result = []
    for source, passage in kept.values():
        if passage.complete and _spans(passage) != _spans(newest[passage.text]):
            is_old = 0 < passage.time < newest[passage.text].time
            source.note(_REPLACED if is_old else _DIFFERENT, passage.line, repr(passage.text[:60]))
            if is_old:
                continue
        result.append((source, passage))
    return result


def _merit(passage: Passage) -> tuple[bool, float, bool]:
    return passage.ground_truth, passage.time, bool(passage.mentions or passage.intent)


def _spans(passage: Passage) -> set[object]:
    return {passage.intent, *(mention[:3] for mention in passage.mentions)}
