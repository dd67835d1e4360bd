"""Pickles from version 0.1 name this module."""

from ..pipeline.encoder import Encoder

__all__ = ["Encoder"]
