"""Checks of what a container holds. Each kind of file declares a `Schema` beside its data.

A checksum shows only that a file is as it was written. The kernels do not check their indices, so
a file's sizes, types and ranges are checked before anything is built from it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import storage
from .errors import HucrfError

Test = Callable[[Any], bool]
LARGEST = float(np.finfo(np.float32).max)
MAX_WEIGHT = 1e8  # far past any that training needs, and too small for a score to overflow
ANY, SOME, WIDTH = range(2**31), range(1, 2**31), range(1, 2**20)  # sizes
WEIGHTS, SCALES, COUNTS = (-MAX_WEIGHT, MAX_WEIGHT), (0, MAX_WEIGHT), (0, 2**53)  # values


def text(value: object) -> bool:
    return isinstance(value, str)


def texts(value: object) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {str}


def names(value: Any) -> bool:
    return texts(value) and len(set(value)) == len(value)


def mapping(test: Test = lambda _: True) -> Test:
    return lambda value: isinstance(value, dict) and all(map(test, value.values()))


def require(holds: object, fault: str) -> None:
    if not holds:
        raise HucrfError(fault)


class Contents:
    """A file's meta and arrays. Each method declares one part, and raises if the file differs."""

    def __init__(self, meta: storage.Meta, arrays: storage.Arrays) -> None:
        self.meta, self.arrays = meta, arrays
        self.undeclared = set(arrays)

    def value(self, path: str, test: Test, default: Any = None) -> Any:
        """The entry of the meta at a path such as "a.b". One with a default is optional."""
        found: Any = self.meta
        for key in path.split("."):
            require(isinstance(found, dict), f"its `{path}` is not in a table")
            if key not in found:
                require(default is not None, f"it lacks `{path}`")
                return default
            found = found[key]
        if not test(found):
            raise HucrfError(f"its `{path}` cannot be {found!r:.60}")
        return found

    def has(self, section: str) -> bool:
        return any(name.partition("/")[0] == section for name in self.arrays)

    def array(
        self,
        name: str,
        types: str,
        *shape: int | range,
        within: tuple[float, float] = (-LARGEST, LARGEST),
    ) -> np.ndarray:
        """An array of one of the `types`, as in "i2 i4", whose sizes are or lie in `shape`."""
        require(name in self.arrays, f"it lacks the array `{name}`")
        array = self.arrays[name]
        self.undeclared.discard(name)
        require(
            array.dtype.str[1:] in types.split(),
            f"`{name}` is of type {array.dtype}, not {np.dtype(types.split()[0])}",
        )
        sizes = [size if isinstance(size, range) else [size] for size in shape]
        wanted = ", ".join("n" if isinstance(size, range) else str(size) for size in shape)
        require(
            array.ndim == len(shape) and all(n in sizes[i] for i, n in enumerate(array.shape)),
            f"`{name}` has the shape {array.shape}, which does not fit ({wanted})",
        )
        if array.size and (array.dtype.kind == "f" or within != (-LARGEST, LARGEST)):
            for extreme in (array.min().item(), array.max().item()):  # NaN, if there is one
                require(within[0] <= extreme <= within[1], f"`{name}` holds the value {extreme}")
        return array

    def keys(self, name: str, size: int | range) -> int:
        """An array of distinct hashes. Returns their number."""
        keys = np.sort(self.array(name, "u8", size))
        require((keys[1:] != keys[:-1]).all(), f"`{name}` holds a key twice")
        return len(keys)

    def strings(self, name: str) -> int:
        """Packed strings, one at least. Returns their number."""
        packed = self.array(name, "u1", range(2**40))
        try:
            strings = storage.unpack_strings(packed)
        except (ValueError, RecursionError):
            strings = []
        require(strings and texts(strings), f"`{name}` is not a list of words")
        return len(strings)


class Schema(NamedTuple):
    """A kind of file, and the function that declares its parts."""

    kind: str
    declare: Callable[..., object]

    def read(
        self, path: Path, *, mmap: bool = False, **known: int
    ) -> tuple[storage.Meta, storage.Arrays]:
        """known: what the folder's index says about this file"""
        meta, arrays = storage.read(path, self.kind, mmap=mmap)
        return self.check(meta, arrays, path, **known)

    def check(
        self, meta: storage.Meta, arrays: storage.Arrays, source: object, **known: int
    ) -> tuple[storage.Meta, storage.Arrays]:
        file = Contents(meta, arrays)
        try:
            self.declare(file, **known)
            require(not file.undeclared, f"it has unknown arrays, {sorted(file.undeclared)}")
        except HucrfError as fault:
            raise storage.damaged(source, self.kind, str(fault)) from None
        return meta, arrays
