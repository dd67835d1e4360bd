"""Intents on a `Doc`: their probabilities in `cats`, and the one that stands in an extension."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..base.errors import HucrfError
from ..model.predictor import Prediction
from ..model.scheme import MAX_TAGS, is_name
from .confidence import best_temperature


def checked_intents(names: list[str], n_others: int = 0) -> list[str]:
    for name in names:
        if not is_name(name):
            raise HucrfError(f"An intent must be a string that is not empty, not {name!r:.60}.")
    if len(names) + n_others > MAX_TAGS:
        raise HucrfError(
            f"There are too many intents: the limit is {MAX_TAGS}. Check that they come from the "
            "right column, or merge some."
        )
    return list(dict.fromkeys(names))


def key_of(name: str) -> str:
    """Of a component's extension."""
    return f"{name}_intent"


def register(name: str) -> None:
    if not Doc.has_extension(key_of(name)):
        Doc.set_extension(key_of(name), default=None)


def store(docs: list[Doc], prediction: Prediction, name: str, threshold: float) -> None:
    register(name)  # spaCy renames a pipe without telling it
    key = "._.", key_of(name), None, None  # where spaCy keeps it, and quicker than through `doc._`
    for doc, (cats, best) in zip(docs, prediction.intent_probabilities(threshold), strict=True):
        doc.cats = doc.cats | cats if doc.cats else cats
        doc.user_data[key] = best  # type: ignore[index]


def fit_temperature(prediction: Prediction, gold: Sequence[str | None]) -> float:
    """The temperature at which the best intent's probability best predicts whether it is right."""
    from scipy.special import softmax

    names, known = prediction.predictor.intents, [i for i, name in enumerate(gold) if name]
    if prediction.intents is None or not known:
        return prediction.predictor.temperatures.intents
    scores = prediction.intents[known, : len(names)].astype(float)
    right = np.array([names[y] == gold[i] for y, i in zip(scores.argmax(1), known, strict=True)])
    return best_temperature(lambda t: softmax(scores / t, axis=1).max(axis=1), right)
