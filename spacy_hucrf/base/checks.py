"""What a value may be, for settings and for the entries of files alike.

A settings class gives each field's rule beside it, as in `rank: Annotated[int, whole(2, 1000)]`.
"""

import dataclasses
from collections.abc import Callable, Collection
from typing import Any

from .errors import HucrfError


@dataclasses.dataclass(frozen=True)
class Rule:
    holds: Callable[[Any], object]
    wanted: str  # to end the sentence "It must be ..."

    def __call__(self, value: object) -> bool:
        return bool(self.holds(value))

    def check(self, name: str, value: object) -> None:
        """name: as the user knows the setting, such as --seed"""
        if not self(value):
            raise HucrfError(f"{name} must be {self.wanted}, not {value!r}.")

    def or_else(self, other: object, wanted: str = "") -> "Rule":
        """Also allows one more value. It is named only if `wanted` spells it."""
        both = f"{self.wanted}, or {wanted}" if wanted else self.wanted
        return Rule(lambda value: value == other or self(value), both)


def whole(low: int, high: int = 2**31 - 1) -> Rule:
    wanted = f"a whole number from {low:,} to {high:,}"
    return Rule(lambda value: type(value) is int and low <= value <= high, wanted)


def number(low: float, high: float, *, over: bool = False, under: bool = False) -> Rule:
    """over, under: whether `low`, and `high`, are themselves left out"""

    def holds(value: object) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        return low <= value <= high and not (over and value == low or under and value == high)

    return Rule(holds, f"a number from {'over ' * over}{low:g} to {'under ' * under}{high:g}")


def one_of(choices: Collection[str]) -> Rule:
    wanted = f"one of {', '.join(choices)}"
    return Rule(lambda value: isinstance(value, str) and value in choices, wanted)


FLAG = Rule(lambda value: isinstance(value, bool), "true or false")
SHARE = number(0, 1, under=True)
SEED = whole(0, 2**32 - 1)


def check_fields(settings: Any, name: Callable[[str], str] | None = None) -> None:
    """Check a dataclass. name: how the user knows a field, if not as a command's flag."""
    for field in dataclasses.fields(settings):
        known_as = name(field.name) if name else f"--{field.name.replace('_', '-')}"
        for rule in getattr(field.type, "__metadata__", ()):
            rule.check(known_as, getattr(settings, field.name))
