"""A folder with `seq.in` (an utterance a line), `seq.out` (its tags) and `label` (its intent)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from ...base.errors import HucrfError
from .intents import intent_key, spelt
from .source import Sentence, Source, split_at_spaces

NAMES = ("seq.in", "seq.out")
INTENTS = "label"


def pair(path: Path) -> list[Path]:
    """All the files, if `path` is one of them."""
    return [path.with_name(name) for name in (*NAMES, INTENTS)] if path.name in NAMES else []


def is_parallel(source: Source) -> bool:
    return source.path.name in NAMES


def members(folder: Path) -> list[Path]:
    """One of the files stands for all."""
    return [folder / name for name in NAMES if (folder / name).is_file()][:1]


def read_parallel(source: Source) -> Iterator[Sentence]:
    source.report.format = "seq.in and seq.out"
    words_path, tags_path, intents_path = pair(source.path.with_name(NAMES[0]))
    has_intents = intents_path.is_file() and intent_key(source, ["intent"])
    for path in (words_path, *[tags_path] * (not has_intents)):
        if not path.is_file():
            raise HucrfError(
                f"{path} is missing. Give one labelled file, or a folder that holds both "
                "seq.in and seq.out."
            )
    source.path = tags_path if tags_path.is_file() else words_path
    texts, unknown = replace(source, path=words_path).lines, source.path == words_path
    intents = _intents(replace(source, path=intents_path), texts) if has_intents else []
    rows = zip_longest(texts, source.lines, intents, fillvalue="")
    for number, (word_line, tag_line, intent) in enumerate(rows, 1):
        words = split_at_spaces(word_line.strip())
        tags = ["_"] * len(words) if unknown else tag_line.split()
        if len(words) != len(tags):
            raise source.error(
                number,
                f"{len(tags)} tag(s) for the {len(words)} token(s) on that line of seq.in. "
                "Give each token one tag, and keep the two files' lines in step.",
            )
        if words:
            yield Sentence(words, tags, [number] * len(words), intent=intent or None)


def _intents(source: Source, texts: list[str]) -> list[str]:
    """A blank line is an unknown one."""
    last = max((number for number, text in enumerate(texts, 1) if text.strip()), default=0)
    lines = source.lines
    if len(lines) - (not lines[-1]) < last or any(map(str.strip, lines[last:])):
        raise source.error(
            min(len(lines), last + 1),
            f"seq.in has {last:,} lines, and this has another number. Give each request its "
            "intent on the same line, or pass --intent-column none.",
        )
    return [spelt(source, number, line) or "" for number, line in enumerate(lines, 1)]
