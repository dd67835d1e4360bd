"""The architecture `spacy_hucrf.TunableVectors.v1`, which spaCy finds through an entry point."""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.attrs import LOWER
from spacy.tokens import Doc
from thinc.api import Model, chain, expand_window, with_array
from thinc.types import Floats2d

from ..base.errors import HucrfError


def build_tunable_vectors(
    width: int, window: int = 0, rows: int = 30_000
) -> Model[list[Doc], list[Floats2d]]:
    """The pipeline's vectors, with a learned offset for each of their first `rows`.

    spaCy's own architectures keep static vectors fixed, and learn only a projection of them.
    window: neighbours on each side whose vectors stand beside the token's own
    """
    model: Model = Model(
        "tunable_vectors",
        _forward,
        init=_init,
        dims={"nO": width},
        attrs={"rows": rows},
        params={"offsets": None},
    )
    return chain(model, with_array(expand_window(window), pad=window)) if window else model


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    rows = min(model.attrs["rows"], X[0].vocab.vectors.shape[0]) if X else model.attrs["rows"]
    model.set_param("offsets", model.ops.alloc2f(rows, model.get_dim("nO")))


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable]:
    vectors: Any = docs[0].vocab.vectors
    ops, width, offsets = model.ops, model.get_dim("nO"), model.get_param("offsets")
    if vectors.shape[1] != width or vectors.mode != "default":
        raise HucrfError(
            f"TunableVectors has width = {width}, and the pipeline's vectors are "
            f"{vectors.shape[1]} wide or are floret's. Name a pipeline with such a table of "
            "vectors in `paths.vectors`."
        )
    keys = np.concatenate([doc.to_array([vectors.attr, LOWER]) for doc in docs])
    distinct, places = np.unique(keys.ravel(), return_inverse=True)
    exact, lower = ops.to_numpy(vectors.find(keys=distinct.tolist()))[places].reshape(-1, 2).T
    rows = ops.asarray1i(np.where(exact >= 0, exact, lower).astype(np.int32))
    output = vectors.data[rows] * (rows >= 0)[:, None]
    # Components of about 1, like those of spaCy's normalised layers.
    output /= ops.xp.sqrt((output**2).mean(axis=1, keepdims=True)) + 1e-9
    tuned = (rows >= 0) & (rows < len(offsets))
    output[tuned] += offsets[rows[tuned]]

    def backprop(d_outputs: list[Any]) -> list[Doc]:
        d_offsets = ops.alloc2f(*offsets.shape)
        ops.scatter_add(d_offsets, rows[tuned], ops.xp.concatenate(d_outputs)[tuned])
        model.inc_grad("offsets", d_offsets)
        return []

    return ops.unflatten(output, ops.asarray1i([len(doc) for doc in docs])), backprop
