"""Repairs to what any reader yields. Each leaves a note."""

import re
from collections.abc import Sequence
from itertools import pairwise

from .offsets import Placed
from .source import Sentence, Source

_STOPS = frozenset(".!?。！？।؟") | {"...", "…"}
_CLOSERS = _STOPS | {")", "”", "»", "」", "''"}
# What some corpora write on every token. The group is the token itself.
_AFFIXES = {
    "a language prefix": re.compile(r"[a-z]{2,3}(?:-[a-z]+)*:(.+)"),
    "a position after each character": re.compile(r"(.)\d{1,2}"),
}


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
    cased = any(word[0].isupper() for word in words)
    cuts, ended = [], False
    for i in range(1, len(words)):
        outside = source.target != "ents" or tags[i - 1] in ("O", "o", "0")
        ended = outside and (words[i - 1] in _STOPS or (ended and words[i - 1] in _CLOSERS))
        if ended and words[i] not in _CLOSERS and not (cased and words[i][0].islower()):
            cuts.append(i)
    for cut in cuts:
        what = "no blank line ends a sentence, so sentences were cut at their stops"
        source.note(what, whole.lines[cut], words[cut])
    return [
        Sentence(
            words[a:b],
            tags[a:b],
            whole.lines[a:b],
            starts_document=whole.starts_document and a == 0,
            features={name: values[a:b] for name, values in (whole.features or {}).items()},
        )
        for a, b in pairwise([0, *cuts, len(words)])
    ]


def one_annotation_each(placed: Sequence[Placed]) -> list[Placed]:
    """Of the records with one ID and one text, the first that has spans."""
    kept: dict[object, Placed] = {}
    for at, (source, passage) in enumerate(placed):
        key = at if passage.task is None else (passage.task, passage.text)
        if key in kept:
            source.note(
                "second annotations of a text, dropped", passage.line, repr(passage.text[:60])
            )
        if key not in kept or (passage.mentions and not kept[key][1].mentions):
            kept[key] = source, passage
    seen: dict[str, set[tuple[int, int, str]]] = {}
    for source, passage in kept.values():
        spans = {(m.start, m.end, m.label) for m in passage.mentions}
        if passage.complete and seen.setdefault(passage.text, spans) != spans:
            what = "second annotations of a text that differ from the first, kept"
            source.note(what, passage.line, repr(passage.text[:60]))
    return list(kept.values())
