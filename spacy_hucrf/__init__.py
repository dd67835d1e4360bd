"""A hidden-unit CRF tagger for spaCy. Add it with `nlp.add_pipe("hucrf_tagger")`."""

from .errors import HucrfError, HucrfWarning

__all__ = ["HucrfError", "HucrfWarning", "register_confidence"]


def register_confidence(name: str = "hucrf_tagger") -> None:
    """Add `._.NAME_confidence`, to read saved Docs in a process that has not loaded the tagger."""
    from .pipeline.confidence import register

    register(name)
