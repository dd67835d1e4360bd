"""Writes files and folders whole or not at all, with the permissions of what they replace."""

import glob
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import HucrfError
from .inputs import refuse_if_given

_PAUSES = (0.05, 0.2, 0.5, 1, 0)  # seconds, between tries at replacing a file
_HELD = "held"
_NO_LOCK = OSError, NotImplementedError  # it is taken, or the file system has no locks


def check_replaceable(folder: Path, index: str, others: Collection[str] = ()) -> None:
    """Refuse an output path that holds anything but an earlier output, known by its `index`.

    others: the names that such an output may hold beside its containers
    """
    if not folder.exists():
        return
    if folder.is_dir():
        names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
        ours = index in names and all(n.endswith(".hucrf") or n in others for n in names)
        if ours or not any(folder.iterdir()):
            return
    raise HucrfError(
        f"{folder} exists and holds files that this command did not write, so it is left alone. "
        "Choose a new folder."
    )


def _move(source: Path, target: Path, name: Path) -> None:
    """On Windows this fails while a file is open, as a virus scanner has it for a moment."""
    for pause in _PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    raise HucrfError(
        f"{name} cannot be replaced. Close any program that has it open, or check its permissions."
    )


def _copy_permissions(old: Path, new: Path) -> None:
    """The mode, the access list, and the group and owner where the system allows it."""
    was, now = old.stat(), new.stat()
    if (was.st_uid, was.st_gid) != (now.st_uid, now.st_gid):
        with suppress(OSError):
            os.chown(new, -1, was.st_gid)
            os.chown(new, was.st_uid, -1)
    with suppress(PermissionError):  # some file systems have no permissions
        shutil.copystat(old, new)
        os.utime(new, ns=(now.st_atime_ns, now.st_mtime_ns))
        if new.stat().st_gid != was.st_gid:  # another group must not gain the old one's rights
            new.chmod(was.st_mode & ~0o070 | (was.st_mode & 0o007) << 3)


def _inherit(old: Path, new: Path) -> None:
    """Give a draft, and all that it holds, the permissions of what they replace."""
    if new.is_symlink() or not old.exists() or old.is_dir() != new.is_dir():
        return
    for member in new.iterdir() if new.is_dir() else ():
        _inherit(old / member.name, member)
    _copy_permissions(old, new)


def make_folder_for(output: Path, folder: Path) -> None:
    """Make a folder for the work behind `output`, open to the same users as that is.

    It is not simply private, because Dask's workers may be other users.
    """
    # On Windows, a file that is moved out of a private folder stays private.
    inherits = output.exists() and os.name != "nt"
    folder.mkdir(0o700 if inherits else 0o777, parents=True, exist_ok=True)
    if inherits:
        _copy_permissions(output, folder)
        mode = folder.stat().st_mode
        with suppress(PermissionError):
            folder.chmod(mode | 0o700 | (mode & 0o044) >> 2)


def _clear(room: Path, target: Path) -> None:
    """Remove a draft, but first put back a folder that was moved aside and never replaced."""
    if (old := room / _HELD / "old").exists() and not target.exists():
        old.rename(target)
    shutil.rmtree(room, ignore_errors=True)


@contextmanager
def _room_beside(target: Path) -> Iterator[Path]:
    """A hidden folder that is no more open than `target`. Those of killed writers are removed.

    A writer locks its room, and only then makes the folder that it works in.
    """
    from filelock import FileLock

    prefix = f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}"
    for held in list(target.parent.glob(f"{glob.escape(prefix)}.*.partial/{_HELD}")):
        with suppress(*_NO_LOCK):
            with FileLock(held.with_name("lock"), timeout=0):
                pass  # Windows removes no file that is open
            _clear(held.parent, target)
    room = target.with_name(f"{prefix}.{uuid.uuid4().hex[:8]}.partial")
    lock = FileLock(room / "lock", timeout=0)
    try:
        make_folder_for(target, room)
        with suppress(*_NO_LOCK):
            lock.acquire()
        (room / _HELD).mkdir()
        yield room / _HELD
    finally:
        lock.release()
        _clear(room, target)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path for a file or folder. It becomes `path` only if the block succeeds.

    What is replaced keeps its permissions, and a link is written through. A pipe or a device is
    written directly. A folder is replaced only by a folder, so check first that it is ours.
    """
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path
        return
    refuse_if_given(path)
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with _room_beside(target) as folder:
        yield (draft := folder / "new.partial")
        if draft.is_file():
            if target.is_dir():
                raise HucrfError(f"{path} is a folder. Name the file to write.")
            with draft.open("r+b") as file:  # Windows syncs only what may be written
                os.fsync(file.fileno())
        _inherit(target, draft)
        if draft.is_dir() and target.is_dir():
            _move(target, folder / "old", path)
        _move(draft, target, path)
        _sync_names(target.parent)


def _sync_names(folder: Path) -> None:
    """So that a rename outlasts a power cut. Not every system can do this."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def withdrawn(path: Path) -> Iterator[None]:
    """Remove an outdated file now. If the block writes it again, it keeps its permissions."""
    if not (target := Path(os.path.realpath(path))).is_file():
        yield
        return
    with _room_beside(target) as folder:
        _move(target, outdated := folder / "outdated", path)
        yield
        if target.exists():
            _inherit(outdated, target)
