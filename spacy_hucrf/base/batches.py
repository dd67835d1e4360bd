"""Batches by size, for items that differ in it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(
    items: Iterable[T], size: Callable[[T], int], full: int, most: int = sys.maxsize
) -> Iterator[list[T]]:
    """A batch ends once its items' sizes reach `full`, or their number reaches `most`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= full or len(batch) >= most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
