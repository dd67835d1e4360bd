"""From a model's files to one `tokenizer.json` that splits a word as transformers would in a text.

It is edited as plain JSON, since the library's versions differ in how they build and write one.
"""

import json
import re
from typing import Any

from ...base.errors import HucrfError
from ..features.subwords import Splitter
from .model import HubModel

Json = dict[str, Any]

_BYTE_SPACE = "\u0120"  # a space, as a piece of byte-level BPE
_AT_THE_ENDS = ("Prepend", "Strip")  # normalizers that act only at the ends of a whole text
# Tokenizer classes and model types: those for which transformers reads no options, and those
# besides BERT's for which it obeys `do_lower_case`.
_AS_SAVED = re.compile("PreTrainedTokenizer|TokenizersBackend|modernbert", re.IGNORECASE)
_MAY_LOWER = re.compile("albert|deberta-?v2|rembert|xlnet", re.IGNORECASE)
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")  # of an added token


def read_tokenizer(model: HubModel, n_embeddings: int | None) -> tuple[str, Splitter]:
    """Its JSON, and that in use. Its ids are under `n_embeddings`, if that is known."""
    options, config = model.read_json("tokenizer_config.json"), model.read_json("config.json")
    named = options.get("tokenizer_class") or config.get("tokenizer_class")
    kind = str(named or config.get("model_type"))
    try:
        whole = _whole(model, options)
        whole["normalizer"] = _normalizer(whole, options, kind)
        _settle_added_tokens(whole, _added_tokens(model, options), n_embeddings)
        splitter = Splitter(text := json.dumps(whole, ensure_ascii=False, separators=(",", ":")))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise HucrfError(
            f"Cannot read the tokenizer of {model}: {error}. If transformers' AutoTokenizer loads "
            "it with `is_fast`, call `save_pretrained(FOLDER)` on it and the model, and give "
            "hf:FOLDER. Otherwise choose another model."
        ) from None
    if n_embeddings is not None and splitter.n_pieces > n_embeddings:
        raise HucrfError(
            f"{model} has {n_embeddings:,} embeddings for its tokenizer's {splitter.n_pieces:,} "
            "pieces. Save the model and its own tokenizer to one folder."
        )
    return text, splitter


def _whole(model: HubModel, options: Json) -> Json:
    """The model's `tokenizer.json`, or the same from the older files of RoBERTa's or BERT's."""
    whole, merges, wordpieces = (
        model.folder / name for name in ("tokenizer.json", "merges.txt", "vocab.txt")
    )
    if whole.is_file():
        return json.loads(whole.read_bytes())
    if merges.is_file() and _BYTE_SPACE in (vocab := model.read_json("vocab.json")):
        lines = merges.read_text("utf-8-sig").split("\n")
        pairs = [line for line in lines if line and not line.startswith("#version")]
        made: Json = {
            "model": {"type": "BPE", "vocab": vocab, "merges": pairs},
            "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
        }
        specials = {"cls": "<s>", "sep": "</s>", "unk": "<unk>", "pad": "<pad>", "mask": "<mask>"}
        specials = _named(specials, options)
    elif wordpieces.is_file():
        lines = wordpieces.read_text("utf-8-sig").removesuffix("\n").split("\n")
        vocab = {piece: i for i, piece in enumerate(lines)}
        roles = ("cls", "sep", "unk", "pad", "mask")
        specials = _named({role: f"[{role.upper()}]" for role in roles}, options)
        made = {
            "model": {
                "type": "WordPiece",
                "vocab": vocab,
                "unk_token": specials["unk"],
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
            },
            "normalizer": _bert_normalizer(options),
            "pre_tokenizer": {"type": "BertPreTokenizer"},
        }
    else:
        raise FileNotFoundError("it has no tokenizer.json")
    known = {role: (piece, vocab[piece]) for role, piece in specials.items() if piece in vocab}
    made["added_tokens"] = [_added(i, piece, special=True) for piece, i in set(known.values())]
    if {"cls", "sep"} <= known.keys():
        made["post_processor"] = {
            "type": "BertProcessing",
            "sep": known["sep"],
            "cls": known["cls"],
        }
    return {"version": "1.0", **made}


def _named(specials: dict[str, str], options: Json) -> dict[str, str]:
    """The special tokens by role, under the names that the options give them."""
    given = {role: options.get(f"{role}_token") or piece for role, piece in specials.items()}
    return {role: x["content"] if isinstance(x, dict) else x for role, x in given.items()}


def _bert_normalizer(options: Json) -> Json:
    return {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": options.get("tokenize_chinese_chars", True),
        "strip_accents": options.get("strip_accents"),
        "lowercase": bool(options.get("do_lower_case", True)),
    }


def _normalizer(whole: Json, options: Json, kind: str) -> Json:
    """The options outrank `tokenizer.json`, wherever they do in transformers."""
    steps = _steps(whole.get("normalizer"))
    if options and not _AS_SAVED.match(kind):
        if "max_input_chars_per_word" in whole["model"]:  # WordPiece, which old files do not name
            steps = [_bert_normalizer(options)]
        elif _MAY_LOWER.match(kind) and "do_lower_case" in options:
            steps = [step for step in steps if step["type"] != "Lowercase"]
            steps += [{"type": "Lowercase"}] if options["do_lower_case"] else []
    # A word is given with the space before it, which these would double or take away.
    return {"type": "Sequence", "normalizers": [x for x in steps if x["type"] not in _AT_THE_ENDS]}


def _steps(normalizer: Json | None) -> list[Json]:
    if normalizer and "normalizers" in normalizer:
        return [step for part in normalizer["normalizers"] for step in _steps(part)]
    return [normalizer] if normalizer else []


def _added(number: int, content: str, special: bool = False, **flags: Any) -> Json:
    flags = {"normalized": not special, "special": special, **flags}
    return {"id": number, "content": content, **{flag: bool(flags.get(flag)) for flag in _FLAGS}}


def _added_tokens(model: HubModel, options: Json) -> list[Json]:
    """Those that are listed beside the tokenizer."""
    if listed := options.get("added_tokens_decoder"):
        return [_added(int(number), **token) for number, token in listed.items()]
    return [_added(i, content) for content, i in model.read_json("added_tokens.json").items()]


def _settle_added_tokens(whole: Json, more: list[Json], n_embeddings: int | None) -> None:
    """One without an embedding, as a late `<pad>` often is, is split like any other text."""
    by_id = {token["id"]: token for token in [*more, *whole.get("added_tokens", ())]}
    kept = {i for i in by_id if n_embeddings is None or i < n_embeddings}
    whole["added_tokens"] = [by_id[i] for i in sorted(kept)]
    if lost := {by_id[i]["content"] for i in by_id.keys() - kept}:
        vocab = whole["model"]["vocab"]
        if isinstance(vocab, dict):
            whole["model"]["vocab"] = {x: i for x, i in vocab.items() if x not in lost}
        else:  # pieces with their scores, in the order of their ids
            vocab[n_embeddings:] = [entry for entry in vocab[n_embeddings:] if entry[0] not in lost]
