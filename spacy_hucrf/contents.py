"""Checks of what a container holds. layouts.py declares each kind of file with them."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from . import storage
from .errors import HucrfError

Test = Callable[[Any], bool]
LARGEST = float(np.finfo(np.float32).max)


def whole(low: int, high: int = 2**31 - 1) -> Test:
    return lambda value: type(value) is int and low <= value <= high


def number(low: float, high: float) -> Test:
    return lambda value: type(value) in (int, float) and low <= value <= high


def one_of(choices: Collection[str]) -> Test:
    return lambda value: isinstance(value, str) and value in choices


def flag(value: object) -> bool:
    return isinstance(value, bool)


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
