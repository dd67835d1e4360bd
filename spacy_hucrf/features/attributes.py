"""Word attributes: what a template reads from a word. Saved models depend on each one exactly."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from catalogue import RegistryError
from spacy import registry, util

from .._table import hash_strings
from ..errors import HucrfError

MAX_NGRAMS = 12  # a word, so that each has a fixed number of features
MAX_CHARACTERS = 200  # of a word that patterns and shapes read

_DIGIT = re.compile(r"\d")
_REPEATS = re.compile(r"(.)\1+", re.DOTALL)


class Forms(NamedTuple):
    """Some words as written, with their digits as 0, and that in lower case."""

    texts: list[str]
    words: list[str]
    lowers: list[str]

    @classmethod
    def of(cls, texts: list[str]) -> "Forms":
        words = [text if text.isalpha() else _DIGIT.sub("0", text) for text in texts]
        return cls(texts, words, [word.lower() for word in words])


class Attribute(NamedTuple):
    """`compute` gives `width` hashed values for each word, with 0 for none."""

    compute: Callable[[Forms], np.ndarray]
    width: int = 1


def shape(word: str) -> str:
    """Each run of capitals as X, of small letters as x, and of caseless letters as a."""
    if word.isascii() and word.isalpha():
        if word.islower():
            return "x"
        if word[0].isupper() and word[1:].islower():
            return "Xx"
    classes = (
        "X" if c.isupper() else "x" if c.islower() else "a" if c.isalpha() else c
        for c in word[:MAX_CHARACTERS]
        if not unicodedata.category(c).startswith("M")  # accents and vowel signs
    )
    return _REPEATS.sub(r"\1", "".join(classes))


def _ngrams(word: str, size: int) -> list[str | None]:
    marked = f"<{word[: MAX_NGRAMS + size]}>"
    return [marked[i : i + size] if i + size <= len(marked) else None for i in range(MAX_NGRAMS)]


def _strings(values: Callable[[Forms], list], width: int = 1) -> Attribute:
    return Attribute(lambda forms: hash_strings(values(forms)), width)


def spelling_attribute(name: str, patterns: Mapping[str, str]) -> Attribute:
    """The attribute of that name, among those that need nothing but the word."""
    kind, _, argument = name.partition(":")
    sized = re.fullmatch(r"(prefix|suffix|chars)([1-9])", name)
    size = int(sized[2]) if sized else 0
    match sized[1] if sized else kind if kind in ("regex", "custom") else name:
        case "word":
            return _strings(lambda forms: forms.words)
        case "lower":
            return _strings(lambda forms: forms.lowers)
        case "shape":
            return _strings(lambda forms: [shape(word) for word in forms.words])
        case "prefix" if size:
            return _strings(lambda forms: [word[:size] for word in forms.words])
        case "suffix" if size:
            return _strings(lambda forms: [word[-size:] for word in forms.lowers])
        case "chars" if size:
            return _strings(
                lambda forms: [gram for word in forms.lowers for gram in _ngrams(word, size)],
                MAX_NGRAMS,
            )
        case "regex" if argument:
            matches = _pattern(argument, patterns).fullmatch
            return _strings(
                lambda forms: [
                    "" if len(text) <= MAX_CHARACTERS and matches(text) else None
                    for text in forms.texts
                ]
            )
        case "custom" if argument:
            function = _registered(argument)
            return _strings(
                lambda forms: [None if x is None else str(x) for x in map(function, forms.texts)]
            )
    raise HucrfError(
        f"There is no attribute '{name}'. Use word, lower, shape, prefixN, suffixN, charsN, "
        "clusterN, brownN, casing, vector, pipeline_vector, subword_vector, regex:NAME, "
        "custom:NAME, lexicon:NAME, tag, pos, lemma, morph, dep, ent_type, space, line_start or "
        "_.NAME."
    )


def _pattern(name: str, patterns: Mapping[str, str]) -> re.Pattern[str]:
    if name not in patterns:
        raise HucrfError(f"A template uses regex:{name}. Add '{name}' to the setting `patterns`.")
    try:
        return re.compile(patterns[name])
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        raise HucrfError(f"The pattern '{name}' is not a regular expression: {error}.") from None


def _registered(name: str) -> Callable[[str], object]:
    try:
        return registry.get("misc", name)
    except RegistryError:
        raise HucrfError(
            f"A template uses custom:{name}, which is not registered. Import the code that has "
            f'@spacy.registry.misc("{name}"), or pass it with --code.'
        ) from None


def import_code(code: Path | None) -> None:
    """Run the file that registers the user's own attributes, if there is one."""
    if code:
        if code.suffix != ".py":
            raise HucrfError(f"{code} is not a Python file. Give a file whose name ends in .py.")
        util.import_file("python_code", code)
