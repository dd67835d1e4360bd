"""Puts a saved pipeline into a folder, among any files of the user's own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .folders import files_in
from .outputs import atomic


@contextmanager
def overlaid(model: Path, folder: Path) -> Iterator[Path]:
    """A draft of `folder` with all of `model`'s files, which replaces it at the end."""
    with atomic(folder) as draft:
        if folder.is_dir():
            shutil.copytree(folder, draft, symlinks=True, copy_function=_link_or_copy)
        for path in files_in(model):
            target = draft / path.relative_to(model)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy(path, target)
        yield draft


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has links
        shutil.copy2(source, target)
