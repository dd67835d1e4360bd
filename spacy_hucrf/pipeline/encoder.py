"""A thinc encoder as the HUCRF's extra dense input."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model, chain, list2array, set_dropout_rate

from ..base.batches import batched
from ..base.errors import HucrfError
from ..model.credits import add_credit
from .frozen import TRAINER, FrozenLayers

_SAMPLE_TOKENS = 4000  # that an encoder is initialised on


class Encoder:
    """Gives a row for each token of some Docs, white space included.

    joint: whether the HUCRF's gradient updates it
    """

    def __init__(self, layer: Model, joint: bool) -> None:
        # `replace_listeners` swaps a model's children, so the encoder must be one.
        self.model: Model = chain(layer, list2array())
        self.frozen = [node for node in layer.walk() if isinstance(node, FrozenLayers)]
        self.joint = joint and not isinstance(layer, FrozenLayers)

    @property
    def listens(self) -> bool:
        return any(isinstance(node, Tok2VecListener) for node in self.model.walk())

    @property
    def trainer(self) -> dict[str, float]:
        """Settings that suit it better than the defaults."""
        return TRAINER if self.frozen else {}

    def initialize(self, examples: Iterable[Doc], vocab: Vocab, meta: dict[str, Any]) -> int:
        """Start the weights, credit a transformer in `meta`, and return the output's width."""
        for node in self.frozen:
            add_credit(meta, node.restart().credit, "frozen layers")
        docs = next(batched(filter(len, examples), len, _SAMPLE_TOKENS), [Doc(vocab, ["sample"])])
        self.model.initialize(X=docs)
        return self.model.predict(docs).shape[1]

    def predict(self, docs: list[Doc]) -> np.ndarray:
        if self.listens and any(len(doc) != len(doc.tensor) for doc in docs if len(doc)):
            raise HucrfError(
                "The tagger's encoder listens to a tok2vec, which has not seen these Docs. Run the "
                "whole pipeline, and in training list the tok2vec in `annotating_components`."
            )
        output = self.model.predict([doc for doc in docs if len(doc)])
        return _finite(self.model.ops.to_numpy(output))

    def begin_update(
        self, docs: list[Doc], drop: float
    ) -> tuple[np.ndarray, Callable[[np.ndarray], object] | None]:
        """The output, and a function that takes the loss's gradient in it, if any wants that."""
        for node in self.frozen:
            node.keep()
        if not self.joint and not self.listens:
            return self.predict(docs), None
        set_dropout_rate(self.model, drop)
        output, backprop = self.model.begin_update(docs)
        ops = self.model.ops
        # A tok2vec waits for all its listeners, so even a frozen one must answer.
        rows = _finite(ops.to_numpy(output))
        return rows, lambda gradient: backprop(ops.asarray(gradient * self.joint))

    def save_weights(self, folder: Path) -> None:
        """Those of transformers, which are too large for `dump`."""
        for number, node in enumerate(self.frozen):
            node.save_weights(folder / f"layers{number or ''}")

    def load_weights(self, folder: Path) -> None:
        for number, node in enumerate(self.frozen):
            node.load_weights(folder / f"layers{number or ''}")

    def dump(self) -> np.ndarray:
        return np.frombuffer(self.model.to_bytes(), np.uint8)

    def load(self, data: np.ndarray) -> None:
        try:
            self.model.from_bytes(data.tobytes())
        except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
            raise HucrfError(
                f"The saved encoder does not fit the config's `encoder` ({error}). Use the config "
                "that the model was trained with."
            ) from None


def _finite(output: np.ndarray) -> np.ndarray:
    if not np.isfinite(output).all():
        raise HucrfError(
            "The tagger's encoder gives NaN or infinity. Check the pipeline's vectors, or train "
            "again with a lower learning rate."
        )
    return output
