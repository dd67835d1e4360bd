"""Where a mention lies: offsets that do not count characters, and mentions given as text alone."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from .source import NOWHERE, Mention, Passage, Source

UNITS = ("characters", "utf-16", "characters-lf", "utf-16-lf")
UNIT_KEY = "offset_unit"  # under which a record may name its own, as `hucrf tag` does for Doccano

ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # two units each in UTF-16
# For each way of counting: the pieces of text whose size is not their length, and that size.
_SIZES: dict[str, tuple[re.Pattern[str], Callable[[str], int]]] = {
    "characters": (re.compile(r"\A(?!)"), len),
    "utf-16": (ASTRAL, lambda piece: 2),
    "characters-lf": (re.compile("\r\n"), lambda piece: 1),
    "utf-16-lf": (re.compile(f"{ASTRAL.pattern}|\r\n"), lambda piece: 1 if piece == "\r\n" else 2),
    "bytes": (re.compile("[^\0-\x7f]"), lambda piece: len(piece.encode(errors="surrogatepass"))),
    "crlf": (re.compile("(?<!\r)\n"), lambda piece: 2),
}
_NOTES = {
    "utf-16": "count UTF-16 units",
    "characters-lf": "count CRLF as one",
    "utf-16-lf": "count UTF-16 units, and CRLF as one",
    "bytes": "count bytes",
    "crlf": "count a line end as two",
    "inclusive": "include the end",
}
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
    """The passages with offsets in characters, in whichever of the `UNITS` the file counts.

    A passage is read in the unit in which its spans best fit their quotes, or the edges of words.
    Among units that fit as well, it follows the other passages.
    """
    readings = [_best_readings(source, passage) for source, passage in placed]
    votes = Counter(unit for own in readings for unit in own)
    settled = [own[next(iter(own))] for own in readings if _agree(own)]
    known: set[tuple[str, str]] = set()
    result = []
    for (source, passage), own in zip(placed, readings, strict=True):
        own = _best(own, {unit: votes[unit] for unit in own})
        if not _agree(own):
            known = known or {each for other in settled for each in _labelled_words(other)}
            own = _best(own, {u: len(_labelled_words(p) & known) for u, p in own.items()})
        if not _agree(own) and _fit(next(iter(own.values()))):
            covered = {repr(_covered(own[unit])): unit for unit in reversed(own)}
            ways = (f"{spans:.80} with --offsets {unit}" for spans, unit in covered.items())
            raise source.error(
                passage.line,
                "tools differ in how they count an emoji (one character, or two UTF-16 units) and "
                f"a CRLF line end. The spans are {', and '.join(ways)}. Pass the right one.",
            )
        unit, reading = next(iter(own.items()))
        if _all(reading) != _all(passage):
            what = f"texts whose offsets {_NOTES[unit]}"
            source.note(what, passage.line, f"{passage.text!r:.60}")
        result.append((source, reading))
    return result


def _best(readings: dict[str, Passage], scores: dict[str, int]) -> dict[str, Passage]:
    return {unit: each for unit, each in readings.items() if scores[unit] == max(scores.values())}


def _agree(readings: dict[str, Passage]) -> bool:
    first, *others = readings.values()
    return all(other is first or _covered(other) == _covered(first) for other in others)


def _labelled_words(passage: Passage) -> set[tuple[str, str]]:
    return {(w, m.label) for m in _all(passage) for w in passage.text[m.start : m.end].split()}


def _best_readings(source: Source, passage: Passage) -> dict[str, Passage]:
    units = [source.options.offsets] if source.options.offsets else UNITS
    readings = {unit: _recounted(passage, unit) for unit in units}
    if any(each is not passage for each in readings.values()):
        readings = _best(readings, {unit: _fit(each) for unit, each in readings.items()})
    readings = _best(readings, {unit: unit == passage.unit for unit in readings})
    quoted = any(mention.text for mention in _all(passage))
    if quoted and not source.options.offsets and not any(map(_quotes_fit, readings.values())):
        # These would fit the edges of words by chance too often, so only quotes can prove them.
        ends = [m if m.start == NOWHERE else m._replace(end=m.end + 1) for m in passage.mentions]
        rare = {unit: _recounted(passage, unit) for unit in ("bytes", "crlf")}
        rare["inclusive"] = passage._replace(mentions=ends)
        return {unit: each for unit, each in rare.items() if _quotes_fit(each)} or readings
    return readings


def _quotes_fit(passage: Passage) -> bool:
    return all(same_text(passage.text[m.start : m.end], m.text) for m in _all(passage) if m.text)


def _all(passage: Passage) -> list[Mention]:
    return [m for m in (*passage.mentions, *passage.rejected) if m.start != NOWHERE]


def _covered(passage: Passage) -> list[str]:
    return [passage.text[m.start : m.end].strip() for m in _all(passage)]


def _recounted(passage: Passage, unit: str) -> Passage:
    """The passage with offsets in characters, if its own count `unit`."""
    uneven, size = _SIZES[unit]
    counted, ahead = [], [0]  # where each uneven piece ends in the file's count, and the excess
    for match in uneven.finditer(passage.text):
        ahead.append(ahead[-1] + size(match[0]) - len(match[0]))
        counted.append(match.end() + ahead[-1])
    if not counted:
        return passage

    def at(offset: int) -> int:
        return offset - ahead[bisect_right(counted, offset)]

    def moved(mentions: Sequence[Mention]) -> list[Mention]:
        return [m._replace(start=at(m.start), end=at(m.end)) for m in mentions]

    return passage.changed(moved)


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
    """How well the mentions fit a text, in the unit that suits them best."""
    passage = Passage(text, mentions, 0)
    return max(_fit(_recounted(passage, unit)) for unit in UNITS)


def located(source: Source, passage: Passage) -> Passage:
    """Give the mentions that have only a text every whole-word match of it."""
    if all(m.start != NOWHERE for m in passage.all_mentions):
        return passage
    text = passage.text
    form = "NFC" if unicodedata.is_normalized("NFC", text) else "NFD"
    sought = [_spelled(mention, form, text) for mention in passage.mentions]
    passage = passage._replace(mentions=sought).changed(lambda own: list(_matches(text, own)))
    found = {mention.text for mention in passage.mentions}
    passage = passage._replace(mentions=_not_by_chance(passage.mentions, sought))
    absent = [m for m in sought if m.start == NOWHERE and _sought(m) not in found]
    for mention in absent:
        what = "spans not in their text, whose other tokens are unknown"
        source.note(what, passage.line, f"{mention.label} {mention.text!r:.60}")
    return passage._replace(complete=passage.complete and not absent)


def _not_by_chance(found: list[Mention], sought: list[Mention]) -> list[Mention]:
    """A quote that stands on its own somewhere was not meant where it lies inside another."""
    within, reach = set(), 0
    for start, end in sorted({mention[:2] for mention in found}, key=lambda x: (x[0], -x[1])):
        if end <= reach:
            within.add((start, end))
        reach = max(reach, end)
    alone, placed = {m.text for m in found if m[:2] not in within}, set(sought)
    return [m for m in found if m[:2] not in within or m.text not in alone or m in placed]


def _spelled(mention: Mention, form: Any, text: str) -> Mention:
    """A language model composes the accents that it quotes."""
    if text.isascii():
        return mention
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
