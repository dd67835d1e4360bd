"""Files with one token a row: CoNLL, TSV and CSV."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from .. import tables
from ..tables import TITLE_ROWS, Row, filled
from .intents import in_comments, spelt
from .layout import Layout, find_layout, is_header, stands_out
from .mend import cut_at_stops
from .schemes import PREFIXED
from .source import Sentence, Source, split_at_spaces

DELIMITERS = (*tables.DELIMITERS, "space")
GUESSED_HEADER = "a first row read as the header (--no-header keeps it)"

_SAMPLE = 5000  # rows that the guesses rest on
_DOCUMENT = re.compile(r'[\s\ufeff"]*-DOCSTART-|# ?newdoc(\s*$| id\b)|# newdoc\b')
_METADATA = re.compile(r"# newpar\b|(?i:# ?intent ?:)|# [\w.:\[\]-]+ ?=|#[\w.:\[\]-]+ = ")
_LABEL_STUDIO = re.compile(r"(.+?) (-X-) (_) ([BI]-.*)")  # its labels may hold spaces


def is_columns(source: Source) -> bool:
    """Whether most rows have one number of cells, and that is two or more."""
    delimiter = _delimiter(source)
    lines = [line for line in source.lines[:_SAMPLE] if line.strip() and not _DOCUMENT.match(line)]
    split = _splitter(delimiter, lines)
    rows = [split(line) for line in [x for x in lines if x[0] != "#"] or lines]
    widths = Counter(filled(cells) for cells in rows if any(cells))
    if delimiter != "space":  # empty cells at the end make the rows uneven
        return widths[1] <= widths.total() / 2
    usual = max((count for width, count in widths.items() if width > 1), default=0)
    return usual >= widths.total() / 2


def read_columns(source: Source) -> Iterator[Sentence]:
    delimiter = _delimiter(source)
    source.report.format = f"columns, {delimiter}-separated"
    rows, breaks, documents = _rows(source, delimiter)
    header, rows = _without_header(source, rows)
    if not rows:
        return
    rows = _without_ranges(source, rows)
    rows = _regular_rows(source, rows, len(header), delimiter)
    separated = any(rows[0][0] < number < rows[-1][0] for number in breaks)
    sample = [cells for _, cells in rows[:_SAMPLE]]
    layout = find_layout(source, header, sample, rows[0][0], separated)
    sentences = _sentences(source, rows, layout, breaks, documents)
    unmarked = len(sentences) == 1 and layout.sentence is None and layout.position is None
    yield from cut_at_stops(source, sentences[0]) if unmarked else sentences


def _delimiter(source: Source) -> str:
    """Cells may hold spaces, so any other mark that most rows have is the delimiter."""
    lines = [line.strip() for line in source.lines[:_SAMPLE] if line[:2] != "# "]
    best = tables.dialects(lines)[0]
    enough = best.divided > (0.5 if best.delimiter == "tab" else 0.9)
    spaced = not enough and any(" " in line for line in lines)
    return source.options.delimiter or ("space" if spaced else best.delimiter)


def _split_at_spaces(line: str) -> list[str]:
    match = _LABEL_STUDIO.fullmatch(line.rstrip(" ")) if " -X- _ " in line else None
    if match and not PREFIXED.fullmatch(match[4].rpartition(" ")[2]):
        return list(match.groups())
    return split_at_spaces(line)


def _splitter(delimiter: str, lines: list[str]) -> Callable[[str], list[str]]:
    if delimiter == "space":
        return _split_at_spaces
    (dialect,) = tables.dialects((line for line in lines if '"' in line), [delimiter])
    return lambda line: [cell.strip() or cell.strip(" ") for cell in dialect.cells(line)]


def _rows(source: Source, delimiter: str) -> tuple[list[Row], set[int], set[int]]:
    """The rows of cells, the lines that end a sentence, and those that start a document."""
    split = _splitter(delimiter, source.lines)
    rows, breaks, documents = [], set(), set()
    for number, line in enumerate(source.lines, 1):
        if _DOCUMENT.match(line):
            documents.add(number)
            breaks.add(number)
        elif not _METADATA.match(line):
            if line.strip() and any(cells := split(line)):
                rows.append((number, cells))
            else:
                breaks.add(number)
    return rows, breaks, documents


def _without_header(source: Source, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The column names, if any, and the rows below them."""
    given = source.options.header
    at = None if given is False else _find_header(rows)
    if at is None and given is None and (at := _find_unknown_header(rows)) is not None:
        source.note(GUESSED_HEADER, rows[at][0], source.lines[rows[at][0] - 1][:60])
    if at is None and not (given and rows):
        return [], rows
    for number, _ in rows[: at or 0]:
        source.note("rows above the header, skipped", number, source.lines[number - 1][:60])
    header = rows[at or 0][1]
    return header, [row for row in rows[at:] if row[1] != header]  # joined files repeat it


def _find_header(rows: list[Row]) -> int | None:
    for at, (_, cells) in enumerate(rows[:TITLE_ROWS]):
        if is_header(cells):
            return at
        if any(cell.isupper() or PREFIXED.fullmatch(cell) for cell in cells[1:]):
            break  # a tag: the data has begun
    return None


