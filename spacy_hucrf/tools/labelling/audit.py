"""Ranks labelled sentences by how likely one of their labels is a slip."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ...corpus.labelled import Labelled
from ...corpus.labelled.places import Place
from ...corpus.sentences import sentences
from ...learning.recipe import Recipe
from ...learning.scores.matching import as_records, listed, starting_in
from ...model.intents import intent_of
from ...model.predictor import Prediction
from ...model.targets import ANNOTATED_LABELS, Mark
from ...pipeline.gold import read_layers, states_of
from ...pipeline.tagger import HucrfTagger
from .. import models
from ..judge.folds import Fold, Folds, pieces_for
from .conflicts import Conflict, find_conflicts

CONFLICT_WEIGHT = 2.0  # of a string's own odds against a label, beside the model's
_CONFLICT_FLOOR = 0.1  # of a score, where the string's other label is at least twice as common
AGREED = "The model agrees."
_NOTHING = 1e-9


class Opinion(NamedTuple):
    """What a model that has not seen a Doc makes of it."""

    given: np.ndarray  # the probability of each token's given state; 1 if it has none
    likelier: list[Mark]
    given_intent: float  # the same, for the Doc's intent
    likelier_intent: str | None


def tagged_copies(fold: Fold, docs: Sequence[Doc]) -> Iterator[tuple[Doc, Prediction]]:
    for example in models.before_tagging(fold.nlp, fold.tagger, docs):
        annotation = fold.tagger.predict([example.predicted])
        fold.tagger.set_annotations([example.predicted], annotation)
        yield example.predicted, annotation.prediction


def _given_probabilities(doc: Doc, prediction: Prediction, tagger: HucrfTagger) -> np.ndarray:
    """For each token, the least of its layers'. One counts where those above it are as given."""
    scheme, batch, given = tagger.states.scheme, prediction.batch, np.ones(len(doc))
    marked = doc.user_data.get(ANNOTATED_LABELS, scheme.labels)
    others = np.isin(scheme.label_of, [i for i, x in enumerate(scheme.labels) if x not in marked])
    words, counts = batch.origins, np.ones(batch.n_tokens, bool)
    layers = prediction.layers if len(words) else []
    for layer, gold in zip(layers, read_layers(doc, tagger.target, len(layers)), strict=False):
        states = states_of(gold := gold.at(words), batch.bounds, scheme, tagger.states.label_ids)
        marginals = layer.marginals(prediction.predictor.temperatures.labels)
        marginals[:, 0] += marginals[:, others].sum(axis=1)
        own = np.where(gold.known & counts, marginals[np.arange(len(words)), states], 1)
        given[words] = np.minimum(given[words], own)
        counts &= layer.path == states
    return given


class Audit:
    def __init__(self, folds: Folds) -> None:
        self._docs, self._extra, self._target = folds.docs, folds.extra, folds.target
        self._opinions: dict[int, Opinion] = {}

    def add(self, fold: Fold) -> None:
        """If a Doc is held out several times, a label is as likely as any model finds it."""
        docs = [self._docs[i] for i in fold.held_out]
        found = tagged_copies(fold, docs)
        for i, doc, (tagged, prediction) in zip(fold.held_out, docs, found, strict=True):
            given = _given_probabilities(doc, prediction, fold.tagger)
            of_intent = tagged.cats.get(intent_of(doc) or "", 1.0)
            if old := self._opinions.get(i):
                given, of_intent = np.maximum(given, old.given), max(of_intent, old.given_intent)
            marked = doc.user_data.get(ANNOTATED_LABELS, fold.tagger.labels)
            likelier = [x for x in self._target.marks(tagged) if x.label in marked]
            self._opinions[i] = Opinion(given, likelier, of_intent, intent_of(tagged))

    def records(self, place_of: Callable[[int, Span], Place | None]) -> list[dict[str, Any]]:
        """Every sentence, most suspect first.

        place_of: given a Doc's index and one of its sentences, the place of that sentence
        """
        ranked: list[tuple[float, int, dict[str, Any]]] = []
        found = find_conflicts([*self._docs, *self._extra], self._target)
        for i, conflicts in enumerate(found[: len(self._docs)]):
            doc, (probabilities, likelier, of_intent, guess) = self._docs[i], self._opinions[i]
            against = _log_odds(np.minimum(probabilities, of_intent), conflicts)
            intents = {"given": intent_of(doc), "likelier": guess}
            sides = {"given": self._target.marks(doc), "likelier": likelier}
            for span in sentences(doc):
                worst, place = float(against[span.start : span.end].max()), place_of(i, span)
                record = {
                    "text": span.text,
                    **(place.at(0) if place else {"file": None, "line": None}),
                    "score": round(1 / (1 + math.exp(-worst)), 6),
                    **{key: _within(span, own, place) for key, own in sides.items()},
                    **({"intent": intents} if all(intents.values()) else {}),
                    "conflicts": [
                        {"text": doc[x.start : x.end].text, "label": x.label, "counts": x.counts}
                        for x in conflicts
                        if span.start <= x.start < span.end
                    ],
                }
                ranked.append((-worst, len(ranked), record | {"reason": _reason(record)}))
        return [record for *_, record in sorted(ranked)]


