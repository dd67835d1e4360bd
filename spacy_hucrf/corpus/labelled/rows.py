"""Tables with a sentence a row: tokens and tags as lists or spaced out, or a text and its spans."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from .. import tables
from ..tables import TITLE_ROWS, Dialect, Row
from .cells import looks_listed, parse_cell
from .columns import GUESSED_HEADER
from .intents import intent_key
from .layout import ANY_TAG_NAMES, TAG_NAMES, TOKEN_NAMES, find_name, fitness, is_entity_column
from .mentions import holds_spans
from .records import read_records
from .source import TEXT_KEYS, Passage, Record, Sentence, Source, split_at_spaces
from .verdicts import is_unchecked

_SAMPLE = 200  # rows
_TOKEN_NAMES = (*TOKEN_NAMES, *TEXT_KEYS)
_SPAN_CELL = re.compile(
    r"""\[\s*(\{\s*["']+\w+["']+\s*:|[\[(]\s*(\d+\s*,|["']))|\{\s*["']+\w+["']+\s*:"""
)
_TAGS = re.compile(r"""(?<![\w-])(O|[BI]-[^\s,]{1,99})[\s,'"]+(O\b|[BI]-)""")  # two in a row


class Table(NamedTuple):
    dialect: Dialect
    width: int
    pairs: list[tuple[int, int]]  # columns that may be tokens and tags. Else it has texts.


def _lines(source: Source) -> Iterator[str]:
    return io.StringIO(source.decoded.removeprefix("\ufeff"), newline="")  # offsets count a \r


def _rows(source: Source, dialect: Dialect) -> Iterator[Row]:
    return dialect.rows(source.path, _lines(source))


def _items(cell: str, tags: bool = False) -> list[Any]:
    cell = cell.strip()
    if isinstance(listed := parse_cell(cell), list):
        return listed
    items = cell.split() if "\n" in cell else split_at_spaces(cell)
    if tags and "," in cell and "," not in items and all(i.endswith(",") for i in items[:-1]):
        return [item.strip() for item in cell.split(",")] if len(cell) > 2 else items
    return items


def _table(source: Source) -> Table | None:
    """The table under the delimiter that gives the most even rows, if it has a sentence a row."""
    names = [name for name in tables.DELIMITERS if source.options.delimiter in (None, name)]
    dialects = [x for x in tables.dialects(_lines(source), names) if x.width <= 100]
    for dialect in dialects:
        if dialect.even >= max(0.5, *(each.even for each in dialects)):
            rows = (cells for _, cells in _rows(source, dialect) if cells[0][:2] != "# ")
            sample = list(islice((row for row in rows if len(row) == dialect.width), _SAMPLE))
            pairs = _pairs(sample, source.options.format == "rows")
            pairs = _wanted_pairs(source, dialect, sample, pairs)
            if sample and (
                pairs or _has_spans(source, dialect, sample) or _has_intents(source, sample)
            ):
                return Table(dialect, dialect.width, pairs)
    return None


def _wanted_pairs(
    source: Source, dialect: Dialect, sample: list[list[str]], pairs: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Any two columns may have as many words, so --tag-column and a column of spans come first."""
    columns = list(zip(*sample, strict=True))
    given = str(source.options.tag_column)
    for at, column in enumerate(columns):
        if given in (str(at + 1), column[0].strip()):
            return pairs if _has_several(column) and not _is_span_column(column) else []
    if pairs and source.target.spans and _has_spans(source, dialect, sample):
        return [pair for pair in pairs if any(map(_TAGS.search, columns[pair[1]]))]
    return pairs


def _has_several(cells: Sequence[str]) -> bool:
    return any(len(_items(cell, tags=True)) > 1 or looks_listed(cell) for cell in cells)


def _is_span_column(cells: Sequence[str]) -> bool:
    """Spans may be few, and far down. Mappings count only if the column holds nothing else."""
    filled = [cell for cell in map(str.strip, cells) if cell]
    values = (parse_cell(cell) for cell in filled if _SPAN_CELL.match(cell))
    mappings = sum(map(looks_listed, filled)) >= len(filled) - 1  # one may be a header
    return any(holds_spans(value) or (mappings and isinstance(value, dict)) for value in values)


def _has_spans(source: Source, dialect: Dialect, sample: list[list[str]]) -> bool:
    if not _SPAN_CELL.search(source.text) or _has_single_tags(sample):
        return False
    rows = [cells for _, cells in _rows(source, dialect) if len(cells) == len(sample[0])]
    return any(map(_is_span_column, zip(*rows, strict=True)))


def _has_intents(source: Source, sample: list[list[str]]) -> bool:
    names = [*chain(*sample[: TITLE_ROWS + 1]), *map(str, range(1, len(sample[0]) + 1))]
    is_wide = len(sample[0]) > 1 and intent_key(source, names) is not None
    return is_wide and not any(map(is_entity_column, zip(*sample, strict=True)))


def _has_single_tags(sample: list[list[str]]) -> bool:
    """Whether a column has one entity tag a row, as it does in a table of tokens."""
    return any(
        "O" in column and is_entity_column(column) and not any(map(_TAGS.search, column))
        for column in zip(*sample, strict=True)
    )


def _pairs(sample: list[list[str]], forced: bool) -> list[tuple[int, int]]:
    """The pairs of columns whose cells may be a sentence's tokens and its tags."""
    if _has_single_tags(sample) and not forced:
        return []
    columns = {
        i: column
        for i, column in enumerate(zip(*sample, strict=True))
        if _has_several(column) and not any(_SPAN_CELL.match(cell.strip()) for cell in column)
    }
    words = {i: [_items(cell) for cell in column] for i, column in columns.items()}
    pairs, enough = [], 1 if forced else 0.3 * len(sample)
    for tag, column in columns.items():
        tags = [_items(cell, tags=True) for cell in column]
        flat = [str(item) for each in tags for item in each]
        entities = is_entity_column(flat) and any(map(_TAGS.search, column))
        for token in columns.keys() - {tag}:
            # A lemma has as many parts as its word, but is not its tags.
            same = sum(
                (len(a) > 1 or looks_listed(cell))
                and len(a) == len(b)
                and str(a).lower() != str(b).lower()
                for a, b, cell in zip(words[token], tags, column, strict=True)
            )
            if entities or same >= enough:
                pairs.append((token, tag))
    return sorted(pairs)


def is_rows(source: Source) -> bool:
    return _table(source) is not None


def read_rows(source: Source) -> Iterator[Sentence | Passage]:
    table = _table(source)
    if table is None:
        raise source.error(
            1, "no columns hold a sentence and its tags or spans. Leave out --format."
        )
    names, rows = _header(source, table, list(_rows(source, table.dialect)))
    for line, cells in rows:
        if any(cells[table.width :]) or len(cells) < table.width:
            raise source.error(
                line,
                f"{len(cells)} column(s) where other rows have {table.width}. Mend the row: a "
                f"cell that holds a {table.dialect.delimiter} needs quotes.",
            )
    options = source.options
    flags = {"--token-column": options.token_column, "--tag-column": options.tag_column}
    given = [
        None if column is None else source.column(flag, column, names, table.width)
        for flag, column in flags.items()
    ]
    if (key := intent_key(source, [*names, *map(str, range(1, table.width + 1))])) is not None:
        key = names[source.column("--intent-column", key, names, table.width)]
        source.options = replace(options, intent_column=key)
    container = f"a sentence a row, {table.dialect.delimiter}-separated,"
    if not table.pairs:
        columns = zip(*(cells for _, cells in rows), strict=False)
        listed = list(map(_is_span_column, columns))
        records = [(line, _record(source, line, names, cells, listed)) for line, cells in rows]
        text, spans = ("" if at is None else names[at] for at in given)
        return read_records(source, records, container, (text, spans))
    token, tag = _or_else(given, _choose(source, table, names, rows, given))
    for line, cells in rows:
        if looks_listed(cells[tag].strip()):
            for cell in filter(looks_listed, (cells[token].strip(), cells[tag].strip())):
                _parsed(source, line, cell)
    more = [source.column("--tag-column", x, names, table.width) for x in source.more_columns]
    source.more_columns = [names[at] for at in more]
    more += [at for own, at in table.pairs if own == token and not options.tag_column]
    records = [
        (
            line,
            {names[at]: _items(cells[at], tags=True) for at in (tag, *more)}
            | {names[token]: _items(cells[token])}
            | ({} if key is None else {key: cells[names.index(key)]}),
        )
        for line, cells in rows
    ]
    return read_records(source, records, container, (names[token], names[tag]))


def _is_data(table: Table, cells: list[str], rows: list[Row]) -> bool:
    """Whether one of the first `rows` holds a sentence, and not a title or names of columns."""
    if any(looks_listed(cell.strip()) for cell in cells):
        return True
    if len(cells) < table.width:
        return False
    if not table.pairs:
        return any(len(cell.split()) > 2 or cell.strip().isdecimal() for cell in cells)
    pair = table.pairs[0]
    items = [item for i in pair for item in cells[i].split()]
    if find_name(cells, _TOKEN_NAMES) is not None and "O" not in items:
        return False
    others = [row for _, row in rows[:_SAMPLE] if row != cells and len(row) == table.width]
    seen = {item for row in others for i in pair for item in row[i].split()}
    several = len(_items(cells[pair[1]], tags=True)) > 2
    return several or any(item in seen or is_entity_column([item]) for item in items)


def _header(source: Source, table: Table, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The names of the columns, which are their numbers if no row names them, and the data."""
    start = next(
        (at for at, row in enumerate(rows[: TITLE_ROWS + 1]) if _is_data(table, row[1], rows)), 1
    )
    above = [at for at in range(start) if len(rows[at][1]) == table.width]
    at = max(above, key=lambda at: (sum(map(bool, rows[at][1])), -at), default=None)
    if source.options.header is not None:
        at = (at or 0) if source.options.header else None
    numbers = [str(number) for number in range(1, table.width + 1)]
    if at is None:
        return numbers, rows
    for line, cells in rows[:at]:
        source.note("rows above the header, skipped", line, " ".join(cells)[:60])
    line, header = rows[at]
    if source.options.header is None and find_name(header, _TOKEN_NAMES) is None:
        source.note(GUESSED_HEADER, line, " ".join(header)[:60])
    names = [cell.strip() for cell in header]
    names = [a if a and names.count(a) == 1 else b for a, b in zip(names, numbers, strict=False)]
    return names + numbers[len(names) :], [row for row in rows[at:] if row[1] != header]


def _or_else(given: Sequence[int | None], guesses: Sequence[Any]) -> list[Any]:
    return [guess if own is None else own for own, guess in zip(given, guesses, strict=True)]


def _choose(
    source: Source, table: Table, names: list[str], rows: list[Row], given: list[int | None]
) -> tuple[int, int]:
    """The likeliest columns of tokens and of tags."""
    items = {
        i: [str(item) for _, cells in rows[:_SAMPLE] for item in _items(cells[i], True)] or ["_"]
        for i in {i for pair in table.pairs for i in pair}
    }
    shown = [name if i in items else "" for i, name in enumerate(names)]
    tag_names = TAG_NAMES[source.target] + ANY_TAG_NAMES
    token, tag = _or_else(given, [find_name(shown, _TOKEN_NAMES), find_name(shown, tag_names)])

    def likelihood(pair: tuple[int, int]) -> tuple[object, ...]:
        words, tags = (items[i] for i in pair)
        wordy = not is_entity_column(words), len(set(words)) >= 0.7 * len(set(tags))
        fit = fitness(tags, source.target), not is_unchecked([names[pair[1]]])
        return pair[0] == token, pair[1] == tag, wordy, -pair[0], fit

    return max(table.pairs, key=likelihood)


def _parsed(source: Source, line: int, cell: str) -> Any:
    value = parse_cell(cell)
    if cell and (value is None or ... in value):
        raise source.error(
            line,
            f"cannot read the list {cell[:60]!r}. Mend it, or if it was cut short, export the "
            "data as JSONL.",
        )
    return value


def _record(
    source: Source, line: int, names: list[str], cells: list[str], listed: list[bool]
) -> Record:
    return {
        name: _parsed(source, line, cell.strip()) if is_list else cell
        for name, cell, is_list in zip(names, cells, listed, strict=False)
    }
