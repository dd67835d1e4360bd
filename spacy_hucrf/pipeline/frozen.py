"""The architecture `spacy_hucrf.FrozenLayers.v1`, which spaCy finds through an entry point."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ..base.errors import HucrfError
from ..base.extras import require
from ..base.outputs import atomic
from ..corpus.sentences import Tokens, sentence_starts
from ..model.features.token_attributes import spell_from
from ..model.hub.layers import Layers, Passage, chosen_layers
from ..model.hub.model import PREFIX, WEIGHTS, HubModel, find_model

FROZEN_LAYERS = "spacy_hucrf.FrozenLayers.v1"
REQUIREMENTS = ["safetensors>=0.4.3", "tokenizers>=0.20,<2", "torch>=2.7", "transformers>=4.56"]
# The trainer's defaults over these layers. States that start alike share what is learned of them.
TRAINER = {"init_V": 0.01, "init_shared": 0.12}
_PASSAGE = 200  # words, to which sentences are joined
_LENGTH = 14  # of a word's row, once each of its values is standardised


def build_frozen_layers(
    model: str | None, layers: list[int] | None = None, cache: str | None = None
) -> Model[list[Doc], list[Floats2d]]:
    """model: hf:MODEL. A saved pipeline has a copy of its own, and does without the name.

    layers: those to read, from 1. By default, four in the middle.
    cache: a folder in which training keeps their output for later runs
    """
    return FrozenLayers(model, layers, cache)


class FrozenLayers(Model):
    """Its attrs are what is learned. The transformer's weights are saved beside them, as files."""

    __slots__ = ("_source", "_transformer", "_wanted", "cache")

    def __init__(self, source: str | None, wanted: list[int] | None, cache: str | None) -> None:
        attrs = dict.fromkeys(("centre", "scale", "numbers", "fingerprint"))
        super().__init__("frozen_layers", _forward, init=_init, attrs=attrs)
        self._source, self._wanted, self.cache = source, wanted, cache
        self._transformer: Layers | None = None

    def _found(self) -> HubModel:
        if not self._source:
            raise HucrfError(f'The encoder has no `model`. Give it one, as in "{PREFIX}NAME".')
        return find_model(self._source, "teacher")

    @property
    def transformer(self) -> Layers:
        """That of the saved pipeline, or else the one that the config names."""
        if self._transformer is None:
            model = self._found()
            numbers = self.attrs["numbers"] or chosen_layers(model, self._wanted)
            layers = Layers(model, list(numbers), model.fingerprint)
            if self.attrs["fingerprint"] not in (None, layers.fingerprint):
                raise HucrfError(
                    f"{model} has changed since the tagger was trained over it. Load the pipeline "
                    "from a folder that `to_disk` wrote, which holds the weights, or train again."
                )
            self._transformer = layers
        return self._transformer

    def restart(self) -> HubModel:
        """Forget what was learned, and return the model that the config names."""
        self.attrs.update(dict.fromkeys(self.attrs))
        self._transformer = None
        return self.transformer.model

    def keep(self) -> None:
        """Use the cache. Training does so, and a pipeline that only tags writes nothing."""
        self.transformer.keep(Path(self.cache) if self.cache else None)

    def save_weights(self, folder: Path) -> None:
        if not (folder.is_dir() and folder.resolve() == self.transformer.model.folder):
            with atomic(folder) as draft:
                self.transformer.save(draft)

    def load_weights(self, folder: Path) -> None:
        require("teacher", f"The transformer in {folder}")
        if not (folder / WEIGHTS).is_file():
            raise HucrfError(f"{folder / WEIGHTS} is missing. Copy the whole pipeline again.")
        model = HubModel(str(folder), folder.resolve(), None)
        self._transformer = Layers(model, list(self.attrs["numbers"]), self.attrs["fingerprint"])
        _ = self._transformer.windows, self._transformer.network  # while the files are there

    def codes(self, docs: list[Doc]) -> np.ndarray:
        return self.transformer.rows([passage for doc in docs for passage in passages(doc)])


def passages(doc: Doc) -> Iterator[Passage]:
    """Whole sentences, so that each has its neighbours as context."""
    words, first, last = doc.to_array(ORTH), 0, 0
    spell = partial(spell_from, [doc])
    starts = sentence_starts(Tokens.of([doc])).tolist() if len(doc) > _PASSAGE else []
    for end in [*starts, len(doc)]:
        if end - first > _PASSAGE and last > first:
            yield Passage(words[first:last], spell)
            first = last
        last = end
    if first < len(doc):
        yield Passage(words[first:], spell)


def _init(model: FrozenLayers, X: list[Doc] | None = None, Y: Any = None) -> None:
    if X and model.attrs["centre"] is None:
        model.keep()
        rows, layers = model.codes(X).astype(np.float32), model.transformer
        variances = rows.var(axis=0)
        spread = np.sqrt(variances + 0.05 * variances.mean() + 1)
        scale = (_LENGTH / rows.shape[1] ** 0.5 / spread).astype(np.float32)
        model.attrs.update(centre=rows.mean(axis=0), scale=scale)
        model.attrs.update(numbers=layers.numbers, fingerprint=layers.fingerprint)


def _forward(model: FrozenLayers, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable]:
    rows = model.codes(docs) - model.attrs["centre"]
    rows *= model.attrs["scale"]
    by_doc: list[Any] = np.split(rows, np.cumsum([len(doc) for doc in docs])[:-1])
    return list(map(model.ops.asarray, by_doc)), lambda gradient: []
