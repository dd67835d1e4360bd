"""The error for faults that the user can put right, and a check of settings that raises it."""

import warnings
from collections.abc import Collection, Mapping


class HucrfError(ValueError):
    """Bad input or settings. The message names the place, the cause and the cure."""


class HucrfWarning(UserWarning):
    """Work goes on, but probably not as the user meant. The message names the cure."""


def warn(message: str) -> None:
    warnings.warn(message, HucrfWarning, stacklevel=2)


def check_settings(
    settings: object, ranges: Mapping[str, tuple[int, int]], choices: Mapping[str, Collection[str]]
) -> None:
    """Check fields that stand for a command's flags: whole numbers, and choices among names."""
    for name, (lowest, highest) in ranges.items():
        value = getattr(settings, name)
        if not isinstance(value, int) or not lowest <= value <= highest:
            raise HucrfError(
                f"--{name.replace('_', '-')} must be a whole number from {lowest:,} to "
                f"{highest:,}, not {value!r}."
            )
    for name, allowed in choices.items():
        if (value := getattr(settings, name)) not in allowed:
            raise HucrfError(
                f"--{name.replace('_', '-')} must be one of {', '.join(allowed)}, not {value!r}."
            )
