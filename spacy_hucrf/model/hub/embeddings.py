"""From a transformer's files to a subword table, without torch."""

import re
from collections.abc import Iterable

import numpy as np

from ...base.errors import HucrfError
from ..features.subwords import SubwordTable
from .model import WEIGHTS, WEIGHTS_INDEX, HubModel
from .tokenizer import read_tokenizer

WIDTH = 256
_BLOCK = 20_000  # rows at a time, since a multilingual table is large
_INPUT_EMBEDDINGS = re.compile(
    r"(^|\.)((word|tok|token)s?_emb[a-z]*|embed_(tokens|in)|embeddings?|wte|w|shared)\.weight$"
    r"|^embeddings?$"
)


def subword_table(model: HubModel) -> SubwordTable:
    """The input embeddings, centred and reduced by PCA.

    Both steps are linear, so they may come before a word's pieces are averaged.
    """
    embeddings = _read_embeddings(model)
    if embeddings.ndim != 2 or not np.isfinite(embeddings).all():
        raise HucrfError(
            f"The embeddings of {model} are not a table of finite numbers. Download or save the "
            "model again."
        )
    tokenizer, splitter = read_tokenizer(model, len(embeddings))
    embeddings = embeddings[: splitter.n_pieces]
    mean = embeddings.mean(axis=0, dtype=np.float64)
    blocks = np.split(embeddings, range(_BLOCK, len(embeddings), _BLOCK))
    scatter = sum((centred := block - mean).T @ centred for block in blocks)
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :WIDTH]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
    rows = np.vstack([((block - mean) @ axes).astype(np.float32) for block in blocks])
    return SubwordTable.build(tokenizer, rows)


def _embeddings_key(keys: Iterable[str]) -> str | None:
    return min(filter(_INPUT_EMBEDDINGS.search, keys), key=len, default=None)


def _read_embeddings(model: HubModel) -> np.ndarray:
    from safetensors import SafetensorError, deserialize, safe_open

    shards = model.read_json(WEIGHTS_INDEX).get("weight_map", {})
    path = model.folder / shards.get(_embeddings_key(shards), WEIGHTS)
    try:
        with safe_open(path, "numpy") as tensors:
            key = _embeddings_key(tensors.keys())
            if key is None:
                raise HucrfError(
                    f"{model} has no input embeddings for text. Choose a language model, such as "
                    "hf:google-bert/bert-base-cased."
                )
            if tensors.get_slice(key).get_dtype() != "BF16":
                return tensors.get_tensor(key)
        # numpy has no bfloat16, which is the upper half of a float32.
        tensor = dict(deserialize(path.read_bytes()))[key]
        halves = np.frombuffer(tensor["data"], "<u2").reshape(tensor["shape"])
        return (halves.astype(np.uint32) << 16).view(np.float32)
    except (SafetensorError, OSError) as error:
        raise HucrfError(
            f"Cannot read {path}: {error}. Download or save the model again."
        ) from None