def repeated_folds(
    recipe: Recipe, docs: Sequence[Doc], n_folds: int, repeats: int, extra: Sequence[Doc]
) -> list[Folds]:
    recipe, first = recipe.quick(), recipe.config["system"]["seed"]
    seeds = [(first + repeat) % 2**32 for repeat in range(repeats)]
    return [Folds(recipe.seeded(seed), docs, n_folds, seed, extra) for seed in seeds]


def audit(
    recipe: Recipe, data: Labelled, n_folds: int, repeats: int, extra: Sequence[Doc] = ()
) -> list[dict[str, Any]]:
    """extra: more Docs to learn from"""
    cut = pieces_for(data.docs, n_folds)
    rounds = repeated_folds(recipe, [piece.doc for piece in cut], n_folds, repeats, extra)
    found = Audit(rounds[0])
    for fold in chain.from_iterable(rounds):
        found.add(fold)

    def place_of(i: int, span: Span) -> Place:
        return data.places[cut[i].source].part(cut[i].start + span.start, len(span))

    return found.records(place_of)


def where(record: dict[str, Any]) -> str:
    if not record["file"]:
        return f"{record['text']:.40}"
    return f"{record['file']}, {record.get('unit', 'line')} {record['line']}"


def _log_odds(probabilities: np.ndarray, conflicts: list[Conflict]) -> np.ndarray:
    """Against each token's label."""
    p = np.clip(probabilities, _NOTHING, 1 - _NOTHING)
    against = np.log((1 - p) / p)
    for conflict in conflicts:
        own = against[conflict.start : conflict.end]
        own += CONFLICT_WEIGHT * math.log(conflict.odds)
        if conflict.odds >= 2:
            np.maximum(own, math.log(_CONFLICT_FLOOR / (1 - _CONFLICT_FLOOR)), out=own)
    return against


def _within(span: Span, found: list[Mark], place: Place | None) -> list[dict[str, Any]]:
    """The marks that start in a sentence, each with its line."""
    records = as_records(span, starting_in(span, found))
    if not (records and place):
        return records
    tokens = {token.idx - span.start_char: at for at, token in enumerate(span)}
    return [x | {"line": place.at(tokens.get(x["start"], 0))["line"]} for x in records]


def _reason(record: dict[str, Any]) -> str:
    given, likelier, said = record["given"], record["likelier"], []
    if given != likelier:
        ours = listed(x for x in given if x not in likelier)
        said.append(f"Given {ours}; likelier {listed(x for x in likelier if x not in given)}.")
    if len({*(intent := record.get("intent", {})).values()}) > 1:
        said.append(f"Given the intent {intent['given']}; likelier {intent['likelier']}.")
    for conflict in record["conflicts"]:
        counts = ", ".join(f"{label} {n:,}" for label, n in conflict["counts"].most_common())
        said.append(f"{conflict['text']!r} is labelled in several ways: {counts}.")
    return " ".join(dict.fromkeys(said)) or AGREED
