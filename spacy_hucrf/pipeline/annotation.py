"""One batch of `Doc`s: into the predictor's arrays, and its answers back."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from spacy.tokens import Doc, Span

from ..base.errors import HucrfError
from ..kernels._features import Batch
from ..model.features.token_attributes import spell_from
from ..model.predictor import Predictor
from ..model.rules.forcing import forcing
from ..model.rules.matcher import Rules
from .states import States

if TYPE_CHECKING:
    from .encoder import Encoder


class Annotation:
    """What a predictor makes of some Docs, which stay as they are until it is written."""

    def __init__(
        self,
        docs: list[Doc],
        predictor: Predictor,
        states: States,
        encoder: "Encoder | None" = None,
        *,
        rules: Rules | None = None,
        keep_existing: bool = False,
        with_probabilities: bool = False,
    ) -> None:
        self.docs, self.states = docs, states
        arrays = [doc.to_array(states.inputs) for doc in docs]
        self.lengths = list(map(len, arrays))
        rows = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
        tokens = predictor.featurizer.tokens_of(docs, rows, self.lengths, partial(spell_from, docs))
        batch = predictor.batch(tokens)
        extra = _encoded(encoder, docs, batch, predictor.n_extra) if encoder else None
        self.existing = states.existing(docs) if keep_existing and states.any_set(rows) else None
        constrain = self.existing and partial(states.constrain, batch, *self.existing)
        taken = self.existing[0] if self.existing else None
        force = forcing(rules, states.scheme, tokens, batch, docs, taken)
        self.prediction = predictor.predict(batch, extra, (constrain, force), with_probabilities)

    @property
    def path(self) -> np.ndarray:
        return self.prediction.path

    def values(self, path: np.ndarray) -> np.ndarray:
        """The target's output attributes for every input token."""
        values = self.prediction.batch.spread(path, self.states.values, self.states.gaps)
        if self.existing:
            is_set, kept = self.existing
            values[is_set] = kept[is_set]
        return values

    def by_doc(self) -> Iterator[tuple[Doc, slice]]:
        """Each Doc with its rows among the input tokens."""
        start = 0
        for doc, length in zip(self.docs, self.lengths, strict=True):
            yield doc, slice(start, start + length)
            start += length

    def write(self, overwrite: bool = False) -> None:
        values = self.values(self.path)
        for doc, rows in self.by_doc():
            if overwrite:
                self.states.clear_links(doc)
            doc.from_array(self.states.outputs, values[rows])  # type: ignore[arg-type]

    def write_spans(self, key: str) -> None:
        found = self.prediction.spans(self.lengths)
        columns = found.first, found.stop, self.states.label_ids[found.labels]
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        for doc, (start, stop) in zip(self.docs, pairwise(found.cuts), strict=True):
            doc.spans[key] = [Span(doc, *row) for row in rows[start:stop]]


def _encoded(encoder: "Encoder", docs: list[Doc], batch: Batch, width: int) -> np.ndarray:
    if not batch.n_tokens:
        return np.zeros((0, width), np.float32)
    rows = encoder.predict(docs)[batch.origins]
    if rows.shape[1] != width:
        raise HucrfError(
            f"The model takes {width} values from its encoder, which gives {rows.shape[1]}. Use "
            "the config that it was trained with."
        )
    return rows
