"""The reader of unlabeled text: plain, JSONL, CSV, e-mail and DocBin files, or folders of them."""

import gzip
import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, tee
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, NamedTuple

from ..base.checks import check_fields, one_of
from ..base.errors import HucrfError
from ..base.folders import files_in
from . import tables
from .decoding import MAX_LINE, NOT_TEXT, decoded_lines, is_text
from .not_text import first_bytes, is_litter, refuse_other_kinds

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

STANDARD = Path("-")  # input or output
MAX_DOCUMENT = 100_000  # characters of a file that is one document
_MAX_RECORD = 64 * MAX_LINE  # as it is written, with its escapes and its other fields
_CHECKED_RECORDS = 100
_SUFFIXES = {
    "text": (),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "csv": (".csv", ".tsv"),
    "eml": (".eml",),
    "mbox": (".mbox",),
}
_MAIL = re.compile(
    rb"(?P<mbox>From \S+ .*\d:\d\d.*\n[\w-]+:)"
    rb"|(?P<eml>(?i:Return-Path|Received|Delivered-To|Message-ID|MIME-Version):.*\n([\w-]+:|[ \t]))"
)


class Record(NamedTuple):
    """A text exactly as it is given, with whatever came with it."""

    text: str
    fields: dict[str, Any]
    doc: bytes | None = None  # from a DocBin, whose tokens are kept
    line: int = 0  # of an object or a row, whose fields are the user's own


@dataclass(frozen=True)
class Input:
    """Files, folders or standard input. The fields are flags of `hucrf tag`.

    columns: the columns or keys that hold text. With none, it is "text", and all of a table that
        has no such column is text.
    """

    sources: Sequence[Path]
    encoding: str = "utf-8"
    columns: Sequence[str] = ()
    input_format: Annotated[str, one_of(_SUFFIXES).or_else("")] = ""
    each: Annotated[str, one_of(["line", "file"]).or_else("")] = ""

    def __post_init__(self) -> None:
        check_fields(self)

    def __str__(self) -> str:
        return ", ".join(map(str, self.sources))

    @cached_property
    def files(self) -> list[Path]:
        if list(self.sources) == [STANDARD]:
            return [STANDARD]
        if not (files := list_files(self.sources)):
            raise HucrfError(f"There are no files in {self}. Check the path.")
        return files

    def records(self) -> Iterator[Record]:
        return chain.from_iterable(map(self.records_of, self.files))

    def records_of(self, path: Path) -> Iterator[Record]:
        if path.suffix == ".spacy":
            docs = enumerate(read_docs(path), 1)
            return (Record(d.text, {"file": str(path), "line": n}, d.to_bytes()) for n, d in docs)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        named = (kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes)
        kind = self.input_format or next(named, None) or self._unnamed_kind(path)
        if kind in ("eml", "mbox"):
            return self._mail(path, kind == "mbox")
        return {"text": self._plain, "jsonl": self._objects, "csv": self._rows}[kind](path)

    def _unnamed_kind(self, path: Path) -> str:
        if mail := _MAIL.match(first_bytes(path)):  # mail programs give their files no suffix
            return str(mail.lastgroup)
        return "text" if self._names == ["text"] else "csv"

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(self.columns)) or ["text"]

    def _plain(self, path: Path) -> Iterator[Record]:
        lines, file = _lines(path, self.encoding, MAX_LINE), str(path)
        if self.each == "file" or (not self.each and len(self.files) > 1):
            head, size, limit = [], 0, MAX_LINE if self.each else MAX_DOCUMENT
            while size <= limit and (line := next(lines, None)) is not None:
                head.append(line)
                size += len(line)
            if size <= limit:
                yield Record("".join(head), {"file": file, "line": 1})
                return
            if self.each:
                raise _too_long(path, len(head), "Split the file, or pass --each line")
            lines = chain(head, lines)
        for number, text in enumerate(lines, 1):
            is_json = number == 1 and text.startswith('{"') and '"text"' in text
            if is_json and self.columns and not self.input_format:
                raise HucrfError(
                    f"{path}, line 1: this looks like JSON. Pass --input-format jsonl, or "
                    "--input-format text if it is not."
                )
            if text.strip():
                yield Record(text.rstrip("\r\n"), {"file": file, "line": number})

    def _mail(self, path: Path, is_mailbox: bool) -> Iterator[Record]:
        from .mail import read_mail

        with _open(path) as file:
            for number, text in read_mail(path, file, self.encoding, is_mailbox):
                yield Record(_checked(path, number, text), {"file": str(path), "line": number})

    def _objects(self, path: Path) -> Iterator[Record]:
        """Exports leave out a key whose value is null. But the text may be under another key."""
        names, known, first = set(self._names), set[str](), 0
        for number, line in enumerate(_lines(path, self.encoding, _MAX_RECORD), 1):
            if not line.strip():
                continue
            first = first or number
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError):
                fields = None
            if not isinstance(fields, dict):
                raise self._no_key(path, number, names)
            if not names.isdisjoint(fields):
                known.update(fields)
            elif any(isinstance(x, str) and key not in known for key, x in fields.items()):
                raise self._no_key(path, number, names)
            yield from self._texts(path, number, fields)
        if first and names - known:
            raise self._no_key(path, first, names - known)

    def _no_key(self, path: Path, line: int, names: set[str]) -> HucrfError:
        flag = ", or name the text's key with --column" if self.columns else ""
        return HucrfError(
            f'{path}, line {line}: not a JSON object with a "{min(names)}" string. Write each '
            f'record on one line, as {{"{min(names)}": "..."}}{flag}.'
        )

    def _rows(self, path: Path) -> Iterator[Record]:
        ahead, lines = tee(_lines(path, self.encoding, _MAX_RECORD))
        dialect, header = tables.find_header(path, ahead, self._names)
        del ahead  # which would keep every line in memory
        if header is None:
            return
        names = _distinct(header[1], self._names)
        if (absent := [name for name in self._names if name not in names]) and self.columns:
            raise HucrfError(
                f"{path}, line {header[0]}: there is no column {absent[0]!r}. Name the text's with "
                f"--column: one of {', '.join(names):.200}. If this row is a "
                "title, delete it. If the file is plain text, pass --input-format text."
            )
        for number, cells in dialect.rows(path, lines, strict=not absent):
            if absent:
                yield Record("\n".join(cells), {"file": str(path), "line": number})
            elif number > header[0]:
                if len(cells) > len(names) and tables.filled(cells) > len(names):
                    fault = f"{len(cells)} cells under {len(names)} column(s)"
                    raise tables.bad_row(path, number, fault)
                cells += [""] * (len(names) - len(cells))
                yield from self._texts(path, number, dict(zip(names, cells, strict=False)))

    def _texts(self, path: Path, line: int, fields: dict[str, Any]) -> Iterator[Record]:
        """A record for each column. One with another name than "text" stays among the fields."""
        names = self._names
        plain = fields.pop("text", None) if "text" in names else None
        for name in names:
            if not isinstance(text := plain if name == "text" else fields.get(name), str):
                if isinstance(text, list | dict):
                    raise self._no_key(path, line, {name})
                text = "" if text is None or text != text else str(text)  # NaN is pandas' null
            own = fields | {"text_column": name} if len(names) > 1 else fields
            yield Record(_checked(path, line, text), own, line=line)


