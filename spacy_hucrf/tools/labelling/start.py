"""What `suggest` goes by before there is a model: rules, or nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from spacy import util
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ...learning.recipe import Recipe
from ...learning.training import tagger_of
from ...model.targets import ENTS
from ...pipeline.gold import IOB_BEGIN, IOB_INSIDE
from ...pipeline.saving import save_pipeline

NOTHING = "none"
_WORD, _MARKED = 0.3, 0.8  # the worth of a content word, and of one that may be a name or a code
_COLUMNS: Any = ["ENT_IOB", "IS_ALPHA", "IS_LOWER", "IS_STOP", "IS_PUNCT", "IS_SPACE"]


def is_start(name: str) -> bool:
    """Whether a name stands for rules or for nothing, and not for a pipeline."""
    path = Path(name)
    if not path.exists():
        return name == NOTHING
    return path.is_file() or not any(any(path.rglob(x)) for x in ("meta.json", "config.cfg"))


def untrained(recipe: Recipe, **given: Any) -> Language:
    """A pipeline that finds what its rules match, and nothing else. given: for `initialize`"""
    config = recipe.trained_with({"entity_bias": -50.0}).config
    nlp = util.load_model_from_config(config, auto_fill=True)
    examples = [Example(nlp.make_doc("a"), nlp.make_doc("a"))]
    tagger_of(nlp).initialize(lambda: examples, nlp=nlp, **given or {"labels": [NOTHING]})
    return nlp


@contextmanager
def saved_untrained(name: str, lang: str) -> Iterator[str]:
    """The folder of such a pipeline, for the rules in the file `name`, or for NOTHING."""
    given = {"rules": name} if Path(name).exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        save_pipeline(untrained(Recipe.from_preset("", ENTS, lang), **given), Path(folder))
        yield folder


def worth_of_words(doc: Doc) -> np.ndarray:
    """In place of a model's doubts. A match counts once, however long it is."""
    iob, is_alpha, is_lower, *idle = doc.to_array(_COLUMNS).reshape(-1, len(_COLUMNS)).T
    worths = np.where(is_alpha * is_lower, _WORD, _MARKED) * ~np.any(idle, axis=0)
    return np.where(iob == IOB_BEGIN, 1, worths * (iob != IOB_INSIDE))
