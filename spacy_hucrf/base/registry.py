"""Finds the methods in `study/`, which no layer imports. pyproject.toml registers them."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from .errors import HucrfError


@cache
def registered(name: str) -> Any:
    for point in entry_points(group="spacy_hucrf_methods", name=name):
        return point.load()
    raise HucrfError(f"The method {name} is not registered. Install spacy-hucrf again.")
