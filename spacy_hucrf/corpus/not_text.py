"""Files that lie among raw text and are not text, by what they are."""

import re
from pathlib import Path

from ..errors import HucrfError
from . import signatures

_LITTER = {
    r"(eh)?thumbs\.db": "Windows' cache of thumbnails",
    r"desktop\.ini": "Windows' settings for a folder",
    r"~\$.*": "Office's lock on an open file",
    "icon\r": "a folder's icon on macOS",
}
_EXPORT, _UNPACK = "Export its text as a .txt file", "Unpack it"
# A file's first bytes: (what it is, the cure)
_SIGNATURES = {
    signatures.PDF: ("a PDF", "Extract its text, as `pdftotext` does"),
    signatures.RTF: ("a rich text document", _EXPORT),
    signatures.OFFICE: ("an Office file", _EXPORT),
    signatures.ZIP: ("a zip archive", _UNPACK),
    signatures.OTHER_ARCHIVE: ("an archive", _UNPACK),
    signatures.GZIP: ("compressed with gzip", "End its name in .gz"),
    signatures.IMAGE: ("an image", "Remove it"),
    signatures.SOUND_OR_VIDEO: ("sound or video", "Remove it"),
    signatures.SQLITE: ("an SQLite database", _EXPORT),
    signatures.ARROW: ("a Parquet or Arrow table", 'Export it as JSONL with a "text" key'),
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
    found: tuple[str, str] | None
    if name.endswith((".tar.gz", ".tgz")):
        found = "an archive", _UNPACK
    elif name.endswith(".gz") or not path.is_file():  # a pipe can be read only once
        return
    else:
        with path.open("rb") as file:
            start = file.read(300)
        matching = (kind for mark, kind in _SIGNATURES.items() if re.match(mark, start, re.DOTALL))
        if not (found := next(matching, None)):
            return
    what, cure = (
        (_SUFFIXES[path.suffix.lower()], _EXPORT) if path.suffix.lower() in _SUFFIXES else found
    )
    raise HucrfError(f"{path} is {what}, and not plain text. {cure}, or move it elsewhere.")
