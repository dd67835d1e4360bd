"""What all readers share: the options, the file being read and the records they yield."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import HucrfError
from .report import Report

MAX_LINE = 1_000_000  # characters; also spaCy's default limit on a text
NOWHERE = -(10**10)  # the offsets of a mention that has only a text

_JOINED_MARK = re.compile("(?m)^\ufeff+(?![ \t])")  # left where files were joined
_NEXT_VALUE = re.compile(r"(?:\s|```\w*)*")  # language models put JSON between fences
_SURROGATE_BYTES = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")

Record = dict[str, Any]
Records = list[tuple[int, Record]]  # each with its line


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader's guesses. `None` leaves the choice to the reader.

    A column is a number counted from 1, a name in the header row, or a key of a JSON record.
    `labels` names the tags of a file that stores them as numbers from 0. `offsets` is what the
    offsets of spans count: characters or utf-16. `features` are other columns to keep for
    templates, each as NAME=COLUMN.
    """

    format: str | None = None
    encoding: str = "utf-8"
    scheme: str | None = None
    token_column: int | str | None = None
    tag_column: int | str | None = None
    sentence_column: int | str | None = None
    delimiter: str | None = None
    header: bool | None = None
    labels: Sequence[str] = ()
    offsets: str | None = None
    features: Sequence[str] = ()


class Sentence(NamedTuple):
    """Tokens with their tags as written, and the line of each token."""

    words: list[str]
    tags: list[str]
    lines: list[int]
    spaces: list[bool] | None = None
    starts_document: bool = False
    features: dict[str, list[str]] | None = None  # other columns, by the attribute that they fill


class Mention(NamedTuple):
    """A labelled range of characters, with its text if the file repeats it."""

    start: int
    end: int
    label: str
    text: str | None = None
    line: int = 0  # if it is not on its passage's line


class Passage(NamedTuple):
    """Untokenised text. Unless it is `complete`, what lies outside the mentions is unknown.

    So is what lies in the `doubtful` ranges. `task` is the ID that annotations of one text share.
    """

    text: str
    mentions: list[Mention]
    line: int
    complete: bool = True
    rejected: Sequence[Mention] = ()
    doubtful: Sequence[Mention] = ()
    task: str | None = None


@dataclass
class Source:
    path: Path
    target: str
    options: ReadOptions
    report: Report
    unit: str = "line"  # what the records' `line` counts
    member: str = ""  # the file's name, if it is one of several

    def error(self, line: int, message: str) -> HucrfError:
        return HucrfError(f"{self.path}, {self.unit} {line}: {message}")

    def note(self, what: str, line: int, example: str) -> None:
        place = f"{self.member}, {self.unit}" if self.member else self.unit
        self.report.note(what, f"{place} {line}: {example}")

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, by which binary formats are known."""
        if not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(512)

    @cached_property
    def decoded(self) -> str:
        """The text exactly as it is written, for offsets to count in."""
        encoding = self.options.encoding
        cure = "Save it as UTF-8 text, or name its encoding, as in --encoding cp1252 or utf-16."
        try:
            text = self.path.read_bytes().decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            if _SURROGATE_BYTES.match(error.object, error.start):
                cure = (
                    "It holds half of a UTF-16 surrogate pair: an emoji was cut in two. Join the "
                    "halves, or delete their rows."
                )
            raise self.error(line, f"the file is not {encoding} text. {cure}") from None
        except (LookupError, UnicodeError) as error:
            raise HucrfError(f"{self.path}: {error}. Check --encoding.") from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise self.error(line, f"the file holds a zero byte, so it is not text. {cure}")
        return text

    @cached_property
    def text(self) -> str:
        """The text with plain line ends and no byte-order marks."""
        text = re.sub("\r+\n|\r++", _line_end, self.decoded.removeprefix("\ufeff"))
        text = _JOINED_MARK.sub("", text) if "\ufeff" in text else text
        if not text.strip():
            raise self.error(1, "the file is empty. Check the path, or export the data again.")
        return text

    @cached_property
    def json(self) -> list[tuple[int, Any]]:
        """The file's JSON values, however they are spread over lines, and the line of each."""
        text, decoder, values = self.text, json.JSONDecoder(), []
        line, start, end = 1, 0, 0
        while (gap := _NEXT_VALUE.match(text, end)) and gap.end() < len(text):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            try:
                value, end = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                problem = f"not valid JSON ({error.msg}, column {error.colno})"
                raise self.error(
                    error.lineno, f"{problem}. Mend it there or just before."
                ) from None
            except ValueError:
                raise self.error(line, "a number has thousands of digits. Quote it.") from None
            values.append((line, value))
        return values

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(), which also breaks at characters that occur inside tokens.
        lines = self.text.split("\n")
        for number, line in enumerate(lines, 1):
            self.check_length(number, line)
        return lines

    def check_length(self, line: int, text: str) -> None:
        if len(text) > MAX_LINE:
            raise self.error(
                line, f"{len(text):,} characters, and the limit is {MAX_LINE:,}. Split the text."
            )


def _line_end(match: re.Match[str]) -> str:
    # Python's csv module, misused on Windows, ends each row with \r\r\n.
    return "\n" if match[0].endswith("\n") else "\n" * len(match[0])


def visible_files(folder: Path) -> list[Path]:
    """The files at any depth, less those that systems and tools hide there."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.is_file()
    ]


def whole_characters(source: Source, line: int, text: str) -> str:
    """Join the surrogate pairs that escapes in YAML and Python leave, and refuse a lone half."""
    if text.isascii():
        return text
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise source.error(
            line, "the text holds half of a \\u surrogate pair. Remove it."
        ) from None


def split_at_spaces(line: str) -> list[str]:
    """Split at spaces and tabs only: a no-break space belongs to its token."""
    return list(filter(None, line.replace("\t", " ").split(" ")))
