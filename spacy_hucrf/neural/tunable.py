"""Pickles from version 0.1 name this module."""

from ..pipeline.tunable import _forward, _init, build_tunable_vectors

__all__ = ["_forward", "_init", "build_tunable_vectors"]
