"""Keeps a copy of any output that its user has changed, before a run replaces it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from ..base import progress
from ..base.errors import HucrfError
from ..base.folders import digest
from ..base.outputs import atomic
from ..base.records import read_record, write_record
from ..base.stamps import Stamps
from .layout import Layout


@contextmanager
def keeping_edits(
    run: Layout, outputs: Sequence[Path], whole: Path | None = None
) -> Iterator[None]:
    """For a block that replaces or removes `outputs`.

    whole: a folder of which they are files, and which is of use only as a whole
    """
    ledger = run.work / "written.json"
    written = read_record(ledger)

    def present() -> dict[str, str]:
        return {path.as_posix(): digest(path) for path in outputs if path.exists()}

    # What has no record may be anybody's, unless it is among the run's working files.
    before = present()
    edited = [
        Path(name)
        for name, found in before.items()
        if found != written.get(name, found if Path(name).is_relative_to(run.work) else None)
    ]
    if edited:
        folder = next(path for n in count(1) if not (path := run.edited / str(n)).exists())
        for path in [whole] if whole else edited:
            with atomic(folder / path) as draft:
                if path.is_dir():
                    shutil.copytree(path, draft, symlinks=True)
                else:
                    shutil.copy2(path, draft)
            progress.say(f"{path} is not as a run left it, so a copy is kept as {folder / path}")
        write_record(written | before, ledger)
    yield
    write_record(read_record(ledger) | present(), ledger)


@dataclass(frozen=True)
class RunStamps(Stamps):
    """A run's steps also need their inputs, and keep the edits of their outputs."""

    layout: Layout = field(kw_only=True)

    def guarding(
        self, name: str, inputs: Sequence[Path], outputs: Sequence[Path]
    ) -> AbstractContextManager:
        for path in inputs:
            if not path.exists():
                raise HucrfError(
                    f"The step `{name}` needs {path}, which is missing. Run `all`, which makes it "
                    "or says what is wrong."
                )
        return keeping_edits(self.layout, outputs)
