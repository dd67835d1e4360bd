"""One run at a time under a name.

A step holds a lock, which the system frees however the step ends. A workflow may list steps as
processes of their own, so between steps the name belongs to the `spacy project run` above them.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from ..base.errors import HucrfError
from ..base.stopping import when_ended

_WAIT_SECONDS = 1  # a run that is being refused has the lock for a moment


@contextmanager
def holding(work: Path) -> Iterator[None]:
    """Claim the folder `work` for this step and the rest of its run, or refuse."""
    work.mkdir(parents=True, exist_ok=True)
    lock, record, step = FileLock(work / ".lock"), work / ".owner", psutil.Process()
    owner = next(iter(runner(step)), step)
    try:
        lock.acquire(timeout=_WAIT_SECONDS)
    except Timeout:
        raise _in_use(work, _recorded(record)) from None
    try:
        if (other := _recorded(record)) not in (None, owner):
            raise _in_use(work, other)
        record.write_text(f"{owner.pid} {owner.create_time()}")
        if owner != step:  # spaCy does not pass a signal on to its step
            when_ended(owner.pid, lambda: os.kill(os.getpid(), signal.SIGTERM))
        try:
            yield
        finally:
            if owner == step:
                record.unlink(missing_ok=True)
    finally:
        lock.release()


def _in_use(work: Path, owner: psutil.Process | None) -> HucrfError:
    which = f" (process {owner.pid})" if owner else ""
    return HucrfError(
        f"Another run is using the name {work.name!r}{which}. Wait for it to end, or give this "
        "one another name with --vars.name."
    )


def runner(step: psutil.Process) -> list[psutil.Process]:
    """The project command that started this step, if one did. A launcher may stand between."""
    with suppress(psutil.Error):
        for process in step.parents()[:2]:
            words = process.cmdline()
            before = words[: words.index("run")] if "run" in words else []
            if before and Path(before[-1]).stem in ("project", "weasel"):
                return [process]
    return []


def _recorded(record: Path) -> psutil.Process | None:
    """The owner, if it lives. Ids are used again, and the system's clock may be adjusted."""
    with suppress(OSError, ValueError, psutil.Error):
        pid, started = record.read_text().split()
        process = psutil.Process(int(pid))
        same = abs(process.create_time() - float(started)) < 2
        if same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
