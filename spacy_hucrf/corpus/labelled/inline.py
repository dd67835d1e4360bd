"""A sentence a line, with each tag joined to its word: word/TAG, word_TAG and spaCy's .iob."""

import re
from collections.abc import Iterator
from itertools import islice

from .source import Sentence, Source, split_at_spaces

_MARKS = "|/_"
_PREFIX = re.compile(f"[{_MARKS}][BIESLU]-")
_SAMPLE = 200  # lines


def _lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(source.lines, 1):
        if (items := split_at_spaces(line)) and items[0] != "#":
            yield number, items


def _shape(source: Source) -> tuple[str, int] | None:
    """The mark that nearly every item has, and how many times."""
    lines = [items for _, items in islice(_lines(source), _SAMPLE) if items[0] != "-DOCSTART-"]
    items = [item for line in lines for item in line]
    for mark in _MARKS if items else "":
        counts = sorted(item[1:-1].count(mark) for item in items)
        times = counts[(len(counts) + 4) // 10]
        # With an item a line, pipes are columns and the other marks are part of a word.
        if times and (len(items) > 1.2 * len(lines) or source.options.format == "inline"):
            return mark, min(times, 1) if mark == "_" else times
    return None


def is_inline(source: Source) -> bool:
    # The cells of a table have marks too, but then most lines have its delimiter.
    cell = re.compile(r"\S\t+\S|[,;]\w*[|/_]\w+[,;]")
    lines = [line for line in source.lines[:_SAMPLE] if line.strip()]
    widths = {len(split_at_spaces(line)) for line in lines}
    tabular = len(widths) == 1 and len(lines) > 3 and all(cell.search(line[:500]) for line in lines)
    return not tabular and _shape(source) is not None


def read_inline(source: Source) -> Iterator[Sentence]:
    mark, times = _shape(source) or ("/", 1)
    column = str(source.options.tag_column or (times + 1 if source.target.spans else 2))
    if column not in map(str, range(2, times + 2)):
        raise source.error(1, f"there is no tag {column}. Give --tag-column 2 to {times + 1}.")
    source.report.format = f"a sentence a line, as word{f'{mark}TAG' * times}"
    source.report.columns = f"token 1, tag {column}, of {times + 1}"
    starts_document = False
    for number, items in _lines(source):
        if items[0].startswith("-DOCSTART-"):
            starts_document = True
            continue
        words, tags = [], []
        for item in items:
            # Word and label may both hold the mark, but a prefix shows where the tag starts.
            prefix = _PREFIX.search(item, 1) if times == 1 and item.count(mark) > 1 else None
            at = prefix.start() if prefix and prefix[0][0] == mark else 0
            parts = [item[:at], item[at + 1 :]] if at else item.rsplit(mark, times)
            if len(parts) <= times or not all(parts):
                raise source.error(
                    number,
                    f"{item[:60]!r} is not word{f'{mark}TAG' * times}. Give each word its tag. A "
                    "word cannot hold a space.",
                )
            words.append(parts[0])
            tags.append(parts[int(column) - 1])
        yield Sentence(words, tags, [number] * len(words), starts_document=starts_document)
        starts_document = False
