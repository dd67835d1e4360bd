"""The consoles that commands are printed to and typed in, which users' text must not drive."""

import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

# Control characters but tabs and line ends, and those that reorder a line.
_CONTROLS = re.compile(r"(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")  # spaCy's messages have them
_REDRAWING = re.compile(r"\r|(\x1b\[A)+\Z|")  # how a download's bar begins a write


def command_line(*words: object) -> str:
    """To be pasted into this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(list(map(str, words)))


def print_any_text() -> None:
    """Where the encoding lacks a character, as a pipe's may on Windows, print its escape."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors != "backslashreplace":
        sys.stdout.reconfigure(errors="backslashreplace")


def harmless(text: str) -> str:
    """With each control character spelt out, as in `\\x1b`."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class _Filter:
    """A stream that passes on no control characters."""

    def __init__(self, stream: Any) -> None:
        self.unfiltered = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)

    def write(self, data: Any) -> int:
        self.unfiltered.write(self._filtered(data))
        return len(data)

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def _filtered(self, data: Any) -> Any:
        return harmless(str(data, "utf-8", "replace")).encode()


class _TextFilter(_Filter):
    @property
    def buffer(self) -> Any:
        """Results are written as bytes, and reach a file or a pipe unchanged."""
        return _Filter(self.unfiltered.buffer) if self.isatty() else self.unfiltered.buffer

    def _filtered(self, data: Any) -> Any:
        start = found.end() if (found := _REDRAWING.match(data)) else 0
        return data[:start] + harmless(_COLOURS.sub("", data[start:]))


@contextmanager
def filtered() -> Iterator[None]:
    """Make harmless all that is printed in the block, by our code or a library's."""
    out, err = (stream and _TextFilter(stream) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):  # type: ignore[type-var]
        yield


def unfiltered(stream: Any) -> Any:
    """For drawing a progress bar."""
    return unfiltered(stream.unfiltered) if isinstance(stream, _Filter) else stream
