"""The error for faults that the user can put right, and the warning."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from .console import harmless


class HucrfError(ValueError):
    """Bad input or settings. The message names the place, the cause and the cure."""

    def __str__(self) -> str:
        return harmless(super().__str__())


class HucrfWarning(UserWarning):
    """Work goes on, but probably not as the user meant. The message names the cure."""


def warn(message: str) -> None:
    warnings.warn(harmless(message), HucrfWarning, stacklevel=2)


@contextmanager
def advising(cure: str) -> Iterator[None]:
    """Add a line to any `HucrfError` of the block, with a cure that only the caller knows."""
    try:
        yield
    except HucrfError as error:
        raise HucrfError(f"{error}\n{cure}") from None
