"""Tells junk from text by the rest of the same raw text, so in any script and any genre."""

import heapq
import random
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from spacy.util import minibatch

_SAMPLE, _HEAD = 50_000, 2000  # texts that stand for the raw text, and the characters of each
_LEARNT = 400_000  # characters of the sample from which spelling is learnt
_AT_ONCE = 250  # texts that are judged together
_ORDER = 3  # characters of context
_BUCKET_BITS = 19  # n-grams are counted by hash
_SMOOTHING = 8.0  # the occurrences at which a context counts as much as the next shorter one
_TRUST = 0.5  # in any one length of context, however often it occurs: templates mislead
_FEW = 1500  # characters of a script at which it has half the benefit of the doubt
# A text that is not random saves so many bits a character, given so many known n-grams. From a
# few templates little is learnt about other sentences.
_LEAST_SAVING = {0: 0.07, 15_000: 0.5}
_USUAL = 1 / 3  # the share of the lines from which a sign of junk is just how the text is written
_BLOCK, _LATIN_END = 128, 0x370  # the code points of a small script; where Greek starts
_LARGE_SCRIPTS = (range(0x3400, 0xA000), range(0xAC00, 0xD7B0))  # Han and Hangul
_LINK = re.compile(r"(?<!\S)\S*(?:://|www\.)\S*")
_SIGNS = [
    re.compile(pattern)
    for pattern in (
        r"[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffd]|[ÃÂ][\x80-\xbf]|â€",  # a broken encoding
        r"</\w+>|<\w+ \w+=",  # markup
        r"[{};]\s*[{}]|\w\([^()]*\);",  # code
        r"\|[^|]*\|[^|]*\|",  # a table
        r"([^\W\d])\1{5}",  # a letter repeated on and on
        r"[A-Za-z0-9+/]{40}",  # base64
        r"\A(?!.*\b[A-Za-z]+\b)[ -~]*\Z",  # hashes or numbers, and no word
    )
]


def sample(texts: Iterable[str]) -> list[str]:
    """The beginnings of texts drawn at random, in one pass."""
    rng = random.Random(0)
    return heapq.nsmallest(_SAMPLE, (text[:_HEAD] for text in texts), key=lambda _: rng.random())


