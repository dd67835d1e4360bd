"""Whether more labels would help: the score after a quarter, a half and all of a fold's labels."""

import math
import random
from collections.abc import Sequence
from typing import Any

from spacy.training import Example

from ...corpus.copies import group_copies
from ...learning.scores.intervals import SIGNIFICANT, Difference, paired
from ...learning.scores.tally import Tally
from .. import models
from .folds import Fold, Folds

_SHARES = (0.25, 0.5, 1.0)
_ENOUGH_TOKENS = 10_000  # held out, past which further folds are not used
_LITTLE = 0.01


class LearningCurve:
    def __init__(self, folds: Folds, shares: Sequence[float] = _SHARES) -> None:
        self._folds, self._shares = folds, shares
        self._examples: list[list[Example]] = [[] for _ in shares]
        self._words: list[list[int]] = [[] for _ in shares]

    def add(self, fold: Fold) -> None:
        if sum(len(example.reference) for example in self._examples[0]) >= _ENOUGH_TOKENS:
            return
        groups = group_copies(fold.train, at_least=len(self._shares))
        random.Random(0).shuffle(groups)
        for share, examples, words in zip(self._shares, self._examples, self._words, strict=True):
            taken = groups[: max(1, round(share * len(groups)))]
            train = [fold.train[i] for group in taken for i in group]
            nlp = fold.nlp if share == 1 else self._folds.fit(train)
            examples += models.tagged(nlp, fold.unseen)
            words.append(sum(map(len, train)))

    def result(self) -> dict[str, Any]:
        tallies = [Tally(own, self._folds.scored, len(self._folds)) for own in self._examples]
        points = [
            {"words": round(sum(words) / len(words)), "score": tally.score()._asdict()}
            for words, tally in zip(self._words, tallies, strict=True)
        ]
        gain = paired(tallies[-2].counts(), tallies[-1].counts())
        return {"points": points, "gain": gain._asdict()}


def for_all_labels(score: dict[str, Any], curve: dict[str, Any], n_folds: int) -> dict[str, Any]:
    """Raise the top of the folds' interval by the most that the curve expects of all the labels."""
    doublings = math.log2(n_folds / (n_folds - 1))
    return score | {"high": min(score["high"] + doublings * max(curve["gain"]["high"], 0), 1.0)}


def verdict(curve: dict[str, Any]) -> str:
    gain, (half, whole) = Difference(**curve["gain"]), (x["words"] for x in curve["points"][-2:])
    if gain.high < _LITTLE and (curve["points"][-1]["score"]["value"] or 0) > 0:
        said = "More labels of the same kind would help little"
    elif gain.p < SIGNIFICANT and gain.value > 0:
        said = "More labels would help"
    else:
        said = "More labels may help, but these are too few to tell"
    return f"{said}: going from {half:,} to {whole:,} labelled words changed the score by {gain}."
