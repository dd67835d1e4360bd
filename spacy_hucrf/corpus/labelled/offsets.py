"""Where a mention lies: offsets that count UTF-16 units, and mentions given as text alone."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from .source import NOWHERE, Mention, Passage, Source

UNITS = ("characters", "utf-16")

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # two units each in UTF-16
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff]")

Placed = tuple[Source, Passage]


@lru_cache(maxsize=2**14)
def _joins(character: str) -> bool:
    """Whether a character is part of a word, in a script that puts spaces between words."""
    return unicodedata.category(character)[0] in "LNM" and not _UNSPACED.match(character)


def _is_edge(text: str, at: int) -> bool:
    return not (0 < at < len(text) and _joins(text[at - 1]) and _joins(text[at]))


def same_text(found: str, expected: str) -> bool:
    """Tools differ in how they quote white space, and Label Studio escapes a line end."""
    return found.split() in (expected.split(), expected.replace("\\n", " ").split())


def in_characters(placed: Sequence[Placed]) -> list[Placed]:
    """The passages with offsets in characters, whether the file counts those or UTF-16 units.

    A passage settles the question if its spans fit their text, or the edges of words, better in
    one unit. The others follow those, provided that those agree.
    """
    others = [_from_utf16(passage) for _, passage in placed]
    leads = [
        _fit(other) - _fit(passage) if other != passage else None
        for (_, passage), other in zip(placed, others, strict=True)
    ]
    votes = {lead > 0 for lead in leads if lead}
    result = []
    for (source, passage), other, lead in zip(placed, others, leads, strict=True):
        if lead is None or source.options.offsets:
            utf16 = lead is not None and source.options.offsets == "utf-16"
        elif lead or len(votes) == 1:
            utf16 = lead > 0 if lead else True in votes
        elif not _fit(passage) or _covered(passage) == _covered(other):
            utf16 = False
        else:
            raise source.error(
                passage.line,
                f"after an emoji, the spans are {_covered(passage)!r:.80} if offsets count "
                f"characters, and {_covered(other)!r:.80} if they count UTF-16 units, as browser "
                "tools do. Pass --offsets characters or --offsets utf-16.",
            )
        if utf16:
            source.note(
                "texts whose offsets count UTF-16 units", passage.line, repr(passage.text[:60])
            )
        result.append((source, other if utf16 else passage))
    return result


def _all(passage: Passage) -> list[Mention]:
    return [m for m in (*passage.mentions, *passage.rejected) if m.start != NOWHERE]


def _covered(passage: Passage) -> list[str]:
    return [passage.text[m.start : m.end].strip() for m in _all(passage)]


def _from_utf16(passage: Passage) -> Passage:
    if passage.text.isascii():
        return passage
    units = [match.start() + n for n, match in enumerate(_ASTRAL.finditer(passage.text))]
    if not any(units and m.end > units[0] for m in _all(passage)):
        return passage

    def moved(mentions: Sequence[Mention]) -> list[Mention]:
        return [
            m._replace(
                start=m.start - bisect_left(units, m.start),
                end=m.end - bisect_left(units, m.end - 1),
            )
            for m in mentions
        ]

    return passage._replace(
        mentions=moved(passage.mentions),
        rejected=moved(passage.rejected),
        doubtful=moved(passage.doubtful),
    )


def _fit(passage: Passage) -> int:
    """Two for each span that fits, and one for each that fits once it is trimmed."""
    text, score = passage.text, 0
    for mention in _all(passage):
        found = text[mention.start : mention.end]
        if mention.end > len(text) or not found.strip():
            continue
        if mention.text is not None:
            score += same_text(found, mention.text) + (found == mention.text)
        elif _is_edge(text, mention.start) and _is_edge(text, mention.end):
            score += 1 + (found == found.strip())
    return score


def best_fit(text: str, mentions: list[Mention]) -> int:
    """How well the mentions fit a text, in the unit that suits them better."""
    passage = Passage(text, mentions, 0)
    return max(_fit(passage), _fit(_from_utf16(passage)))


def located(source: Source, passage: Passage) -> Passage:
    """Give the mentions that have only a text every whole-word match of it."""
    if all(m.start != NOWHERE for m in (*passage.mentions, *passage.rejected, *passage.doubtful)):
        return passage
    if not passage.text.isascii():  # a language model composes the accents that it quotes
        form = "NFC" if unicodedata.is_normalized("NFC", passage.text) else "NFD"
        passage = passage._replace(
            mentions=[_spelled(m, form, passage.text) for m in passage.mentions]
        )
    mentions = list(_matches(passage.text, passage.mentions))
    found = {mention.text for mention in mentions}
    absent = [m for m in passage.mentions if m.start == NOWHERE and _sought(m) not in found]
    for mention in absent:
        example = f"{mention.label} {mention.text!r:.60}"
        source.note(
            "spans not in their text, whose other tokens are unknown", passage.line, example
        )
    return passage._replace(
        mentions=mentions,
        complete=passage.complete and not absent,
        rejected=list(_matches(passage.text, passage.rejected)),
        doubtful=list(_matches(passage.text, passage.doubtful)),
    )


def _spelled(mention: Mention, form: Any, text: str) -> Mention:
    other = unicodedata.normalize(form, mention.text or "")
    differs = mention.start == NOWHERE and other != mention.text and _sought(mention) not in text
    return mention._replace(text=other) if differs else mention


def _sought(mention: Mention) -> str:
    return (mention.text or "").strip()


def _matches(text: str, mentions: Sequence[Mention]) -> Iterator[Mention]:
    labels: dict[str, dict[str, None]] = {}
    for mention in mentions:
        if mention.start != NOWHERE:
            yield mention
        elif sought := _sought(mention):
            labels.setdefault(sought, {})[mention.label] = None
    # One pass over the text, however many mentions there are.
    lengths: dict[str, set[int]] = {}
    for sought in labels:
        lengths.setdefault(sought[0], set()).add(len(sought))
    for start, character in enumerate(text if labels else ""):
        if character in lengths and _is_edge(text, start):
            for end in (start + length for length in lengths[character]):
                if end <= len(text) and _is_edge(text, end):
                    for label in labels.get(found := text[start:end], ()):
                        yield Mention(start, end, label, found)