class Junk:
    """What is junk in the raw text that a sample stands for."""

    def __init__(self, texts: Sequence[str]) -> None:
        lines = list(dict.fromkeys(x for text in texts for x in text.splitlines() if x.strip()))
        lines = lines[: np.searchsorted(np.cumsum(list(map(len, lines))), _LEARNT)] or [" "]
        self._spelling = _Spelling(lines)
        judged = lines[:: len(lines) // 1000 + 1]
        self._rare = np.mean(list(map(_signs, judged)), axis=0) < _USUAL
        least = np.interp(self._spelling.n_known, [*_LEAST_SAVING], [*_LEAST_SAVING.values()])
        # Where even the usual line saves little, as among a handful, nothing is taken for random.
        self._least = min(least, np.quantile(self._spelling.savings(judged), 0.75) / 2 - 0.3)

    def is_random(self, texts: Sequence[str]) -> np.ndarray:
        """For each: whether the raw text's spelling is next to no help in predicting it."""
        parts = minibatch((text[:_HEAD] for text in texts), _AT_ONCE)
        return np.concatenate([[], *map(self._spelling.savings, parts)]) < self._least

    def is_debris(self, sentence: str) -> bool:
        """Whether it has a sign of junk, such as markup, that few lines of the raw text have."""
        return bool((self._rare & _signs(sentence)).any())


def _signs(text: str) -> list[bool]:
    n_letters = sum(map(_is_letter, _LINK.sub("", text)))
    few_letters = n_letters < 0.4 * len("".join(text.split()))
    return [few_letters, *(bool(sign.search(text)) for sign in _SIGNS)]


@cache
def _is_letter(character: str) -> bool:
    """Many scripts write their vowels as marks."""
    return unicodedata.category(character)[0] in "LM"


def _block(code: int) -> range:
    start = code - code % _BLOCK
    return next((x for x in _LARGE_SCRIPTS if code in x), range(start, start + _BLOCK))


def _kind(code: int) -> str:
    category = unicodedata.category(chr(code))
    return category if category[0] == "L" else category[0].replace("S", "P")


@cache
def _kinds_in(block: range) -> Counter[str]:
    return Counter(map(_kind, block))


@cache
def _alphabet(code: int) -> tuple[int, int, int]:
    """The characters of the same block and kind, such as Greek capitals.

    Returns their key, their number, and the block's number if they are letters but not Latin.
    """
    block, kind = _block(code), _kind(code)
    script = block.start // _BLOCK * (code >= _LATIN_END and _is_letter(chr(code)))
    key = block.start << 16 | int.from_bytes(kind.encode(), "big")
    return key, _kinds_in(block)[kind], script


class _Characters:
    """Some texts as arrays with a value for each character. Each text ends in a space."""

    def __init__(self, texts: Sequence[str]) -> None:
        spaced = [" ".join(map(_unshouted, text.split())) + " " for text in texts]
        self.lengths = np.array(list(map(len, spaced)))
        self.text_of = np.repeat(np.arange(len(texts)), self.lengths)
        codes = np.frombuffer("".join(spaced).encode("utf-32-le", "surrogatepass"), np.uint32)
        distinct, index = np.unique(codes, return_inverse=True)
        about = np.array(list(map(_alphabet, distinct.tolist())))
        self.alphabets, self.sizes, self.scripts = about[index].T
        # For each order, the buckets of a character's context, and of both together. The shortest
        # context is its alphabet.
        own, self.grams = codes.astype(np.uint64), []
        context, before = _mixed(self.alphabets.astype(np.uint64)), np.zeros_like(own)
        starts = np.cumsum(self.lengths) - self.lengths
        previous = own
        for _ in range(_ORDER + 1):
            self.grams.append((_bucket(context), _bucket(_mixed(context ^ own))))
            previous = np.roll(previous, 1)
            previous[starts] = ord(" ")
            context = before = _mixed(before + previous)


def _unshouted(word: str) -> str:
    return word.lower() if word.isupper() else word


def _mixed(keys: np.ndarray) -> np.ndarray:
    keys = keys * np.uint64(0x9E3779B97F4A7C15)
    return (keys ^ keys >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)


def _bucket(keys: np.ndarray) -> np.ndarray:
    return (keys >> np.uint64(64 - _BUCKET_BITS)).astype(np.intp)


class _Spelling:
    """A model of characters: interpolated n-grams over a blind guess."""

    def __init__(self, texts: Sequence[str]) -> None:
        characters = _Characters(texts)
        # One occurrence is not counted, since it may be the very text that is judged.
        self._counts = [
            [np.maximum(np.bincount(x, minlength=1 << _BUCKET_BITS) - 1, 0) for x in pair]
            for pair in characters.grams
        ]
        self.n_known = sum(np.count_nonzero(grams) for _, grams in self._counts)
        self._scripts = np.bincount(characters.scripts, minlength=sys.maxunicode // _BLOCK + 1)

    def savings(self, texts: Sequence[str]) -> np.ndarray:
        """For each text, the bits saved on a character, against a blind guess.

        The blind guess knows how often the text uses each alphabet, and nothing else. It keeps
        half of the weight, so a new name costs at most a bit a character, while a familiar word
        saves several. Random strings save about nothing.
        """
        own = _Characters(texts)
        pairs = own.text_of << 40 | own.alphabets
        _, index, uses = np.unique(pairs, return_inverse=True, return_counts=True)
        share = uses[index] / own.lengths[own.text_of]
        p = blind = share / own.sizes
        for order, (counts, (context, gram)) in enumerate(
            zip(self._counts, own.grams, strict=True)
        ):
            seen = counts[0][context]
            hits = np.minimum(counts[1][gram], seen) * (share if order == 0 else 1)
            p = _TRUST * (hits + _SMOOTHING * p) / (seen + _SMOOTHING) + (1 - _TRUST) * p
        saved = np.log2((p / blind + 1) / 2)
        # The spelling of a script of which there is little cannot be learnt.
        saved += (own.scripts > 0) * _FEW / (_FEW + self._scripts[own.scripts])
        return np.bincount(own.text_of, saved) / own.lengths
