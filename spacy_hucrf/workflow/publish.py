"""Puts a run's model where its user finds it, among any files of their own."""

import filecmp
import os
import shutil
from pathlib import Path

from .. import progress, storage
from ..folders import files_in


def publish(model: Path, folder: Path) -> None:
    """Make `folder` hold all of `model`'s files. What else it holds stays."""
    names = [path.relative_to(model) for path in files_in(model)]
    if len(filecmp.cmpfiles(model, folder, names, shallow=False)[0]) == len(names):  # type: ignore[type-var]
        return
    with storage.atomic(folder.resolve()) as draft:
        if folder.is_dir():
            shutil.copytree(folder, draft, symlinks=True, copy_function=_link_or_copy)
        for name in names:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).unlink(missing_ok=True)
            shutil.copy(model / name, draft / name)
    progress.say(f"Wrote {folder}")


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has links
        shutil.copy2(source, target)
