"""A folder with `seq.in` (an utterance a line) and `seq.out` (its tags on the same line)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from ...base.errors import HucrfError
from .source import Sentence, Source, split_at_spaces

NAMES = ("seq.in", "seq.out")


def pair(path: Path) -> list[Path]:
    """Both files, if `path` is one of them."""
    return [path.with_name(name) for name in NAMES] if path.name in NAMES else []


def is_parallel(source: Source) -> bool:
    return source.path.name in NAMES


def members(folder: Path) -> list[Path]:
    """One of the two files stands for both."""
    return [folder / name for name in NAMES if (folder / name).is_file()][:1]


def read_parallel(source: Source) -> Iterator[Sentence]:
    source.report.format = "seq.in and seq.out"
    words_path, tags_path = (source.path.with_name(name) for name in NAMES)
    for path in (words_path, tags_path):
        if not path.is_file():
            raise HucrfError(
                f"{path} is missing. Give one labelled file, or a folder that holds both "
                "seq.in and seq.out."
            )
    source.path = tags_path
    pairs = zip_longest(replace(source, path=words_path).lines, source.lines, fillvalue="")
    for number, (word_line, tag_line) in enumerate(pairs, 1):
        words, tags = split_at_spaces(word_line.strip()), tag_line.split()
        if len(words) != len(tags):
            raise source.error(
                number,
                f"{len(tags)} tag(s) for the {len(words)} token(s) on that line of seq.in. "
                "Give each token one tag, and keep the two files' lines in step.",
            )
        if words:
            yield Sentence(words, tags, [number] * len(words))
