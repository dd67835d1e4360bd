"""A name from version 0.1."""

from ..study.language_models.folder import occurrence_vectors

__all__ = ["occurrence_vectors"]
