"""Keeps a command from writing over what it reads.

The paths that it was given are checked before it starts, and again at each atomic write. What it
finds by itself, such as a model's files or one that a config names, is caught as it is opened.
"""

import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from .errors import HucrfError
from .folders import files_in

_Identity = tuple[int, int, int]

# These are not context variables, since threads read files too.
_given: list[Path] = []
_outputs: dict[_Identity, Path] = {}


class _OutputOpened(BaseException):
    """Not an Exception, which the code that opens the file might take for a fault of the file."""


def refuse_overlap(inputs: Collection[Path], outputs: Collection[Path]) -> None:
    """Refuse an output that is an input, holds one, or is a file of an input folder."""
    existing = [path for path in outputs if path.exists()]
    for source in inputs if existing else ():
        files = files_in(source)
        for output in existing:
            # An output folder may lie inside an input folder, but no link there may lead into it.
            kept = filter(Path.is_symlink, files) if output.is_dir() else files
            if any(_replaces(output, path) for path in (source, *kept)):
                raise _refusal(output, source)


def refuse_if_given(output: Path) -> None:
    """Refuse to replace a path that the running command was given to read."""
    for source in _given if output.exists() else ():
        if _replaces(output, source):
            raise _refusal(output, source)


@contextmanager
def protected(inputs: Collection[Path], outputs: Collection[Path]) -> Iterator[None]:
    """Run a command that reads `inputs`, and perhaps more, and replaces `outputs`."""
    refuse_overlap(inputs, outputs)
    files = [file for path in outputs for file in (path.iterdir() if path.is_dir() else [path])]
    _given[:] = inputs
    _outputs.update({key: file for file in files if (key := _identity(file))})
    if _outputs:
        _watch_opening()
    try:
        yield
    except _OutputOpened as opened:
        raise _refusal(opened.args[0], opened.args[0]) from None
    finally:
        _given.clear()
        _outputs.clear()


@contextmanager
def own_output() -> Iterator[None]:
    """Let a command read its earlier output, to see whether that is up to date."""
    watched = _outputs.copy()
    _outputs.clear()
    try:
        yield
    finally:
        _outputs.update(watched)


def _refusal(output: Path, source: Path) -> HucrfError:
    relation = "holds" if output.is_dir() else "is part of"
    which = "is part of the input" if output == source else f"{relation} the input {source}"
    return HucrfError(
        f"{output} {which}, so it is left alone. Write the output somewhere else, or move the "
        "input."
    )


def _identity(path: str | bytes | Path) -> _Identity | None:
    """Of a regular file, under any name. The time is there because numbers are used again."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((found := os.stat(path)).st_mode):  # noqa: PTH116
            return found.st_dev, found.st_ino, found.st_mtime_ns
    return None


def _replaces(output: Path, source: Path) -> bool:
    if not source.exists():
        return False
    if output.is_dir():
        return any(map(output.samefile, [real := source.resolve(), *real.parents]))
    return output.is_file() and output.samefile(source)


@cache  # a hook cannot be removed
def _watch_opening() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _outputs:
            path, _, flags = arguments
            reads = not (isinstance(path, int) or flags & os.O_WRONLY)
            if reads and (key := _identity(path)) and key in _outputs:
                raise _OutputOpened(_outputs[key])

    sys.addaudithook(hook)
