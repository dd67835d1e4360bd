"""A hidden-unit CRF tagger for spaCy. Add it with `nlp.add_pipe("hucrf_tagger")`."""

import sys
from typing import TYPE_CHECKING, Any

from .base.errors import HucrfError, HucrfWarning

if TYPE_CHECKING:
    from pathlib import Path

    from spacy.language import Language

    from .estimator.estimator import Estimator

__all__ = ["Estimator", "HucrfError", "HucrfWarning", "register_confidence", "save"]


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


def save(nlp: "Language", path: "str | Path") -> None:
    """As `nlp.to_disk`, but without spaCy's list of all the words that the pipeline has met."""
    from .pipeline.saving import without_words

    without_words(nlp).to_disk(path)


class _Removed:
    """Python asks this for any module that it cannot find."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == f"{__name__}.neural":
            raise ModuleNotFoundError(
                f"{name} is gone. Import occurrence_vectors from "
                f"{__name__}.study.language_models.folder.",
                name=name,
            )


sys.meta_path.append(_Removed)  # type: ignore[arg-type]