def _find_unknown_header(rows: list[Row]) -> int | None:
    """The first row that is not a title or a comment, if it stands out from those below."""
    data = [at for at, (_, cells) in enumerate(rows[:_SAMPLE]) if cells[0][:1] != "#"]
    at = next((at for at in data[:TITLE_ROWS] if sum(map(bool, rows[at][1])) > 1), None)
    if at is None:
        return None
    first = rows[at][1]
    below = [rows[i][1] for i in data if i > at and rows[i][1] != first]
    return at if below and stands_out(first, below) else None


def _without_ranges(source: Source, rows: list[Row]) -> list[Row]:
    """Tables made from CoNLL-U may keep a row such as `3-4 zum` above words 3 and 4."""
    kept = []
    for (number, cells), (_, below) in pairwise([*rows, (0, [""])]):
        first, dash, last = cells[0].partition("-")
        is_range = dash and first == below[0] and (first + last).isdecimal()
        if is_range and len(below) > 2 and "_" in cells:
            source.note("ranges of words, skipped", number, cells[0])
        else:
            kept.append((number, cells))
    return kept


def _regular_rows(source: Source, rows: list[Row], header_width: int, delimiter: str) -> list[Row]:
    """Drop the comments, refuse ragged rows, and pad the rest to one width."""
    plain = [cells for _, cells in rows[:_SAMPLE] if cells[0][:1] != "#"] or [rows[0][1]]
    # A tie goes to the wider rows: a forgotten tag is likelier than a spare one.
    needed = max(Counter(map(filled, plain)).items(), key=lambda item: item[::-1])[0]
    width = max(Counter(map(len, plain)).most_common(1)[0][0], needed, header_width)
    numbered = width > 2 and sum(cells[0].isdecimal() for cells in plain) > 0.95 * len(plain)
    seen = {cells[-1] for cells in plain}
    regular = []
    for row in rows:
        number, cells = row
        fits = len(cells) >= needed and (len(cells) <= width or filled(cells) <= width)
        if cells[0][:1] == "#" and (numbered or _is_comment(source, cells, fits, seen, delimiter)):
            source.note("comments skipped", number, source.lines[number - 1][:60])
        elif fits:
            cells.extend([""] * (width - len(cells)))
            regular.append(row)
        elif width == 2 and cells == ["O"] and source.lines[number - 1][0].isspace():
            regular.append((number, ["", "O"]))  # the token is a space
        else:
            raise source.error(
                number,
                f"{len(cells)} {delimiter}-separated column(s) where other rows have {needed}: "
                f"{source.lines[number - 1][:60]!r}. Mend or delete the row. "
                "A token may hold a space only if tabs or commas separate the columns.",
            )
    return regular or rows


def _is_comment(
    source: Source, cells: list[str], fits: bool, seen: set[str], delimiter: str
) -> bool:
    """Whether a row that starts with # is prose, and not the token # or a hashtag."""
    if delimiter != "space":
        return cells[0].startswith("# ") or (filled(cells) == 1 and " " in cells[0])
    if cells[0].strip("#"):
        return False
    if not fits or not source.target.spans:
        return not fits
    return not any(cell == "O" or cell in seen or PREFIXED.fullmatch(cell) for cell in cells)


def _sentences(
    source: Source, rows: list[Row], layout: Layout, breaks: set[int], documents: set[int]
) -> list[Sentence]:
    sentences: list[Sentence] = []
    previous, sentence_id = 0, ""
    intents = in_comments(source)
    groups = dict.fromkeys(layout.groups, "")
    for number, cells in rows:
        word, tag = cells[layout.token], cells[layout.tag]
        if not word and tag and not tag.startswith(("B-", "S-", "U-")):
            source.note("empty tokens, skipped", number, tag)
            continue
        if not word:
            raise source.error(number, "the token is empty. Fill it in, or delete the row.")
        if not tag:
            cure = f"Write {source.target.no_label} or {source.target.unknown_tag} for unknown"
            raise source.error(number, f"the tag is empty. {cure}, or delete the row.")
        skipped = range(previous + 1, number)
        fresh = not breaks.isdisjoint(skipped)
        if layout.position is not None and cells[layout.position] == rows[0][1][layout.position]:
            fresh = True
        if layout.sentence is not None and cells[layout.sentence]:
            fresh = cells[layout.sentence] != sentence_id or not documents.isdisjoint(skipped)
            sentence_id = cells[layout.sentence]
        for column, last in groups.items():
            fresh = fresh or cells[column] not in (last, "")
            groups[column] = cells[column] or last
        intent = next(filter(None, map(intents.get, skipped)), None)
        if layout.intent is not None:
            intent = spelt(source, number, cells[layout.intent]) or intent
        if fresh or not sentences or intent not in (None, sentences[-1].intent):
            features: dict[str, list[str]] = {name: [] for name in layout.features}
            others: dict[str, list[str]] = {name: [] for name in layout.others}
            starts_document = not documents.isdisjoint(skipped)
            sentence = Sentence([], [], [], None, starts_document, features, others, intent)
            sentences.append(sentence)
        sentence.words.append(word)
        sentence.tags.append(tag)
        sentence.lines.append(number)
        for name, column in layout.features.items():
            features[name].append(cells[column] or "_")
        for name, column in layout.others.items():
            others[name].append(cells[column] or "O")
        previous = number
    return sentences
