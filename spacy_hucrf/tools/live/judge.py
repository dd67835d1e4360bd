"""What cross-validation says of the answers: the learning curve, and the suspect marks."""

from typing import Any

from spacy.tokens import Doc

from ...corpus.labelled import Labelled
from ...corpus.labelled.places import Place
from ...corpus.labelled.report import Report, has_labels
from ...learning.recipe import Recipe
from ...model.targets import ENTS
from ..judge.curve import LearningCurve, verdict
from ..judge.folds import Folds, can_fold
from ..labelling.audit import AGREED, audit

LEAST = 10  # passages, for either
_FOLDS = 3
_SUSPECT = 0.5


def _is_enough(docs: list[Doc]) -> bool:
    return len(docs) >= LEAST and has_labels(docs, ENTS) and can_fold(docs)


def curve(recipe: Recipe, drawn: list[Doc], chosen: list[Doc]) -> dict[str, Any] | None:
    """Only the passages that were drawn at random are scored, since chosen ones are harder."""
    if not _is_enough(drawn):
        return None
    found = LearningCurve(folds := Folds(recipe, drawn, _FOLDS, 0, chosen))
    for fold in folds:
        found.add(fold)
    result, measure = found.result(), folds.scored.measure.capitalize()
    return result | {"verdict": verdict(result), "drawn": len(drawn), "measure": measure}


def suspects(recipe: Recipe, docs: dict[str, Doc]) -> dict[str, str]:
    """The keys of suspect answers, the most suspect first, each with the reason."""
    if not _is_enough(own := list(docs.values())):
        return {}
    labelled = Labelled(own, Report(""), [Place(key, "line", [1]) for key in docs])
    found: dict[str, str] = {}
    for record in audit(recipe, labelled, _FOLDS, repeats=1):
        if record["score"] >= _SUSPECT and record["reason"] != AGREED:
            found.setdefault(record["file"], record["reason"])
    return found
