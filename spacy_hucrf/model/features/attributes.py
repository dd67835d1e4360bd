"""Word attributes: what a template reads from a word. Saved models depend on each one exactly."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from catalogue import RegistryError
from spacy import registry, util

from ...base.errors import HucrfError
from ...kernels._table import hash_strings
from ._spelling import MAX_CHARACTERS, hash_affixes, hash_ngrams, lower_all, shape, zero_digits

MATCHED = ""  # the value of `regex:NAME` where it fires
MAX_NGRAMS = 12  # a word, so that each has a fixed number of features


class Forms(NamedTuple):
    """Some words as written, with their digits as 0, and that in lower case."""

    texts: list[str]
    words: list[str]
    lowers: list[str]

    @classmethod
    def of(cls, texts: list[str]) -> "Forms":
        words = zero_digits(texts)
        return cls(texts, words, lower_all(words))


class Attribute(NamedTuple):
    """`compute` gives `width` hashed values for each word, with 0 for none."""

    compute: Callable[[Forms], np.ndarray]
    width: int = 1


def _strings(values: Callable[[Forms], list]) -> Attribute:
    return Attribute(lambda forms: hash_strings(values(forms)))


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
            return _strings(lambda forms: list(map(shape, forms.words)))
        case "prefix" if size:
            return Attribute(lambda forms: hash_affixes(forms.words, size))
        case "suffix" if size:
            return Attribute(lambda forms: hash_affixes(forms.lowers, -size))
        case "chars" if size:
            return Attribute(lambda forms: hash_ngrams(forms.lowers, size, MAX_NGRAMS), MAX_NGRAMS)
        case "regex" if argument:
            matches = _pattern(argument, patterns).fullmatch
            return _strings(
                lambda forms: [
                    MATCHED if len(text) <= MAX_CHARACTERS and matches(text) else None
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
