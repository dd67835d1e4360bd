"""What all readers share: the options, the file being read and the records they yield."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import HucrfError
from ...base.folders import files_in
from ...model.targets import ENTS, Target
from ..decoding import MAX_LINE, decoded_lines
from .places import Place
from .report import Report

TEXT_KEYS = ("text", "data", "content", "sentence", "utterance", "input")  # of untokenised text
ANNOTATED_KEY = "annotated_labels"  # under which a record may list the only labels that it marks
NOWHERE = -(10**10)  # the offsets of a mention that has only a text

_JOINED_MARK = re.compile("(?m)^\ufeff+(?![ \t])")  # left where files were joined
_NEXT_VALUE = re.compile(r"(?:\s|```\w*)*")  # language models put JSON between fences

Record = dict[str, Any]
Records = list[tuple[int, Record]]  # each with its line


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader's guesses. `None` leaves the choice to the reader.

    A column is a number counted from 1, a name in the header row, or a key of a JSON record.
    `labels` names the tags of a file that stores them as numbers from 0. `offsets` is what the
    offsets of spans count: characters or utf-16. `features` are other columns to keep for
    templates, each as NAME=COLUMN. `tag_column` may list several, with commas between them.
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
    intent_column: int | str | None = None


class Sentence(NamedTuple):
    """Tokens with their tags as written, and the line of each token."""

    words: list[str]
    tags: list[str]
    lines: list[int]
    spaces: list[bool] | None = None
    starts_document: bool = False
    features: Mapping[str, list[str]] = {}  # other columns, by the attribute that they fill
    others: Mapping[str, list[str]] = {}  # other columns of entity tags, by name
    intent: str | None = None


class Item(NamedTuple):
    """A token and its tag, or the text of a span and its label."""

    word: str
    label: str
    line: int


def items_of(sentences: Iterable[Sentence]) -> Iterator[Item]:
    return (item for s in sentences for item in map(Item, s.words, s.tags, s.lines))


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
    time: float = 0  # of the last change, if the file gives it
    ground_truth: bool = False
    unit: str = ""  # what the offsets count, if the record says
    annotated: Sequence[str] | None = None  # the only labels that it marks, if it says
    intent: str | None = None

    @property
    def all_mentions(self) -> list[Mention]:
        return [*self.mentions, *self.rejected, *self.doubtful]

    def changed(self, change: Callable[[Sequence[Mention]], list[Mention]]) -> "Passage":
        """With the same change to each of its lists of mentions."""
        mentions, rejected, doubtful = map(change, (self.mentions, self.rejected, self.doubtful))
        return self._replace(mentions=mentions, rejected=rejected, doubtful=doubtful)


@dataclass
class Source:
    path: Path
    target: Target = ENTS
    options: ReadOptions = ReadOptions()
    report: Report = field(default_factory=Report)
    unit: str = "line"  # what the records' `line` counts
    member: str = ""  # the file's name, if it is one of several
    encoding_flag: str = "--encoding"  # if there is one
    more_columns: Sequence[str] = ()  # those that --tag-column lists after the first

    def error(self, line: int, message: str) -> HucrfError:
        return HucrfError(f"{self.path}, {self.unit} {line}: {message}")

    def note(self, what: str, line: int, example: str) -> None:
        place = f"{self.member}, {self.unit}" if self.member else self.unit
        self.report.note(what, f"{place} {line}: {example}")

    def place(self, lines: Sequence[int]) -> Place:
        return Place(self._name, self.unit, lines)

    def column(
        self, flag: str, given: int | str, names: Sequence[str], width: int, line: int = 1
    ) -> int:
        """The index of the column that a flag gives, by its number from 1 or by its name."""
        if str(given).isdecimal() and 1 <= int(given) <= width:
            return int(given) - 1
        if given in names:
            return names.index(given)
        others = f", or one of {', '.join(names)}" if names else ""
        cure = f"Give {flag} a number from 1 to {width}{others}."
        raise self.error(line, f"there is no column {given!r}. {cure}")

    @cached_property
    def _name(self) -> str:
        """As the user knows the file, which may lie in an archive."""
        return str(Path(self.report.source, self.member))

    @cached_property
    def decoded(self) -> str:
        """The text exactly as it is written, for offsets to count in."""
        return "".join(decoded_lines(self.path, self.options.encoding, self.encoding_flag))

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
    return [path for path in files_in(folder) if "__MACOSX" not in path.relative_to(folder).parts]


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


def is_prose(value: object) -> bool:
    """Whether a value is a string that is more than a code."""
    return isinstance(value, str) and (" " in value or not value.isascii())
