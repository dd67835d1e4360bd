"""The container behind every file we save.

A file is MAGIC, the header's length (uint64), a JSON header, the arrays (little-endian, each at a
multiple of 64 bytes) and a CRC-32 of all that. The header names the file's kind and its version.
"""

import json
import math
import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .errors import HucrfError
from .outputs import atomic

MAGIC = b"\x89HUCRF\r\n"
ALIGNMENT = 64
_NUMBERS = re.compile(r"[<|][biuf][1248]\Z")  # the types that an array may have

# kind: (the version we write, the command that makes such a file)
FORMATS = {
    "model": (4, "spacy train"),
    "theta": (1, "hucrf pretrain"),
    "checkpoint": (1, "hucrf pretrain"),
    "vocabulary": (1, "hucrf tokenize"),
    "shard": (1, "hucrf tokenize"),
    "words": (1, "hucrf cluster"),
    "senses": (1, "hucrf cluster"),
    "labels": (1, "hucrf cluster"),
    "embedding": (1, "hucrf embed"),
}

Meta = dict[str, Any]
Arrays = dict[str, np.ndarray]


def _pieces(kind: str, meta: Meta, arrays: Mapping[str, np.ndarray]) -> Iterator[Any]:
    layout = [[name, array.dtype.str, array.shape] for name, array in arrays.items()]
    header = {"kind": kind, "version": FORMATS[kind][0], "meta": meta, "arrays": layout}
    text = json.dumps(header).encode()
    bodies: Iterable[Any] = (
        np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays.values()
    )
    checksum = 0
    for body in (MAGIC + struct.pack("<Q", len(text)) + text, *bodies):
        for piece in (memoryview(body), bytes(-len(body) % ALIGNMENT)):
            checksum = zlib.crc32(piece, checksum)
            yield piece
    yield struct.pack("<I", checksum)


def dumps(kind: str, meta: Meta, arrays: Mapping[str, np.ndarray]) -> bytes:
    return b"".join(_pieces(kind, meta, arrays))


def write(path: Path, kind: str, meta: Meta, arrays: Mapping[str, np.ndarray]) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        file.writelines(_pieces(kind, meta, arrays))


def _cure(kind: str) -> str:
    return f"Restore it from a copy, or make it again with `{FORMATS[kind][1]}`."


def damaged(source: object, kind: str, fault: str) -> HucrfError:
    return HucrfError(f"{source} is damaged: {fault.removesuffix('.')}. {_cure(kind)}")


def loads(data: bytes | np.ndarray, kind: str, source: object) -> tuple[Meta, Arrays]:
    """Open a sound container. The arrays are views of `data`; errors name `source`.

    What it holds is not checked: open a user's file through its `Schema`.
    """
    raw = np.frombuffer(data, np.uint8)
    newest, command = FORMATS[kind]
    if raw[:8].tobytes() != MAGIC:
        raise HucrfError(f"{source} is not a spacy_hucrf {kind} file, or is damaged. {_cure(kind)}")
    if len(raw) < 20 or raw[-4:].tobytes() != struct.pack("<I", zlib.crc32(raw[:-4].data)):
        raise HucrfError(f"{source} is truncated or damaged: its checksum is wrong. {_cure(kind)}")
    end = 16 + struct.unpack("<Q", raw[8:16].tobytes())[0]
    try:
        header = json.loads(raw[16:end].tobytes())
        found, version = header["kind"], header["version"]
        if type(version) is not int or version < 1:
            raise ValueError
        if found == kind and version <= newest:
            return {**header["meta"]}, _views(raw[:-4], end, header["arrays"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise damaged(source, kind, "its header does not describe its contents") from None
    if found != kind:
        raise HucrfError(
            f"{source} is a {found!s:.40} file, where a {kind} file from `{command}` is needed."
        )
    raise HucrfError(
        f"{source} has format version {version}, and this release reads up to {newest}. Upgrade "
        "spacy-hucrf."
    )


def _views(raw: np.ndarray, end: int, layout: list[Any]) -> Arrays:
    """The arrays that follow a header's `end`, which must fill `raw`."""
    arrays = {}
    for name, dtype, shape in layout:
        sizes = all(type(size) is int and size >= 0 for size in shape)
        if not (sizes and isinstance(name, str) and name not in arrays and _NUMBERS.match(dtype)):
            raise ValueError
        start = end + -end % ALIGNMENT
        end = start + math.prod(shape) * np.dtype(dtype).itemsize
        arrays[name] = raw[start:end].view(dtype).reshape(shape)
    if end + -end % ALIGNMENT != len(raw):
        raise ValueError
    return arrays


def read(path: Path, kind: str, *, mmap: bool = False) -> tuple[Meta, Arrays]:
    """Open a container file, as `loads` does. With `mmap` its arrays stay on disk, read-only."""
    if not path.is_file():
        raise HucrfError(
            f"The {kind} file {path} is missing. Check the path, or make it with "
            f"`{FORMATS[kind][1]}`."
        )
    # Windows would let nobody replace or remove a file while any array of it lives.
    mapped = mmap and os.name != "nt" and path.stat().st_size > 0
    data = np.memmap(path, np.uint8, "r") if mapped else np.fromfile(path, np.uint8)
    return loads(data, kind, path)


def pack_strings(strings: Iterable[str]) -> np.ndarray:
    """Strings as one array of bytes, for a container."""
    return np.frombuffer(json.dumps(list(strings)).encode(), np.uint8)


def unpack_strings(packed: np.ndarray) -> list[str]:
    return json.loads(packed.tobytes())


def section(arrays: Arrays, name: str) -> Arrays:
    """The arrays under `name/`."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}
