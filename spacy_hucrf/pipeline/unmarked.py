"""Notices the labels that new data does not mark, so that a trained model does not unlearn them.

Data that is annotated for a label agrees with most of what the model finds of it. Data that is
not has O there. docs/training.md states the rule.
"""

from collections import defaultdict

import numpy as np

from ..base.errors import warn
from ..model.hucrf import Hucrf
from ..model.predictor import Prediction
from .gold import Gold

_REMEMBERED = 60  # distinct entities of each label, so that the data may change
_TRUST = 20  # the agreements that a label starts with, so that a few corrections are just learned
_DENIED_SHARE = 1 / 3
_DENIED_SHARE_IF_SPARED = 0.15  # such a label starts with one denial, and no agreement


class Unmarked:
    def __init__(self, name: str) -> None:
        self._name, self._told = name, set[str]()
        # By label, and by the entity's words: whether the data had O there.
        self._denied: dict[str, dict[bytes, bool]] = defaultdict(dict)

    def note(self, found: Prediction, gold: Gold, label_ids: np.ndarray, open_: np.ndarray) -> None:
        """gold: on the batch's tokens. open_: those whose Docs do not list the labels they mark."""
        scheme, (firsts, lasts) = found.predictor.scheme, found.extents(found.path)
        labels = scheme.label_of[found.path[firsts]]
        marked = np.append(0, np.cumsum(~gold.known | (gold.labels != 0)))
        denied = marked[lasts + 1] == marked[firsts]
        agreed = gold.labels[firsts] == label_ids[labels]
        for i in np.flatnonzero((denied | agreed) & open_[firsts]):
            seen = self._denied[scheme.labels[labels[i]]]
            words = gold.words[firsts[i] : lasts[i] + 1].tobytes()
            seen.pop(words, None)
            seen[words] = bool(denied[i])
            if len(seen) > _REMEMBERED:
                del seen[next(iter(seen))]

    def ruled_out(self, model: Hucrf, shown: list[set[str]]) -> list[set[str]]:
        """For each Doc, the labels that its O rules out. shown: those that it marks."""
        for own in shown:
            if own - model.spared:  # beside the new label, so one kind of data has both
                model.spared -= own
        lacking = self._lacking(model)
        # A Doc that marks what the others lack is of another kind, and may lack their labels.
        return [own if own & lacking else set(model.scheme.labels) - lacking for own in shown]

    def _lacking(self, model: Hucrf) -> set[str]:
        """A label that the data marks well is no longer `spared`."""
        unmarked = set()
        for label in model.scheme.labels:
            n, denials = len(self._denied[label]), sum(self._denied[label].values())
            doubted = label in model.spared and denials + 1 >= _DENIED_SHARE_IF_SPARED * (n + 1)
            if doubted or denials >= _DENIED_SHARE * (n + _TRUST):
                unmarked.add(label)
            elif n == _REMEMBERED:
                model.spared.discard(label)
        if news := sorted(unmarked - model.spared - self._told):
            self._told.update(news)
            warn(
                f"The data has O where '{self._name}' finds {', '.join(news)}, so often that it "
                "seems not to mark them all. The model keeps what it knows of them. To correct "
                "them too, list all the labels that the data marks in `annotated_labels`."
            )
        return unmarked
