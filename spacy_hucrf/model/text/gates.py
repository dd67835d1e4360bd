"""Where in a string a regular expression could start to match.

A language's affix rules are long alternations, which `re` tries one by one at every position. Few
words have a place where any of them could start, and two characters are enough to see that. What
is not understood here counts as possible anywhere, so a gate never hides a match.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from re import _constants as codes  # type: ignore[attr-defined]
from re import _parser as parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np

# A set of characters is an integer with a bit for each. One bit stands for all from ASTRAL on, and
# one for the EDGE of the string.
ASTRAL, EDGE = 0x10000, 0x10001
_ANY = (2 << EDGE) - 1
_HARMLESS = re.UNICODE | re.ASCII | re.VERBOSE | re.DOTALL

Items = Sequence[tuple[Any, Any]]


def gate_of(rule: object) -> np.ndarray | None:
    """For a pattern's `search` or `finditer`: a match at i needs gate[s[i - 1], 0] & gate[s[i], 1].

    None for any other function.
    """
    pattern = getattr(rule, "__self__", None)
    if not isinstance(pattern, re.Pattern) or pattern.flags & ~_HARMLESS:
        return None
    if rule not in (pattern.search, pattern.finditer):
        return None
    return _gate(pattern)


@lru_cache(maxsize=12)
def _gate(pattern: re.Pattern[str]) -> np.ndarray:
    firsts: dict[int, int] = defaultdict(int)
    for before, first in _openings(parser.parse(pattern.pattern, pattern.flags), _ANY, _ANY):
        firsts[before] |= first
    gate = np.zeros((EDGE + 1, 2), np.uint32)
    for number, pair in enumerate(firsts.items()):
        for side, members in enumerate(pair):
            packed = np.frombuffer(members.to_bytes(EDGE // 8 + 1, "little"), np.uint8)
            bits = np.unpackbits(packed, count=EDGE + 1, bitorder="little")
            gate[:, side] |= bits.astype(np.uint32) << number % 32
    return gate


def _openings(items: Items, before: int, first: int) -> Iterator[tuple[int, int]]:
    """Pairs of sets: what may stand before a match of `items`, and what at its start."""
    for code, value in items:
        if code is codes.AT:
            if value in (codes.AT_BEGINNING, codes.AT_BEGINNING_STRING):
                before &= 1 << EDGE
        elif code is codes.ASSERT and value[0] < 0:
            before &= _outermost(value[1], -1)
        elif code is codes.ASSERT:
            first &= _outermost(value[1], 0)
        elif code is not codes.ASSERT_NOT:
            if not (parts := _alternatives(code, value)):
                first &= _members(code, value)
                break
            for part in parts:
                yield from _openings(part, before, first)
            return
    yield before, first


def _outermost(items: Items, side: int) -> int:
    """What the first character of a match may be, or with a `side` of -1 the last."""
    if not len(items):
        return _ANY
    found = 0
    for part in _alternatives(*items[side]):
        found |= _outermost(part, side)
    return found or _members(*items[side])


def _alternatives(code: Any, value: Any) -> list[Items]:
    """For an item that holds others: one of these matches at each of its ends."""
    if code is codes.BRANCH:
        return value[1]
    if code is codes.SUBPATTERN and not value[1]:  # with no flags of its own
        return [value[3]]
    if code in (codes.MAX_REPEAT, codes.MIN_REPEAT) and value[0]:
        return [value[2]]
    return []


def _members(code: Any, value: Any) -> int:
    """The characters that one item matches."""
    if code is codes.LITERAL:
        return 1 << min(value, ASTRAL)
    if code is codes.RANGE:
        return (2 << min(value[1], ASTRAL)) - (1 << min(value[0], ASTRAL))
    if code is not codes.IN:
        return _ANY
    found = 0
    for member in value:  # a negation or a category makes it anything
        found |= _members(*member)
    return found
