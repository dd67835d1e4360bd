"""CoNLL-U, the format of Universal Dependencies, and CoNLL-U Plus, which names its own columns."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from ...model.targets import ENTS, TAG
from .feature_columns import BUILT_IN, LABELS_AS_FEATURE, feature_columns
from .intents import in_comments
from .layout import fitness, is_entity_column
from .source import Sentence, Source

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_PLUS = re.compile(r"#\s*global\.columns\s*=(.*)")
_FIRST_ROW = re.compile(r"1(?:-\d+)?(?:\t[^\t]+){5}\t(?:\d+|_)(?:\t[^\t]+){3}")
_ENTITY_KEYS = ("NER", "NE", "ner", "name")
_TAG = re.compile(r"O|[BIESLU]-.+")

Row = dict[str, str]  # by the column's name
TagReader = Callable[[Row], str]


def _data(source: Source) -> Iterator[str]:
    return (line for line in map(str.strip, source.lines) if line and line[0] != "#")


def _declared(source: Source) -> list[str]:
    matches = (_PLUS.match(line) for line in source.lines[:20])
    return next((match[1].upper().split() for match in matches if match), [])


def is_conllu(source: Source) -> bool:
    sample = list(islice(_data(source), 20))
    if {"ID", "FORM"} <= set(_declared(source)) and any("\t" in line for line in sample):
        return True
    if source.path.suffix.lower() == ".conllu":  # a name that many give to any columns
        return sum(line.count("\t") == 9 for line in sample) >= len(sample) / 2
    return bool(sample and _FIRST_ROW.fullmatch(sample[0]))


def read_conllu(source: Source) -> Iterator[Sentence]:
    names = _declared(source) or list(_COLUMNS)
    source.report.format = "CoNLL-U Plus" if _declared(source) else "CoNLL-U"
    if not {"ID", "FORM"} <= set(names):
        raise source.error(1, "global.columns lacks ID or FORM. Leave out --format.")
    tag_column, tag_of = _tag_reader(source, names)
    features = _features(source, names, tag_column)
    rows: list[tuple[int, Row]] = []
    starts_document, intent, intents = False, None, in_comments(source)
    for number, line in enumerate([*source.lines, ""], 1):
        line, intent = line.strip(), intents.get(number, intent)
        if line and line[0] != "#":
            cells = [cell.strip(" ") for cell in line.split("\t")]
            row = dict(zip(names, cells, strict=False))
            if len(cells) != len(names) or not all(cells) or not _ID.fullmatch(row["ID"]):
                raise source.error(
                    number,
                    f"a CoNLL-U row is an ID and {len(names) - 1} more tab-separated values, not "
                    f"{line[:60]!r}. Mend the row (write _ for no value).",
                )
            rows.append((number, row))
        elif rows and not line:
            sentence = _sentence(source, rows, tag_of, features)
            if sentence.words:
                yield sentence._replace(starts_document=starts_document, intent=intent)
            rows, starts_document, intent = [], False, None
        elif re.match(r"#\s*newdoc\b", line):
            starts_document = True


def _sentence(
    source: Source, rows: list[tuple[int, Row]], tag_of: TagReader, features: dict[str, str]
) -> Sentence:
    words: list[Row] = []
    lines, spaces, ranges = [], [], []
    for number, cells in rows:
        space = "SpaceAfter=No" not in cells.get("MISC", "").split("|")
        if "-" in cells["ID"]:
            ranges.append((len(words), int(cells["ID"].partition("-")[2]), cells["FORM"], space))
        elif "." not in cells["ID"]:  # an empty node is no word
            if int(cells["ID"]) != len(words) + 1:
                raise source.error(
                    number,
                    f"word {cells['ID']} stands where word {len(words) + 1} should. Put a blank "
                    "line between sentences, and number their words from 1.",
                )
            words.append(cells)
            lines.append(number)
            spaces.append(space)
    forms = [word["FORM"] for word in words]
    for start, end, form, space in ranges:
        if not start < end <= len(words):
            raise source.error(rows[0][0], f"the words of {form!r} are missing. Restore them.")
        # "do" + "n't" spell their token and are joined. "de" + "le" do not spell "du".
        apart = "".join(forms[start:end]) != form
        spaces[start:end] = [apart] * (end - start - 1) + [space]
    values = {name: [word[column] for word in words] for name, column in features.items()}
    spacing = spaces if "MISC" in rows[0][1] else None
    return Sentence(forms, list(map(tag_of, words)), lines, spacing, features=values)


def _features(source: Source, names: list[str], tag_column: str) -> dict[str, str]:
    found = {}
    for name, given in feature_columns(source.options, source.target).items():
        column = BUILT_IN.get(given, given.upper())
        found[name] = names[source.column("--features", column, names, len(names))]
        if found[name] == tag_column:
            raise source.error(1, LABELS_AS_FEATURE)
    source.report.columns += "".join(f", feature {name} {x}" for name, x in found.items())
    return found


def _tag_reader(source: Source, names: list[str]) -> tuple[str, TagReader]:
    """The column of the tags, and how to read them."""
    given = str(source.options.tag_column or "")
    name = {str(number): n for number, n in enumerate(names, 1)}.get(given, given.upper())
    if not given and not source.target.spans:
        name = BUILT_IN[source.target]
        if name not in names:
            own = [each for each in names if each not in _COLUMNS or each == "UPOS"]
            name = own[0] if own and source.target == TAG else name
    keys: list[str] = []
    if name in ("", "MISC") or name not in names:
        rows = [dict(zip(names, line.split("\t"), strict=False)) for line in _data(source)]
        values: dict[str, list[str]] = {}  # the distinct ones of each key in MISC
        for key, value in dict.fromkeys(item for row in rows for item in _misc(row)):
            values.setdefault(key, []).append(value)
        if name in ("", "MISC"):
            keys = _entity_keys(values)
        elif given in values:
            keys = [given]
        else:
            raise source.error(
                1,
                f"there is no column {given or name}. Give --tag-column a number from 1 to "
                f"{len(names)}, one of {', '.join(names)}, or a key in MISC.",
            )
        if not name:
            # A column of the file's own comes before MISC, and a borrowed one after it.
            others = [
                n for n in names if n not in _COLUMNS or not (keys or n in ("ID", "FORM", "LEMMA"))
            ]
            name = next((n for n in others if _holds_entities([r.get(n, "_") for r in rows])), "")
            keys = [] if name else keys
    entities = source.target.spans
    if keys:
        source.report.columns = f"token FORM, tag MISC {' or '.join(keys)}".strip()
        unmarked = "O" if entities else "_"  # treebanks may mark only the words of entities
        return "MISC", lambda row: next((x for key, x in _misc(row) if key in keys), unmarked)
    source.report.columns = f"token FORM, tag {name or 'MISC'}"
    # In CoNLL-U Plus, * says that there is nothing to mark, and _ that nobody looked.
    return name, lambda row: "O" if entities and row.get(name) == "*" else row.get(name, "_")


def _holds_entities(column: list[str]) -> bool:
    marked = [cell for cell in column if cell != "*"]
    return any(map(_TAG.fullmatch, marked)) and (is_entity_column(marked) or "O" in marked)


def _misc(row: Row) -> Iterator[tuple[str, str]]:
    """The keys and values in MISC. A value that stands alone has the key ""."""
    for item in row.get("MISC", "").split("|"):
        key, value = item.split("=", 1) if "=" in item else ("", item)
        if value and item != "_":
            yield key, value


def _entity_keys(values: dict[str, list[str]]) -> list[str]:
    values = {key: known for key, own in values.items() if (known := [x for x in own if x != "_"])}
    tagged = [key for key, each in values.items() if all(map(_TAG.fullmatch, each))]
    tagged.sort(key=lambda key: fitness(values[key], ENTS), reverse=True)  # chunks come last
    return [key for key in _ENTITY_KEYS if key in values] or tagged[:1]
