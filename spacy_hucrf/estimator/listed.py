"""A model whose features are listed for each token, as CRFsuite's are."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..base import storage
from ..base.errors import HucrfError
from ..kernels._features import Batch
from ..kernels._table import Table
from ..learning.recipe import epochs_for
from ..model.features.featurizer import Featurizer, Tokens
from ..model.features.templates import parse_templates
from ..model.files import dump_model, load_model
from ..model.hucrf import Hucrf
from ..model.settings import TrainerSettings
from ..pipeline.learning import update
from ._dicts import read_dicts
from .tags import Tags

EPOCHS, MIN_TOKENS = 10, 1_000_000
# Hand-made features are fewer and less redundant than the templates', so dropout does not pay.
TRAINER = {"dropout": 0.0, "rate_theta": 0.1, "rate_V": 0.1, "average_power": 2}
_NO_TEMPLATES = ["line_start[0]"]  # a model needs one, and this one is never on


class ListedModel:
    def __init__(
        self,
        X: Sequence[Sequence[Any]],
        tags: Tags,
        hidden: int,
        trainer: Mapping[str, Any],
        epochs: float | None,
        seed: int,
    ) -> None:
        defaults = {} if trainer.get("algorithm") == "perceptron" else TRAINER
        featurizer = Featurizer(parse_templates(_NO_TEMPLATES), {})
        settings = TrainerSettings.from_config(defaults | dict(trainer))
        self.crf = crf = Hucrf(featurizer, tags.scheme, hidden, settings, seed)
        keys, weights, starts = _read(X)
        self._fit_scales(keys, weights)
        batch = self._batch(X, keys, weights, starts)
        table = Table(None, len(keys) + 1)
        table.find(keys, add=True)
        crf.parameters.reserve(table.size // 2 + 1)  # which makes room for twice that
        states = tags.states.astype(np.int32)[None]
        for _ in range(math.ceil(epochs or epochs_for(batch.n_tokens, EPOCHS, MIN_TOKENS))):
            update(crf, batch, batch.bounds, [(states, tags.scheme.masks)], crf.random(1))
        self.crf = load_model(*dump_model(crf))  # only the averages

    def _fit_scales(self, keys: np.ndarray, weights: np.ndarray) -> None:
        """Numbers are brought within ±1, since the size of a step does not allow for theirs."""
        large = np.abs(weights) > 1
        self._scaled, rows = np.unique(keys[large], return_inverse=True)
        self._scales = np.ones(len(self._scaled) + 1, np.float32)
        np.maximum.at(self._scales, rows, np.abs(weights[large]))

    def batch(self, X: Sequence[Sequence[Any]], first: int) -> Batch:
        """first: the index of X's first sentence among the user's"""
        return self._batch(X, *_read(X, first))

    def _batch(
        self, X: Sequence[Sequence[Any]], keys: np.ndarray, weights: np.ndarray, starts: np.ndarray
    ) -> Batch:
        if len(self._scaled):
            weights = weights / self._scales[Table(self._scaled).find(keys)]
        tokens = np.ones((len(starts) - 1, 2), np.uint64) * np.array([1, 0], np.uint64)
        lengths = [len(sentence) for sentence in X]
        batch = self.crf.featurizer.batch(Tokens(tokens, lengths, lambda _: ["x"]), self.crf.width)
        batch.list_features(keys, weights, starts)
        return batch

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"crf": storage.dumps("model", *dump_model(self.crf))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        crf = load_model(*storage.loads(state["crf"], "model", "The estimator"))
        vars(self).update(state, crf=crf)


def _read(X: Sequence[Sequence[Any]], first: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    try:
        return read_dicts(list(chain.from_iterable(X)))
    except TypeError as error:
        fault, token = error.args
        starts = np.cumsum([0, *map(len, X)])
        sentence = np.searchsorted(starts, token, "right") - 1
        raise HucrfError(
            f"In X[{first + sentence}][{token - starts[sentence]}], {fault}. Give each token a "
            "dict of strings, booleans and numbers."
        ) from None