def _distinct(header: list[str], wanted: list[str]) -> list[str]:
    """A name for each column, with the wanted ones in the case in which they were asked for."""
    names = [name.strip() for name in header]
    cased = {name.casefold(): name for name in wanted if name not in names}
    names = [cased.get(name.casefold(), name) for name in names]
    return [
        name if name and name not in names[:at] else f"{name or 'column'}_{at + 1}"
        for at, name in enumerate(names)
    ]


def _checked(path: Path, line: int, text: str) -> str:
    if len(text) > MAX_LINE:
        raise _too_long(path, line, "Split it")
    # JSON can spell half of an emoji, as truncated posts often do.
    return text if is_text(text) else NOT_TEXT.sub("\ufffd", text)


def _too_long(path: Path, line: int, cure: str) -> HucrfError:
    return HucrfError(
        f"{path}, line {line}: a text can have at most {MAX_LINE:,} characters. {cure}."
    )


def _open(path: Path) -> IO[bytes]:
    if path == STANDARD:
        return sys.stdin.buffer
    refuse_other_kinds(path)
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rb")


def _lines(path: Path, encoding: str, longest: int) -> Iterator[str]:
    lines = decoded_lines(path, encoding, "--raw-encoding", longest, _open)
    return (line.removeprefix("\ufeff") for line in lines)  # joined files have several marks


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line of a plain or gzip file, with its number."""
    return enumerate((line.rstrip("\r\n") for line in _lines(path, "utf-8", MAX_LINE)), 1)


def list_files(sources: Sequence[Path]) -> list[Path]:
    """The files named, and those in the folders named that are not hidden, in a fixed order."""
    for source in sources:
        if not source.exists():
            raise HucrfError(f"The raw text {source} does not exist. Check the path.")
    return [path for source in sources for path in files_in(source) if not is_litter(path)]


def check_files(sources: Sequence[Path], encoding: str) -> list[str]:
    """Refuse any file whose start is not text. Returns notes on what is passed over."""
    files = list_files(sources)
    for path in files:
        for _ in islice(Input([path], encoding).records(), _CHECKED_RECORDS):
            pass
    litter = [path for source in sources for path in files_in(source) if is_litter(path)]
    notes = [f"Skipping {path}, which is {is_litter(path)} and not text" for path in litter[:5]]
    return notes + [f"Warning: {source} holds no raw text" for source in sources if not files]


def read_lines(path: Path, encoding: str, columns: Sequence[str] = ()) -> Iterator[str]:
    """The lines of a file's texts."""
    records = Input([path], encoding, columns).records_of(path)
    return chain.from_iterable(record.text.splitlines() for record in records)


def read_documents(sources: Sequence[Path], encoding: str) -> Iterator["str | Doc"]:
    """The texts of some files, and the Docs of any DocBins among them."""
    given = Input(sources, encoding)
    for path in list_files(sources):
        texts = (record.text for record in given.records_of(path))
        yield from read_docs(path) if path.suffix == ".spacy" else texts


def read_docs(path: Path, vocab: "Vocab | None" = None) -> Iterator["Doc"]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        yield from DocBin().from_disk(path).get_docs(Vocab() if vocab is None else vocab)
    except (ValueError, KeyError, TypeError):
        raise HucrfError(
            f"{path} is not a DocBin, or is damaged. Make it with `hucrf convert`, whose --format "
            "names any other format."
        ) from None
