"""Exact probabilities of the predicted labels and entities, and their calibration."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDX, LENGTH, ORTH
from spacy.tokens import Doc, Span, Token

from .annotation import Annotation
from .gold import Gold, states_of

_EXTENT: Any = [IDX, LENGTH]


class Confidences(NamedTuple):
    """Of one Doc, by the tokens that were tagged. Their characters outlast any retokenising."""

    tokens: np.ndarray  # the probability of each token's label
    token_starts: np.ndarray  # in characters
    token_ends: np.ndarray
    spans: np.ndarray  # the probability of each entity, or of each word's tag
    starts: np.ndarray  # in tokens
    ends: np.ndarray
    labels: np.ndarray

    def of_span(self, start_char: int, end_char: int, label: int) -> float | None:
        """None if the tagger gave no such span."""
        first = np.searchsorted(self.token_starts, start_char)
        for i in range(*np.searchsorted(self.starts, [first, first + 1])):
            extent = self.token_starts[self.starts[i]], self.token_ends[self.ends[i] - 1]
            if extent == (start_char, end_char) and int(self.labels[i]) == label:
                return float(self.spans[i])
        return None

    def of_token(self, token: Token) -> float:
        """A merged token has the least of its parts', and a split one its source's."""
        first = np.searchsorted(self.token_starts, token.idx, "right") - 1
        stop = np.searchsorted(self.token_starts, token.idx + len(token))
        return float(self.tokens[first:stop].min())


def _extents(doc: Doc) -> tuple[np.ndarray, np.ndarray]:
    starts, lengths = doc.to_array(_EXTENT).astype(np.int64).T
    return starts.copy(), starts + lengths


def key_of(name: str) -> str:
    """A component's key in a Doc's user data, and the name of its extensions."""
    return f"{name}_confidence"


def register(name: str) -> None:
    """Add `token._.NAME_confidence` and `span._.NAME_confidence`."""
    Token.set_extension(key_of(name), getter=partial(_of_token, name), force=True)
    Span.set_extension(key_of(name), getter=partial(_of_span, name), force=True)


def store(annotation: Annotation, name: str) -> None:
    """Leave arrays in each Doc's user data, which the extensions read on demand."""
    if not Token.has_extension(key_of(name)):  # spaCy renames a pipe without telling it
        register(name)
    prediction, tokens = annotation.prediction, np.ones(sum(annotation.lengths), np.float32)
    tokens[prediction.batch.origins], whole = prediction.confidences()
    found = prediction.spans(annotation.lengths)
    columns = whole[found.at], found.first, found.stop, annotation.states.label_ids[found.labels]
    for (doc, rows), (start, stop) in zip(annotation.by_doc(), pairwise(found.cuts), strict=True):
        own = (column[start:stop].copy() for column in columns)
        doc.user_data[key_of(name)] = Confidences(
            tokens[rows].copy(), *_extents(doc), *own
        )._asdict()


def forget(docs: list[Doc], name: str) -> None:
    """Drop the confidences of an earlier tagging."""
    for doc in docs:
        if doc.user_data:
            doc.user_data.pop(key_of(name), None)


def read(doc: Doc, name: str) -> Confidences | None:
    """What a component left in a Doc. None in a part of that Doc, which may have its user data."""
    stored = doc.user_data.get(key_of(name))
    if not stored:
        return None
    if "token_starts" not in stored:  # a Doc from a file of version 0.2 or older
        words = doc.to_array(ORTH)
        if len(words) != len(stored["tokens"]) or (words != stored.get("words", words)).any():
            return None
        stored = {key: x for key, x in stored.items() if key != "words"}
        stored["token_starts"], stored["token_ends"] = _extents(doc)
        doc.user_data[key_of(name)] = stored
    ends = [doc[-1].idx + len(doc[-1])] if len(doc) else []
    return Confidences(**stored) if stored["token_ends"][-1:].tolist() == ends else None


def _of_token(name: str, token: Token) -> float | None:
    found = read(token.doc, name)
    return found.of_token(token) if found else None


def _of_span(name: str, span: Span) -> float | None:
    found = read(span.doc, name)
    return found.of_span(span.start_char, span.end_char, span.label) if found else None


def fit_temperature(annotation: Annotation, layers: list[Gold]) -> float:
    """The temperature at which confidence best predicts which entities (or tags) are right."""
    prediction = annotation.prediction
    path = np.concatenate([layer.path for layer in prediction.layers])
    first, last = prediction.extents(path)
    if len(first) == 0:
        return prediction.predictor.temperatures.labels
    scheme, batch, n = prediction.predictor.scheme, prediction.batch, len(prediction.layers)

    def throughout(flags: np.ndarray) -> np.ndarray:
        misses = np.append(0, np.cumsum(~flags))
        return misses[last + 1] == misses[first]

    layers = [gold.at(batch.origins) for gold in layers]
    judged = throughout(np.concatenate([gold.known for gold in layers[:n]]))
    states = (states_of(x, batch.bounds, scheme, annotation.states.label_ids) for x in layers)
    right = np.any([throughout(np.tile(own, n) == path) for own in states], axis=0)  # in any layer
    return best_temperature(lambda t: prediction.confidences(t)[1][first[judged]], right[judged])


def best_temperature(confidences: Callable[[float], np.ndarray], right: np.ndarray) -> float:
    """confidences: of some answers, at a temperature"""
    from scipy.optimize import minimize_scalar

    def log_loss(log_temperature: float) -> float:
        p = confidences(math.exp(log_temperature)).astype(float)
        loss = -np.log(np.maximum(np.where(right, p, 1 - p), 1e-6)).sum()
        # A weak prior, so that a small dev set without errors does not make everything certain.
        return loss + log_temperature**2

    return math.exp(minimize_scalar(log_loss, bounds=(-1, 4), options={"xatol": 0.01}).x)
