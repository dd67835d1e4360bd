"""From a transformer's files to a subword table, without torch."""

import re
from typing import Any

import numpy as np

from ..errors import HucrfError
from ..features.subwords import SubwordTable, import_tokenizers
from .model import WEIGHTS, WEIGHTS_INDEX, HubModel

WIDTH = 256
_BYTE_SPACE = "\u0120"  # a space, as a piece of byte-level BPE
_BLOCK = 20_000  # rows at a time, since a multilingual table is large
_INPUT_EMBEDDINGS = re.compile(
    r"(^|\.)(word_embeddings?|tok_embeddings|embed_tokens|embed_in|wte|shared)\.weight$"
    r"|^embeddings?(\.weight)?$"
)


def subword_table(model: HubModel) -> SubwordTable:
    """The input embeddings, centred and reduced by PCA.

    Both steps are linear, so they may come before a word's pieces are averaged.
    """
    tokenizer = read_tokenizer(model)
    n_pieces = max(tokenizer.get_vocab().values(), default=0) + 1
    embeddings = _read_embeddings(model)[:n_pieces]
    if embeddings.ndim != 2 or len(embeddings) < n_pieces or not np.isfinite(embeddings).all():
        raise HucrfError(
            f"{model} lacks a finite embedding for some of its tokenizer's {n_pieces:,} pieces. "
            "Save the model and its own tokenizer to one folder."
        )
    mean = embeddings.mean(axis=0, dtype=np.float64)
    blocks = np.split(embeddings, range(_BLOCK, n_pieces, _BLOCK))
    scatter = sum((centred := block - mean).T @ centred for block in blocks)
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :WIDTH]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
    rows = np.vstack([((block - mean) @ axes).astype(np.float32) for block in blocks])
    return SubwordTable.build(tokenizer.to_str(), rows)


def read_tokenizer(model: HubModel) -> Any:
    """The model's tokenizer, less all that it does to whole sequences."""
    import_tokenizers()
    from tokenizers import Tokenizer, implementations, processors

    whole, wordpieces, bpe, merges = (
        model.folder / name for name in ("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt")
    )
    options = model.read_json("tokenizer_config.json")
    try:
        if whole.is_file():
            text = whole.read_text("utf-8")
        elif merges.is_file() and _BYTE_SPACE in (pieces := model.read_json(bpe.name)):
            made = implementations.ByteLevelBPETokenizer(str(bpe), str(merges))
            if {"<s>", "</s>"} <= pieces.keys():
                made.post_processor = processors.RobertaProcessing(
                    ("</s>", pieces["</s>"]), ("<s>", pieces["<s>"])
                )
            text = made.to_str()
        elif wordpieces.is_file():
            text = implementations.BertWordPieceTokenizer(
                str(wordpieces),
                lowercase=options.get("do_lower_case", True),
                strip_accents=options.get("strip_accents"),
            ).to_str()
        else:
            raise FileNotFoundError("it has no tokenizer.json")
        tokenizer = Tokenizer.from_str(text)
    except Exception as error:  # the library raises nothing narrower
        raise HucrfError(
            f"Cannot read the tokenizer of {model}: {error}. Load it with transformers' "
            "AutoTokenizer, call `save_pretrained(FOLDER)` on it and the model, and give hf:FOLDER."
        ) from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _read_embeddings(model: HubModel) -> np.ndarray:
    from safetensors import SafetensorError, deserialize, safe_open

    shards = model.read_json(WEIGHTS_INDEX).get("weight_map", {})
    path = model.folder / next(
        (file for key, file in shards.items() if _INPUT_EMBEDDINGS.search(key)), WEIGHTS
    )
    try:
        with safe_open(path, "numpy") as tensors:
            key = min(filter(_INPUT_EMBEDDINGS.search, tensors.keys()), key=len, default=None)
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
