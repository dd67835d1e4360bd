"""Spares srsly a search of every installed package and every registry, which it makes for each
value that it packs or unpacks. A DocBin makes several for each Doc that has spans or user data."""

from functools import lru_cache
from typing import Any

import catalogue
from srsly import msgpack


def _remember(registry: Any) -> None:
    """Until anything new is registered."""
    search = registry.get_all
    found = lru_cache(maxsize=1)(lambda _: search())
    registry.get_all = lambda: dict(found(len(catalogue.REGISTRY)))


def remember_packers() -> None:
    for registry in (msgpack.msgpack_encoders, msgpack.msgpack_decoders):
        if "get_all" not in vars(registry):
            _remember(registry)
