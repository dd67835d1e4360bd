"""One spelling for all text that looks the same. Saved models depend on it exactly."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate

# Soft hyphen, zero-width space, word joiners, direction marks and the byte-order mark.
_INVISIBLE = "\u00ad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u206f\ufeff"
_JOINERS = "\u200c\u200d"
# Beside these a joiner is spelling: the scripts from Hebrew and Arabic to those of India and
# South-East Asia, symbols and emoji.
_JOINED = "\u0590-\u1cff\u2190-\u2bff\ua800-\uabff\ufb1d-\ufefc\U00010000-\U0001ffff"
_UNSEEN = re.compile(f"[{_INVISIBLE}]+")
_UNCOUNTED = re.compile(f"[{_INVISIBLE}{_JOINERS}]+")
_IDLE_JOINERS = re.compile(f"(?<![{_JOINED}{_JOINERS}])[{_JOINERS}]++(?![{_JOINED}])")
# These are spelling within a word and show nothing alone: fillers, variation selectors and tags.
_FILLERS = "\u115f\u1160\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e01ef"
_BLANK = re.compile(f"[{_INVISIBLE}{_JOINERS}{_FILLERS}]+")
_PIECE = 1000  # characters composed at a time, since sorting a run of accents takes quadratic time


def normalise(text: str) -> str:
    """With accents composed (NFC), and without invisible characters. Those alone give a space."""
    if text.isascii():
        return text
    if _BLANK.fullmatch(text):
        return " "
    if not text.isprintable() or "\u034f" in text:
        text = _IDLE_JOINERS.sub("", _UNSEEN.sub("", text)) or " "
    return _in_form("NFC", text)


def cuts_as_written(text: str, pieces: list[str]) -> list[int]:
    """Where each of the `pieces` of `normalise(text)` ends in `text`.

    Decomposed, both have the same visible characters. An invisible one goes with the piece before.
    """
    written = list(accumulate(map(_n_visible, text)))
    return [bisect_right(written, end) for end in accumulate(map(_n_visible, pieces))]


def _n_visible(text: str) -> int:
    return len(decompose(_UNCOUNTED.sub("", text)))


def decompose(text: str) -> str:
    """The other common spelling (NFD), for looking a word up in a table that is not ours."""
    return text if text.isascii() else _in_form("NFD", text)


def _in_form(form: str, text: str) -> str:
    if len(text) > _PIECE:
        return "".join(_in_form(form, text[i : i + _PIECE]) for i in range(0, len(text), _PIECE))
    return unicodedata.normalize(form, text)  # type: ignore[arg-type]
