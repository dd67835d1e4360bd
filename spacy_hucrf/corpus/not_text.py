"""Files that are not plain text, known by their first bytes or by their names."""

import re
from pathlib import Path

from ..base.errors import HucrfError

_LITTER = {
    r"(eh)?thumbs\.db": "Windows' cache of thumbnails",
    r"desktop\.ini": "Windows' settings for a folder",
    r"~\$.*": "Office's lock on an open file",
    "icon\r": "a folder's icon on macOS",
}
PDF, OFFICE, TABLE = "a PDF", "an Excel or other office file", "a Parquet or Arrow table"
SQLITE, PICKLE = "an SQLite database", "a Python pickle"
ZIP, GZIP = "a zip archive", "compressed with gzip"
ARCHIVE = "a tar, bzip2, xz, zstd, 7z or RAR archive"
_EXPORT, _UNPACK = "Export its text as a .txt file", "Unpack it"
# What a file is: its first bytes, and the cure if it is given as raw text.
_KINDS = {
    PDF: (rb"%PDF-", "Extract its text, as `pdftotext` does"),
    "a rich text document": (rb"\{\\rtf", _EXPORT),
    OFFICE: (
        rb"\xd0\xcf\x11\xe0"
        rb"|PK\x03\x04.{26}(\[Content_Types\]|(_rels|docProps|xl|word|Index)/|mimetype)",
        _EXPORT,
    ),
    ZIP: (rb"PK\x03\x04|PK\x05\x06", _UNPACK),
    ARCHIVE: (
        rb".{257}ustar[\0 ][0 ]|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        _UNPACK,
    ),
    GZIP: (rb"\x1f\x8b", "End its name in .gz"),
    "an image": (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP", "Remove it"),
    "sound or video": (rb"ID3[\2-\4]|RIFF.{4}(WAVE|AVI )|\0\0\0.ftyp|OggS\0", "Remove it"),
    SQLITE: (rb"SQLite format 3", _EXPORT),
    TABLE: (rb"PAR1[\0-\x1f]|ARROW1\0|\xff{4}", 'Export it as JSONL with a "text" key'),
    PICKLE: (rb"\x80[\x02-\x05]", _EXPORT),
}
# Office files are zip archives, or all share one older container.
_SUFFIXES = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), "a spreadsheet"),
    **dict.fromkeys((".docx", ".doc", ".odt", ".pages"), "a Word document or the like"),
    **dict.fromkeys((".pptx", ".ppt", ".odp"), "a presentation"),
    ".epub": "an e-book",
}


def is_litter(path: Path) -> str | None:
    """What a file is, if the system left it there unasked."""
    name = path.name.lower()
    return next((what for pattern, what in _LITTER.items() if re.fullmatch(pattern, name)), None)


def first_bytes(path: Path) -> bytes:
    if not path.is_file():  # a pipe can be read only once
        return b""
    with path.open("rb") as file:
        return file.read(300)


def binary_kind(path: Path) -> str:
    """What a file is by its first bytes, or "" if it may be text."""
    start = first_bytes(path)
    return next((what for what, (mark, _) in _KINDS.items() if re.match(mark, start, re.S)), "")


def refuse_other_kinds(path: Path) -> None:
    name, suffix = path.name.lower(), path.suffix.lower()
    if name.endswith((".tar.gz", ".tgz")):
        kind = ARCHIVE
    elif suffix == ".gz" or not (kind := binary_kind(path)):
        return
    what, cure = (_SUFFIXES[suffix], _EXPORT) if suffix in _SUFFIXES else (kind, _KINDS[kind][1])
    raise HucrfError(f"{path} is {what}, and not plain text. {cure}, or move it elsewhere.")
