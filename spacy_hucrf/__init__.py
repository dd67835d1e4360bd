"""A hidden-unit CRF tagger for spaCy. Add it with `nlp.add_pipe("hucrf_tagger")`."""

from typing import TYPE_CHECKING, Any

from .errors import HucrfError, HucrfWarning

if TYPE_CHECKING:
    from .estimator.estimator import Estimator

__all__ = ["Estimator", "HucrfError", "HucrfWarning", "register_confidence"]


def __getattr__(name: str) -> Any:
    """The estimator needs scikit-learn, which tagging must not import."""
    if name != "Estimator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .estimator.estimator import Estimator

    return Estimator


def register_confidence(name: str = "hucrf_tagger") -> None:
    """Add `._.NAME_confidence`, to read saved Docs in a process that has not loaded the tagger."""
    from .pipeline.confidence import register

    register(name)
