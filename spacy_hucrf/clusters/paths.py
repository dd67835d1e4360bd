"""The usual file of Brown clusters: a bit path, a word and its count on each line, between tabs."""

import re
from itertools import pairwise
from pathlib import Path

from ..base.errors import HucrfError
from ..corpus.raw import numbered_lines
from ..model import spelling
from .lexicon import FIRST_WORD, Lexicon, normalise

PATHS = "paths"

_LINE = re.compile(r"([01]{1,5000}) *\t([^\t]+)(?:\t *([0-9]{1,18}))?")


def read_paths(path: Path) -> dict[str, str]:
    """Each word's bit path. Of words that differ only in digits, the most frequent counts."""
    best: dict[str, tuple[int, str]] = {}
    line_of: dict[str, int] = {}
    for number, line in numbered_lines(path):
        if not line.strip():
            continue
        match = _LINE.fullmatch(line.strip("\t "))
        if match is None:
            raise HucrfError(
                f"{path}, line {number}: {line[:60]!r} is not a bit path, a word and an optional "
                "count between tabs. Give the `paths` file of a Brown clustering."
            )
        bits, word, count = match[1], normalise(match[2].strip(" ")), int(match[3] or 0)
        line_of.setdefault(bits, number)
        for spelled in dict.fromkeys([word, spelling.normalise(word)]):
            if spelled not in best or count > best[spelled][0]:
                best[spelled] = count, bits
    if not best:
        raise HucrfError(f"{path} is empty. Give the `paths` file of a Brown clustering.")
    ordered = sorted(line_of)
    for short, long in pairwise(ordered):
        if long.startswith(short):
            raise HucrfError(
                f"{path}, line {line_of[short]}: the path {short} is the start of {long} on line "
                f"{line_of[long]}, so they are not leaves of one tree. Use the file as it was "
                "written: a spreadsheet drops leading zeros."
            )
    return {word: bits for word, (_, bits) in best.items()}


def write_paths(path: Path, lexicon: Lexicon, paths: dict[str, str]) -> None:
    counts = lexicon.counts[FIRST_WORD:].tolist()
    entries = [
        (paths[word], word, count)
        for word, count in zip(lexicon.words, counts, strict=True)
        # A token from a DocBin may hold white space that the format cannot.
        if word in paths and word.split() == word.split(" ")
    ]
    entries.sort(key=lambda entry: entry[0])
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{bits}\t{word}\t{count}\n" for bits, word, count in entries)
