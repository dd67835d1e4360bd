"""Files that lie among raw text and are not text, by what they are."""

import re
from pathlib import Path

from ..errors import HucrfError

_LITTER = {
    r"(eh)?thumbs\.db": "Windows' cache of thumbnails",
    r"desktop\.ini": "Windows' settings for a folder",
    r"~\$.*": "Office's lock on an open file",
    "icon\r": "a folder's icon on macOS",
}
_EXPORT, _UNPACK = "Export its text as a .txt file", "Unpack it"
# A file's first bytes: (what it is, the cure)
_SIGNATURES = {
    rb"%PDF-": ("a PDF", "Extract its text, as `pdftotext` does"),
    rb"\{\\rtf": ("a rich text document", _EXPORT),
    rb"\xd0\xcf\x11\xe0": ("an Office file", _EXPORT),
    rb"PK\x03\x04": ("a zip archive", _UNPACK),
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \0]": (
        "an archive",
        _UNPACK,
    ),
    rb"\x1f\x8b": ("compressed with gzip", "End its name in .gz"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP": ("an image", "Remove it"),
    rb"ID3[\2-\4]|RIFF.{4}(WAVE|AVI )|\0\0\0.ftyp|OggS\0": ("sound or video", "Remove it"),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb"PAR1\x15|ARROW1\0": ("a Parquet or Arrow table", 'Export it as JSONL with a "text" key'),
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


def refuse_other_kinds(path: Path) -> None:
    name = path.name.lower()
    if name.endswith((".tar.gz", ".tgz")):
        found = "an archive", _UNPACK
    elif name.endswith(".gz") or not path.is_file():  # a pipe can be read only once
        return
    else:
        with path.open("rb") as file:
            start = file.read(300)
        matching = (kind for mark, kind in _SIGNATURES.items() if re.match(mark, start, re.DOTALL))
        if not (found := next(matching, ())):
            return
    what, cure = (
        (_SUFFIXES[path.suffix.lower()], _EXPORT) if path.suffix.lower() in _SUFFIXES else found
    )
    raise HucrfError(f"{path} is {what}, and not plain text. {cure}, or move it elsewhere.")
