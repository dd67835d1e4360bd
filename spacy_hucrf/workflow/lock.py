"""One run at a time under a name.

Each step is a process of its own, so the name is held by the `spacy project run` above them. A
claim is a file named after a process, and it lapses when that process ends, however it ends.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ..errors import HucrfError


@contextmanager
def holding(work: Path) -> Iterator[None]:
    """Claim the folder `work` for this step and the rest of its run, or refuse."""
    folder, step = work / ".claims", psutil.Process()
    ours = [folder / _name(process) for process in (step, *_runner(step))]
    folder.mkdir(parents=True, exist_ok=True)
    fresh = [claim for claim in ours if not claim.exists()]
    for claim in fresh:  # before looking, so that of two runs at least one sees the other
        claim.touch()
    for claim in set(folder.iterdir()) - set(ours):
        if _is_live(claim.name):
            for own in fresh:
                own.unlink(missing_ok=True)
            raise HucrfError(
                f"Another run is using the name {work.name!r} (process "
                f"{claim.name.partition('-')[0]}). Wait for it to end, or give this one another "
                "name with --vars.name."
            )
        claim.unlink(missing_ok=True)
    try:
        yield
    finally:
        ours[0].unlink(missing_ok=True)


def _name(process: psutil.Process) -> str:
    return f"{process.pid}-{process.create_time():.0f}"  # since ids are used again


def _runner(step: psutil.Process) -> list[psutil.Process]:
    """The project command that started this step, if one did. A launcher may stand between."""
    with suppress(psutil.Error):
        for process in step.parents()[:2]:
            words = process.cmdline()
            before = words[: words.index("run")] if "run" in words else []
            if before and Path(before[-1]).stem in ("project", "weasel"):
                return [process]
    return []


def _is_live(name: str) -> bool:
    try:
        pid, started = map(int, name.split("-"))
        process = psutil.Process(pid)
        same = abs(process.create_time() - started) < 2  # the system's clock may be adjusted
        return same and process.status() != psutil.STATUS_ZOMBIE
    except (ValueError, psutil.Error):
        return False
