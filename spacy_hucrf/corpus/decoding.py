"""Bytes to text, for every file that a user gives. The encoding is never guessed."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..base.errors import HucrfError

MAX_LINE = 1_000_000  # characters of a text, as in spaCy's `nlp.max_length`
NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # NUL, or a byte that the encoding could not read
_HALF_A_PAIR = re.compile("\udced[\udca0-\udcbf]")  # the bytes of a surrogate in UTF-8


def is_text(text: str) -> bool:
    return "\0" not in text if text.isascii() else NOT_TEXT.search(text) is None


def decoded_lines(
    path: Path,
    encoding: str = "utf-8",
    flag: str = "",
    longest: int | None = None,
    opener: Callable[[Path], Any] = lambda path: path.open("rb"),
) -> Iterator[str]:
    """A file's lines exactly as they are written, with their ends and any byte-order mark.

    flag: the option that names the encoding, if there is one
    longest: the most characters that a line may have
    """
    number, size = 0, longest + 2 if longest else -1
    try:
        with io.TextIOWrapper(opener(path), encoding, "surrogateescape", newline="") as file:
            while line := file.readline(size):
                if not is_text(line):
                    raise UnicodeError(_fault(line))
                number += 1
                if longest and len(line) > longest and len(line.rstrip("\r\n")) > longest:
                    raise HucrfError(
                        f"{path}, line {number}: longer than the limit of {longest:,} characters. "
                        "Put a sentence or a paragraph on each line."
                    )
                yield line
    except LookupError:
        raise HucrfError(f"{encoding!r} is not a text encoding. Check {flag}.") from None
    except UnicodeError as error:
        other = f", or name its encoding, as in {flag} cp1252 or utf-16" if flag else ""
        raise HucrfError(
            f"{path}, line {number + 1}: not {encoding} text ({error}). Save it as UTF-8{other}."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise HucrfError(
            f"{path}, line {number + 1}: cannot be read ({error}). Check the path, or restore the "
            "file from a copy."
        ) from None


def _fault(line: str) -> str:
    if "\0" in line or line.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        return "it has zero bytes or a byte-order mark, as UTF-16 does"
    if _HALF_A_PAIR.search(line):
        return "it has half of a surrogate pair: join the halves of the emoji, or delete them"
    return "it has a byte of another encoding"
