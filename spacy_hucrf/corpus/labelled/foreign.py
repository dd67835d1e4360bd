"""Formats that we know and do not read, each with what to give instead."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...base.errors import HucrfError
from .. import not_text
from .source import Source

_SPANS = 'Write JSONL like {"text": "in Oslo", "spans": [[3, 7, "LOC"]]}'
_LISTS = 'Write JSONL like {"tokens": ["in", "Oslo"], "tags": ["O", "B-LOC"]}'
_INCEPTION = "Export it as CoNLL 2002, or as CoNLL-U for word tags"
_PREVIEW = 20_000  # characters


class Foreign(NamedTuple):
    name: str
    cure: str
    matches: Callable[[Source], object]


def _text(pattern: str) -> Callable[[Source], object]:
    return lambda source: re.match(pattern, source.text[:_PREVIEW].lstrip())


def _json(*patterns: str) -> Callable[[Source], object]:
    """JSON whose first records hold all of `patterns`, where a space is any white space."""
    wanted = [r"\A[\[{]", *(pattern.replace(" ", r"\s*") for pattern in patterns)]
    return lambda source: all(re.search(p, source.text[:_PREVIEW].lstrip()) for p in wanted)


def _span_rows(source: Source) -> bool:
    """Whether offsets head two columns, and the rows hold sentences and not tokens."""
    header, *rows = source.text[:_PREVIEW].strip().split("\n")
    cells = [re.split("[,;\t]", row) for row in rows]
    return (
        all(re.search(rf'(?i)(^|[,;\t])"?(\w+_)?{edge}', header) for edge in ("start", "end"))
        and not re.search(r"[\[{]", "".join([header, *rows[:1]]))
        and sum(any(" " in cell.strip() for cell in row) for row in cells) > len(cells) / 2
        and not re.search(r"(?m)[,;\t \"](O|B-\S+)([,;\t \"]|$)", "\n".join(rows))
        and re.search(r"\d[,;\t]\d", "".join(rows)) is not None
    )


_BINARY = {
    not_text.OFFICE: "Save the table as CSV in UTF-8",
    not_text.PDF: "Label its text in an annotation tool, and export that",
    not_text.TABLE: "Write it as JSONL, with `to_json` of pandas or `datasets`",
    not_text.SQLITE: "Export it, as by `prodigy db-out`",
    not_text.PICKLE: "Write its data as JSON",
    not_text.ARCHIVE: "Unpack it and name what it holds",
}
_TEXTUAL = (
    Foreign("WebAnno TSV", _INCEPTION, _text(r"#FORMAT=WebAnno")),
    Foreign("UIMA CAS", _INCEPTION, _text(r'(?s).{0,200}(<xmi:XMI|\{\s*"%(TYPES|HEADER))')),
    Foreign("XML or HTML", _SPANS, _text(r"(?i)<\?xml|<!doctype|<html[ >]")),
    Foreign("RTF", "Save it as plain text", _text(r"\{\\rtf")),
    Foreign(
        "a Git LFS pointer", "Fetch the data with `git lfs pull`", _text("version https://git-lfs")
    ),
    Foreign(
        "OntoNotes (CoNLL-2012), with entities in brackets",
        "Use an edition with a token and a B-/I-/O tag a row",
        _text(r"#begin document"),
    ),
    Foreign("PubTator", "Convert it to brat's .txt and .ann", _text(r"\d+\|t\|.*\n\d+\|a\|")),
    Foreign(
        "Rasa's old Markdown format",
        "Convert it to YAML, with `rasa data convert nlu -f yaml` of Rasa 2",
        _text(r"(?:(?:<!--.*)?\n)*## ?(intent|synonym|regex|lookup) ?:"),
    ),
    Foreign(
        "Snips YAML",
        "Convert it to JSON, with `snips-nlu generate-dataset`",
        _text(r"(?:(?:#.*|---)?\n)*type: (intent|entity)\n"),
    ),
    Foreign(
        "Python source",
        "Write the list with `json.dump`",
        _text(r"""(\w+ ?= ?)?\[\s*(\(\s*["'][^\n]*["'],\s*\{|\{\s*'\w+':)|\{'\w+': """),
    ),
    Foreign(
        "text with entities marked inside it",
        _SPANS,
        _text(
            r"(?!#|nlu:)[^\t\n{\"]*(<(\w+)[^<>\n]{0,80}>[^<>\t\n]{1,200}</\2>|<START:\w+> "
            r"|\[[^\[\]\n]{1,200}\]\(\w+\)|\[\w+ : \w)(?![^\n]*[ \t](O|[BI]-\S+)\n)"
        ),
    ),
    Foreign("a table with one span a row", f"Gather the spans of each text. {_SPANS}", _span_rows),
    Foreign(
        "spaCy 2's training JSON",
        "Convert it with `python -m spacy convert`, and give the .spacy file",
        _json(r'"paragraphs" : \[', r'"orth" :'),
    ),
    Foreign(
        "a Dataturks export, whose spans include their end",
        f"Add 1 to each end. {_SPANS}",
        _json(r'"annotation" : \[', r'"points" : \['),
    ),
    Foreign(
        "CLUENER JSON, whose spans include their end",
        f"Add 1 to each end. {_SPANS}",
        _json(r'"label" : \{ "[^"]+" : \{ "[^"]+" : \[ \['),
    ),
    Foreign(
        "JSON with offsets in bytes",
        f"Count characters instead. {_SPANS}",
        _json(r'"(start_byte|byte_start|startByte)" :', r'\A(?![\s\S]*"start" :)'),
    ),
    Foreign(
        "Stanza's JSON, with an object for each token",
        "Write CoNLL-U, with `CoNLL.write_doc2conll`",
        _json(r"\A\[ \[ \{"),
    ),
)


def refuse_binary(source: Source) -> None:
    if (kind := not_text.binary_kind(source.path)) in _BINARY:
        raise source.error(1, f"this is {kind}, which is not read. {_BINARY[kind]}.")


def refuse_textual(source: Source) -> None:
    for name, cure, matches in _TEXTUAL:
        if matches(source):
            raise source.error(1, f"this is {name}, which is not read. {cure}.")


def unknown_record(source: Source, line: int, record: Mapping[str, object]) -> HucrfError:
    """The error for a record that has neither a text with spans nor tokens with tags."""
    lists = [value for value in record.values() if isinstance(value, list) and value]
    if any(isinstance(value[0], dict | list) for value in lists) and any(
        isinstance(value[0], str) for value in lists
    ):
        return source.error(line, f"spans that count tokens by index are not read. {_LISTS}.")
    return source.error(
        line,
        f'expected "text" and "spans", or "tokens" and "tags", but the keys are {list(record)}. '
        "If two of them hold those, name them with --token-column and --tag-column. If one holds "
        "a label for the whole text, name it with --intent-column.",
    )
