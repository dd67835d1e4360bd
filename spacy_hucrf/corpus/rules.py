"""Reads rules: a table, a folder of lists, or spaCy's ruler patterns. See docs/rules.md."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ..base.errors import HucrfError
from ..model.rules.checks import fault_of
from ..model.rules.rule import ANY, CASES, EXACT, PATTERN, REGEX, TERM, Rule
from ..model.spelling import normalise
from . import tables
from .decoding import is_text
from .labelled.cells import parse_cell
from .labelled.source import Source, visible_files
from .lexicons import MAX_ENTRY_CHARACTERS, WORKBOOKS, read_entries

MAX_RULES, MAX_OTHERS = 1_000_000, 1000  # each regular expression or token pattern costs time
_LISTS = (".txt", ".csv", ".tsv", "")
# What a column or a key may be called.
_NAMES = {
    **dict.fromkeys(("label", "labels", "type", "category", "tag"), "label"),
    **dict.fromkeys(("term", "terms", "phrase"), TERM),
    **{name: name for name in (REGEX, PATTERN, "case")},
}
_GUARDED = re.compile(r"^'(?=\s*[-=+@])")  # as we write text that a spreadsheet would run


def read_rules(path: Path, labels: Collection[str] = ()) -> list[Rule]:
    """In the order written, each once.

    labels: spellings to take for those that differ only in case. Else the commonest is taken.
    """
    if not path.exists():
        raise HucrfError(f"Cannot read the rules: {path} does not exist. Check the path.")
    files = [x for x in visible_files(path) if not _is_aside(x)] if path.is_dir() else [path]
    if inner := [x for x in files if path not in (x, x.parent) and x.suffix.lower() == ".txt"]:
        raise HucrfError(f"{inner[0]} is in a folder of its own. Move it to {path}, as LABEL.txt.")
    read = (rule for file in files for rule in _in_file(file, is_member=path.is_dir()))
    if len(rules := list(islice(read, MAX_RULES + 1))) > MAX_RULES:
        raise HucrfError(f"{path} has over {MAX_RULES:,} rules. Keep the commonest.")
    own = [label for label, _ in Counter(rule.label for rule in rules).most_common()]
    spelt = {label.casefold(): label for label in [*own[::-1], *labels]}
    found: dict[tuple[str, ...], Rule] = {}
    for rule in rules:
        label = rule.label if rule.label in labels else spelt[rule.label.casefold()]
        found.setdefault((label, rule.kind, str(rule), rule.case), rule._replace(label=label))
    if not found:
        raise HucrfError(
            f"{path} holds no rule. Give a table with the columns label and term, a folder with a "
            "list LABEL.txt for each label, or spaCy's patterns as JSONL."
        )
    if sum(rule.kind != TERM for rule in found.values()) > MAX_OTHERS:
        raise HucrfError(
            f"{path} has over {MAX_OTHERS:,} regular expressions and token patterns. Write those "
            "that are plain text as terms."
        )
    return list(found.values())


def _is_aside(file: Path) -> bool:
    """Notes on a folder, and what Windows and Office leave in it."""
    return bool(
        re.fullmatch(r"(?i)(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|~\$.*", file.name)
    )


def _in_file(path: Path, is_member: bool) -> Iterator[Rule]:
    if path.suffix.lower() in WORKBOOKS:
        raise HucrfError(f"{path} is a workbook. Save its sheet of rules as CSV in UTF-8.")
    source = Source(path, encoding_flag="")
    if is_member and not source.decoded.strip("\ufeff \t\r\n"):  # a list may be yet to be filled in
        return
    records: Iterator[tuple[int, Any]]
    is_json = ".json" in path.suffix.lower() or bool(re.match(r'\s*(\[\s*)?\{\s*"', source.text))
    if is_json:
        records = ((line, x) for line, value in source.json for x in _listed(value))
    elif rows := _rows(source):
        records = rows
    elif is_member and path.suffix.lower() in _LISTS:
        entries = [x for x in read_entries(path, path.stem) if normalise(x).strip()]
        entries = entries[entries[0].casefold() in (TERM, f"{TERM}s") :]  # a header
        records = ((1, {"label": path.stem, TERM: entry}) for entry in entries)
    else:
        raise source.error(
            1,
            "there is no header with the columns label, and term or regex. Add one. For plain "
            "lists, give a folder with a file LABEL.txt for each label.",
        )
    for line, record in records:
        if is_json or record.keys() & {TERM, REGEX, PATTERN}:  # a row may be yet to be filled in
            yield from _rules_in(source, line, record)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _meanings(names: Iterable[str]) -> list[str | None]:
    """Of columns or keys. Another word for the label, say, counts only if there is no `label`."""
    plain = [normalise(name).strip().casefold() for name in names]
    return [
        _NAMES.get(x) if _NAMES.get(x) == x or _NAMES.get(x) not in plain else None for x in plain
    ]


def _from_pattern_cell(source: Source, line: int, cell: str) -> dict[str, Any]:
    if cell.startswith("[{") and (tokens := parse_cell(cell)):
        return {PATTERN: tokens}
    if "\\" in cell:
        raise source.error(line, "this looks like a regular expression. Name its column regex.")
    return {TERM: cell}


def _rows(source: Source) -> Iterator[tuple[int, dict[str, str]]] | None:
    """Of a table whose header names a label and a rule."""
    lines = [line + "\n" for line in source.lines]
    dialect, header = tables.find_header(source.path, lines, ["label"])
    first, cells = header or (0, [])
    names = _meanings(cells)
    if "label" not in names or not {TERM, REGEX, PATTERN} & {*names}:
        return None
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise source.error(first, f"two columns could be the {min(twice)}. Rename one.")

    def record(line: int, cells: list[str]) -> tuple[int, dict[str, str]]:
        if tables.filled(cells) > len(names):
            raise tables.bad_row(source.path, line, "the row has more cells than the header")
        if any("\n" in cell.strip() and mark in cell for cell in cells):
            raise tables.bad_row(source.path, line, "a quote is not closed")
        values = (_GUARDED.sub("", cell).strip() for cell in cells)
        own = {name: value for name, value in zip(names, values, strict=False) if name}
        if len(given := [x for x in (TERM, REGEX, PATTERN) if own.get(x)]) > 1:
            raise source.error(
                line,
                f"the row has both a {given[0]} and a {given[1]}. Give each its own row, put a "
                "term with a comma in quotes, and delete any count that was pasted with it.",
            )
        if cell := own.pop(PATTERN, ""):
            own |= _from_pattern_cell(source, line, cell)
        return line, {name: x for name, x in own.items() if x}

    mark = tables.DELIMITERS[dialect.delimiter]
    rows = dialect.rows(source.path, lines)
    return (record(line, row) for line, row in rows if line > first and row != cells)


def _rules_in(source: Source, line: int, record: Any) -> Iterator[Rule]:
    if not isinstance(record, Mapping):
        raise source.error(line, 'a rule is an object, as in {"label": "DRUG", "term": "aspirin"}.')
    named = zip(_meanings(record), record.values(), strict=True)
    given = {name: x for name, x in named if x not in (None, "")}
    kinds = [kind for kind in (TERM, REGEX, PATTERN) if kind in given]
    label, case = given.get("label"), str(given.get("case", "")).lower()
    if not (kinds and isinstance(label, str) and is_text(label) and normalise(label).strip()):
        raise source.error(line, "a rule needs a label, and a term, regex or pattern. Fill it in.")
    if case and case not in CASES:
        raise source.error(line, f"the case is {case!r}. Use one of: {', '.join(CASES)}.")
    if case == ANY and kinds == [REGEX] and not str(given[REGEX]).startswith("(?i)"):
        raise source.error(line, "the case is for terms. Start a regular expression with (?i).")
    for kind in kinds:
        rule = Rule(normalise(label).strip(), kind, given[kind], case)
        rule = _as_term(rule) if kind == PATTERN else rule
        if fault := _fault_of_term(rule.value) if rule.kind == TERM else fault_of(kind, rule.value):
            raise source.error(line, fault)
        if rule.kind == TERM:
            rule = rule._replace(value=" ".join(normalise(rule.value).split()))
        yield rule


def _as_term(rule: Rule) -> Rule:
    """A ruler's pattern that only spells out words is matched faster as a term."""
    if isinstance(rule.value, str):
        return rule._replace(kind=TERM, case=rule.case or EXACT)
    if not fault_of(PATTERN, rule.value) and all(len(token) == 1 for token in rule.value):
        names, words = zip(*(item for token in rule.value for item in token.items()), strict=True)
        if all(isinstance(word, str) and word.strip() for word in words):
            for case, own in ((ANY, {"LOWER"}), (EXACT, {"ORTH", "TEXT"})):
                if {name.upper() for name in names} <= own:
                    return Rule(rule.label, TERM, " ".join(words), case)
    return rule


def _fault_of_term(value: Any) -> str | None:
    if not (isinstance(value, str) and is_text(value) and normalise(value).strip()):
        return f"{value!r:.40} is not a term. Give it as text, in quotes."
    if len(value) > MAX_ENTRY_CHARACTERS:
        return f"a term may have up to {MAX_ENTRY_CHARACTERS:,} characters. Shorten it."
    return None
