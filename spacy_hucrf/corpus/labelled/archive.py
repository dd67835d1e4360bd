"""gzip and zip, unpacked into a temporary folder and then read like any other."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ...base.errors import HucrfError
from ..not_text import GZIP, binary_kind
from .source import visible_files

MAX_BYTES = 256 * 2**20
MAX_FILES = 20_000

# RuntimeError is a password, or a method of compression that Python lacks.
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The archive's only file, or the folder of its files. Errors inside name the archive."""
    with TemporaryDirectory() as name:
        folder, gzipped = Path(name), binary_kind(path) == GZIP
        try:
            (_gunzip if gzipped else _unzip)(path, folder)
        except HucrfError:
            raise
        except (*_DAMAGE, lzma.LZMAError) as error:
            raise HucrfError(
                f"{path} cannot be unpacked ({error}). Export or download it again, with "
                "no password."
            ) from None
        files = visible_files(folder)
        if not files:
            raise HucrfError(f"{path} holds no files. Export the data again.")
        inside = files[0] if len(files) == 1 else folder
        while inside.is_dir() and len(tops := {f.relative_to(inside).parts[0] for f in files}) == 1:
            inside /= tops.pop()
        try:
            yield inside
        except HucrfError as error:
            hidden = inside if gzipped else folder
            raise HucrfError(str(error).replace(str(hidden), str(path))) from None


def _too_large(path: Path) -> HucrfError:
    return HucrfError(
        f"{path} unpacks past the limit of {MAX_BYTES // 2**20} MiB or {MAX_FILES:,} files. If you "
        "trust it, unpack it yourself and name what it holds."
    )


def _gunzip(path: Path, folder: Path) -> None:
    name = path.stem if path.suffix.lower() == ".gz" else path.name
    with gzip.open(path) as packed, (folder / (name.lstrip(".") or "data")).open("wb") as plain:
        while block := packed.read(2**20):  # gzip's own record of the size cannot be trusted
            if plain.tell() + len(block) > MAX_BYTES:
                raise _too_large(path)
            plain.write(block)


def _unzip(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as packed:
        members = packed.infolist()
        # zipfile never gives more of a member than the size that it declares.
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
            raise _too_large(path)
        packed.extractall(folder)
