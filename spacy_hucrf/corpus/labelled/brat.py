"""brat's standoff format: a .txt with the text, and a .ann with an annotation a line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ...base.errors import HucrfError
from .offsets import best_fit
from .source import Mention, Passage, Source, visible_files

_ENTITY = re.compile(r"T\S*\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")
_OTHER = re.compile(r"([REAMN#*])\d*\s")
_DROPPED = {"R": "relations", "*": "relations", "E": "events", "#": "comments", "N": "links"}


def pair(path: Path) -> list[Path]:
    """The text and the annotations, if `path` may be one of them."""
    suffixes = (".txt", ".ann")
    return [path.with_suffix(suffix) for suffix in suffixes] if path.suffix in suffixes else []


def is_brat(source: Source) -> bool:
    return any(path.suffix == ".ann" and path.is_file() for path in pair(source.path))


def members(folder: Path) -> list[Path]:
    """Each .ann, and each .txt beside them that lacks one."""
    files = visible_files(folder)
    marked = {file for file in files if file.suffix == ".ann"}
    folders = {file.parent for file in marked}
    texts = {file for file in files if file.suffix == ".txt" and file.parent in folders}
    return sorted(marked | {text for text in texts if text.with_suffix(".ann") not in marked})


def read_brat(source: Source) -> Iterator[Passage]:
    source.report.format = "brat"
    text_path, marks_path = (source.path.with_suffix(suffix) for suffix in (".txt", ".ann"))
    if source.member and not marks_path.is_file():
        source.report.note("texts with no .ann file, skipped", source.member)
        return
    for path in (text_path, marks_path):
        if not path.is_file():
            raise HucrfError(f"{path} is missing. brat needs a .txt and a .ann of one name.")
    written = replace(source, path=text_path).decoded
    source.path = marks_path
    entities = list(_entities(source))
    # Tools differ in whether offsets count a byte-order mark and carriage returns.
    bare = written.removeprefix("\ufeff")
    firsts = [first for first, *_ in entities]
    text = max((bare, written, bare.replace("\r\n", "\n")), key=lambda text: best_fit(text, firsts))
    mentions, doubtful = [], []
    for first, *rest in entities:
        if not rest:
            mentions.append(first)
        elif any(text[a.end : b.start].strip() for a, b in pairwise([first, *rest])):
            source.note("spans in several pieces, left unknown", first.line, first.label)
            doubtful += [piece._replace(text=None) for piece in (first, *rest)]
        else:  # brat cuts a span at each line end
            mentions.append(first._replace(end=rest[-1].end))
    if not entities:
        source.report.note("texts with no spans, read as having no entities", text_path.name)
    yield Passage(text, mentions, 1, doubtful=doubtful)


def _entities(source: Source) -> Iterator[list[Mention]]:
    """The pieces of each entity. Each has the text of the whole."""
    for number, line in enumerate(re.split("\r\n?|\n", source.decoded), 1):
        line = line.lstrip("\ufeff")
        if match := _ENTITY.fullmatch(line):
            pieces = sorted(tuple(map(int, piece.split())) for piece in match[2].split(";"))
            yield [Mention(start, end, match[1], match[3] or None, number) for start, end in pieces]
        elif match := _OTHER.match(line):
            source.note(f"{_DROPPED.get(match[1], 'attributes')}, dropped", number, line[:60])
        elif line.strip():
            raise source.error(
                number,
                f"{line[:60]!r} is not a brat annotation. Write an ID, a tab, `LOC 3 7`, a tab "
                "and the text, all on one line.",
            )
