"""Word attributes: what a template reads from a word. Saved models depend on each one exactly."""

import re
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...base.errors import HucrfError
from ...kernels._table import hash_strings
from ._describe import Kind
from ._spelling import MAX_CHARACTERS

MATCHED = ""  # the value of `regex:NAME` where it fires
MAX_NGRAMS = 12  # a word, so that each has a fixed number of features


class Reading(NamedTuple):
    """An attribute that `_describe.pyx` reads. It has `width` hashed values, with 0 for none."""

    kind: Kind
    size: int = 0
    width: int = 1


class Computed(NamedTuple):
    """One that Python gives, for a list of words."""

    compute: Callable[[list[str]], np.ndarray]
    width: int = 1


def _strings(value: Callable[[str], object]) -> Computed:
    return Computed(
        lambda texts: hash_strings([None if x is None else str(x) for x in map(value, texts)])
    )


def spelling_attribute(name: str, patterns: Mapping[str, str]) -> Reading | Computed:
    """The attribute of that name, among those that need nothing but the word."""
    kind, _, argument = name.partition(":")
    sized = re.fullmatch(r"(prefix|suffix|chars)([1-9])", name)
    size = int(sized[2]) if sized else 0
    match sized[1] if sized else kind if kind in ("regex", "custom") else name:
        case "word" | "lower" | "shape":
            return Reading(Kind[name.upper()])
        case "prefix" if size:
            return Reading(Kind.PREFIX, size)
        case "suffix" if size:
            return Reading(Kind.SUFFIX, size)
        case "chars" if size:
            return Reading(Kind.NGRAMS, size, MAX_NGRAMS)
        case "regex" if argument:
            matches = _pattern(argument, patterns).fullmatch
            return _strings(lambda x: MATCHED if len(x) <= MAX_CHARACTERS and matches(x) else None)
        case "custom" if argument:
            return _strings(_registered(argument))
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
    from catalogue import RegistryError
    from spacy import registry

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
        _import_once(code.resolve(), code.read_bytes())


@cache
def _import_once(code: Path, _contents: bytes) -> None:
    """Code that adds an extension fails the second time."""
    from spacy import util

    if (folder := str(Path.cwd())) not in sys.path:  # as under `python -m spacy`
        sys.path.append(folder)
    util.import_file("python_code", code)
