"""The files in a folder, and digests of them."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from .errors import HucrfError


def files_in(path: Path) -> list[Path]:
    """A file, or those under a folder that are not hidden, in a fixed order.

    Links are followed, and a folder that two paths lead to is read once.
    """
    seen: set[Path] = set()

    def walk(member: Path) -> Iterator[Path]:
        if member.is_dir():
            if (real := member.resolve()) not in seen:
                seen.add(real)
                for child in sorted(member.iterdir()):
                    if not child.name.startswith(".") and child.name != "__pycache__":
                        yield from walk(child)
        elif member.is_file():
            yield member
        elif member.is_symlink():
            raise HucrfError(f"{member} is a link that leads nowhere. Mend it, or remove it.")

    return list(walk(path)) if path.is_dir() else [path]


def digest(path: Path) -> str:
    """Of the contents of a file or folder, wherever it lies."""
    result = hashlib.sha256()
    for member in files_in(path):
        with member.open("rb") as file:
            result.update(os.fsencode(member.relative_to(path).as_posix()))
            result.update(hashlib.file_digest(file, "sha256").digest())
    return result.hexdigest()


def digest_of(value: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
