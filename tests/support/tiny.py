"""Tokenizers and transformers small enough to make in a test, offline."""

import json

import numpy as np
from safetensors.numpy import save_file

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
TEXT = (
    "Ada Grace Hopper Alan Edsger Barbara Liskov Donald Tony Hoare flew to Paris New York Oslo "
    "Lima Cape Town Kyoto Quito Accra on Monday Tuesday Wednesday Thursday Friday Saturday Sunday "
    "we met in last welcomed this abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ Zoë 東京 ."
)
CARD = "---\nlanguage: en\nlicense: cc-by-4.0\n---\n# A tiny model\n"
WORDS = list(dict.fromkeys(TEXT.split()))
LETTERS = sorted(set(TEXT) - {" "})
FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}


def special(number, content):
    return {"id": number, "content": content, "special": True, **FLAGS}


def numbered(pieces):
    return {piece: i for i, piece in enumerate(dict.fromkeys([*SPECIALS, *pieces]))}


def bpe(space):
    """Merges that build each word from its left, after the piece for a space."""
    words = [space + word for word in WORDS]
    merges = dict.fromkeys((word[:i], word[i]) for word in words for i in range(1, len(word)))
    vocab = numbered([space, *LETTERS, *map("".join, merges)])
    merges = list(map(" ".join, merges))
    return {"type": "BPE", "vocab": vocab, "merges": merges, "unk_token": "[UNK]"}


def tokenizer(kind="wordpiece"):
    """A tokenizer.json. The library's version 1 cannot train one."""
    made = {
        "version": "1.0",
        "added_tokens": [special(i, piece) for i, piece in enumerate(SPECIALS)],
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
    }
    if kind == "wordpiece":
        made["pre_tokenizer"] = {"type": "BertPreTokenizer"}
        made["model"] = {
            "type": "WordPiece",
            "vocab": numbered([*WORDS, *LETTERS, *(f"##{letter}" for letter in LETTERS)]),
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        }
    elif kind == "bpe":
        made["pre_tokenizer"] = {"type": "ByteLevel", "add_prefix_space": False}
        made["pre_tokenizer"]["trim_offsets"] = True
        made["model"] = bpe("Ġ")
        vocab = made["model"]["vocab"]
        for byte in map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)]):
            vocab.setdefault(byte, len(vocab))
    elif kind == "llama":
        replace = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
        steps = [{"type": "Prepend", "prepend": "▁"}, replace]
        made |= {"normalizer": {"type": "Sequence", "normalizers": steps}, "model": bpe("▁")}
    else:
        made["pre_tokenizer"] = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
        pieces = numbered(["▁", *LETTERS, *(f"▁{word}" for word in WORDS)])
        made["model"] = {"type": "Unigram", "unk_id": 1, "vocab": [[x, -1.0] for x in pieces]}
    return made


def embeddings_only(folder, kind="wordpiece", width=24):
    """A model with nothing but its tokenizer and its embeddings, which are returned."""
    folder.mkdir(parents=True)
    made = tokenizer(kind)
    (folder / "tokenizer.json").write_text(json.dumps(made))
    table = np.random.default_rng(0).normal(1, 1, (len(made["model"]["vocab"]), width)).astype("f")
    save_file({"bert.embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "bert"}))
    (folder / "README.md").write_text(CARD)
    return made, table


def transformer(folder, classes=None, says=None, layers=1):
    """An untrained encoder or, with `classes`, a classifier that gives every token `says`."""
    import torch
    import transformers

    torch.manual_seed(0)
    torch.set_num_threads(1)  # threads that wait for each other crawl while other tests run
    made = tokenizer()
    config = transformers.BertConfig(
        vocab_size=len(made["model"]["vocab"]),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=48,
        **({"id2label": dict(enumerate(classes))} if classes else {}),
    )
    if classes:
        network = transformers.BertForTokenClassification(config)
        network.classifier.bias.data[classes.index(says)] = 50
    else:
        network = transformers.BertForMaskedLM(config)
    network.save_pretrained(folder)
    (folder / "tokenizer.json").write_text(json.dumps(made))
    (folder / "README.md").write_text(CARD)
    return f"hf:{folder}"
