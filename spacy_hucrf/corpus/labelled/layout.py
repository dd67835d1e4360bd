"""Which column of a table holds what: from the options, else the header, else the cells."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...model.targets import MORPH, POS, UPOS, Target
from .feature_columns import LABELS_AS_FEATURE, feature_columns
from .intents import intent_key
from .schemes import BRACKETED, PREFIXED, UNKNOWN
from .source import Source
from .verdicts import is_unchecked

# Names of columns and JSON keys, best first, in the form that `plain_name` gives.
TOKEN_NAMES = ("token", "word", "form", "text")
_ENTITY_NAMES = ("nertag", "ner", "ne", "entity", "ent", "slot", "bio", "biotag", "iob", "iobtag")
TAG_NAMES = {
    **dict.fromkeys(("ents", "spans"), _ENTITY_NAMES),
    "tag": ("xpo", "postag", "po"),
    "pos": ("upo", "postag", "po"),
    "morph": ("feat", "morph", "morphology"),
}
ANY_TAG_NAMES = ("tag", "label")
EVERY_TAG_NAME = (*(name for names in TAG_NAMES.values() for name in names), *ANY_TAG_NAMES)
_SENTENCE_NAMES = ("sentence", "sentenceid", "sentenceidx", "sentenceno", "sent", "sentid")
_DOCUMENT_NAMES = ("docid", "doc", "document", "documentid", "docno", "file", "filename")
_CHUNKS = {"B-NP", "I-NP", "B-VP", "I-VP"}

Column = Sequence[str]


class Layout(NamedTuple):
    """Columns, counted from 0. `position` numbers the tokens, and `sentence` the sentences.

    A change in one of the `groups`, such as a document's ID, ends a sentence too.
    """

    token: int
    tag: int
    position: int | None
    sentence: int | None
    groups: list[int]
    features: dict[str, int]
    others: dict[str, int]  # with more entity tags
    intent: int | None


def plain_name(name: str) -> str:
    """Lower-case letters only, less a final s, so that "NER_tags" is "nertag"."""
    return re.sub("[^a-z]", "", name.lower()).removesuffix("s")


def find_name(names: Sequence[str], wanted: Sequence[str]) -> int | None:
    plain = [plain_name(name) for name in names]
    return next((plain.index(name) for name in wanted if name in plain), None)


def is_header(cells: list[str]) -> bool:
    names = [cell for cell in cells if not PREFIXED.fullmatch(cell)]
    return None not in (find_name(names, TOKEN_NAMES), find_name(names, EVERY_TAG_NAME))


def stands_out(first: list[str], rows: list[list[str]]) -> bool:
    """Whether a first row names the columns, in any language: it has a word above the tags."""
    known = {"id", *EVERY_TAG_NAME} - {*ANY_TAG_NAMES}
    codes = [cell for cell in first if _is_code(cell) and any(map(str.isalnum, cell))]
    if any(plain_name(cell) not in known for cell in codes):
        return False
    columns = list(zip(first, zip(*rows, strict=False), strict=False))
    return all(name not in column for name, column in columns if name) and any(
        len(name) > 1
        and all(map(_is_code, column))
        and any(map(str.isupper, column))
        and (len(column) > 3 or "O" in column or at)
        for at, (name, column) in enumerate(columns)
    )


def _is_code(cell: str) -> bool:
    """Whether a cell is a tag, a number or punctuation, and not a word."""
    plain = cell.isupper() or not any(map(str.isalpha, cell))
    return plain or bool(PREFIXED.fullmatch(cell))


def find_layout(
    source: Source, header: list[str], rows: list[list[str]], line: int, separated: bool
) -> Layout:
    """`rows` start at `line`. If blank lines have `separated` them, no column need do so."""
    columns: list[Column] = list(zip(*rows, strict=False))
    options = source.options

    def choose(flag: str, given: int | str | None, names: Sequence[str]) -> int | None:
        if given is None:
            return find_name(header, names)
        return source.column(flag, given, header, len(columns), line)

    token = choose("--token-column", options.token_column, TOKEN_NAMES)
    tag = choose("--tag-column", options.tag_column, TAG_NAMES[source.target] + ANY_TAG_NAMES)
    sentence = choose("--sentence-column", options.sentence_column, _SENTENCE_NAMES)
    features = {
        name: source.column("--features", column, header, len(columns), line)
        for name, column in feature_columns(options, source.target).items()
    }
    more = [
        source.column("--tag-column", x, header, len(columns), line) for x in source.more_columns
    ]
    numbers = [str(i + 1) for i in range(len(columns))]
    key = intent_key(source, [*header, *numbers])
    intent = None if key is None else source.column("--intent-column", key, header, len(columns))
    taken = (token, tag, sentence, intent, *more, *features.values())
    free = {i: c for i, c in enumerate(columns) if i not in taken and any(c)}
    position, runs = None, []
    for i, column in list(free.items()):
        steps = _steps(column)
        if steps is None:
            continue
        restarts = sum(cell == column[0] for cell in column[1:])
        counts_up = steps.count(0) < steps.count(1) == len(steps) - restarts
        if position is None and counts_up and i < len(columns) - 1:
            position = i
        elif len(free) <= (token is None) + (tag is None):
            continue  # nothing else can be the tags, so they are numbers
        elif sentence is None and not separated and set(steps) == {0, 1}:
            sentence = i
        elif not separated and steps.count(0) >= len(steps) / 3:
            runs.append(i)
        del free[i]
    if len(free) < (token is None) + (tag is None) or (token is not None and token == tag):
        raise source.error(
            line,
            "each row needs a token and a tag in separate columns. Add the one that is missing, "
            "or correct any --delimiter, --token-column, --tag-column or --features that you gave.",
        )
    if token is None:
        token = _guess_token(free)
        del free[token]
    if tag is None:
        tag = _guess_tag(source, header, {i: columns[i] for i in (*free, *features.values())}, line)
    if tag in features.values():
        raise source.error(line, LABELS_AS_FEATURE)
    if source.target.spans and options.tag_column is None:
        unchecked = {tag, *(i for i, name in enumerate(header) if is_unchecked([name]))}
        more = [i for i, column in free.items() if i not in unchecked and marks_entities(column)]
    groups = [i for i in runs if i < token]
    named = find_name(header, _DOCUMENT_NAMES)
    if named is not None and named not in (token, tag):
        groups.append(named)
    roles = {"token": token, "tag": tag, "sentence": sentence, "intent": intent}
    roles |= {f"feature {name}": i for name, i in features.items()}
    titles = {i: f" ({name})" for i, name in enumerate(header)}
    shown = [f"{role} {i + 1}{titles.get(i, '')}" for role, i in roles.items() if i is not None]
    source.report.columns = f"{', '.join(shown)}, of {len(columns)}"
    others = {f"column {i + 1}": i for i in more}
    return Layout(token, tag, position, sentence, groups, features, others, intent)


def _share(column: Column, test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in column) / len(column)


def _steps(column: Column) -> list[int] | None:
    """The differences from row to row, if the column holds only numbers."""
    if not all(cell.isdecimal() and len(cell) < 20 for cell in column):
        return None
    return [int(after) - int(before) for before, after in pairwise(column)]


def is_entity_column(column: Column) -> bool:
    known = [cell for cell in column if cell not in UNKNOWN]
    return bool(known) and _share(known, lambda c: c == "O" or PREFIXED.fullmatch(c)) > 0.5


def marks_entities(column: Column) -> bool:
    """Whether it has some, and they are no chunks."""
    labels = {cell for cell in column if cell[:2] in ("B-", "S-", "U-")}
    return bool(labels) and is_entity_column(column) and not labels & _CHUNKS


def _guess_token(columns: dict[int, Column]) -> int:
    """The first of the most varied columns, avoiding any that look like tags."""
    wordy = {i: c for i, c in columns.items() if not is_entity_column(c)} or columns
    variety = {i: len(set(column)) for i, column in wordy.items()}
    varied = [i for i in wordy if variety[i] >= 0.7 * max(variety.values())]
    return min(varied, key=lambda i: _share(wordy[i], str.isupper) > 0.6)


def _guess_tag(source: Source, header: list[str], columns: dict[int, Column], line: int) -> int:
    guessed = {i for i, name in enumerate(header) if is_unchecked([name])}
    best = max(columns, key=lambda i: (fitness(columns[i], source.target), i not in guessed))
    if best in guessed:
        problem = f"the tags under {header[best]!r} are a model's. To train on them as they are"
        raise source.error(line, f"{problem}, pass --tag-column {best + 1}.")
    return best


def fitness(column: Column, target: Target) -> tuple[float, ...]:
    """Higher for a likelier tag column. Of equals, `max` takes the first."""
    values = set(column) - UNKNOWN
    entities = is_entity_column(column)
    if target.spans:
        # Brackets are not read, but an error about them is better than word classes as entities.
        outside = "O" in values or entities or any(map(BRACKETED.fullmatch, values))
        return entities, bool(values - {"O"}), outside, not values & _CHUNKS
    if target == MORPH:
        return bool(values), _share(column, lambda cell: not target.fault(cell))
    universal = _share(column, lambda cell: cell in UPOS or cell in UNKNOWN) > 0.9
    tag_like = _share(column, str.isupper) > 0.5 or len(values) < len(column) / 10
    return bool(values), not entities, tag_like, universal == (target == POS)
