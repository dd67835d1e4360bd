"""Tokenizers and transformers small enough to make in a test, offline."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
TEXT = (
    "Ada Grace Hopper Alan Edsger Barbara Liskov Donald Tony Hoare flew to Paris New York Oslo "
    "Lima Cape Town Kyoto Quito Accra on Monday Tuesday Wednesday Thursday Friday Saturday Sunday "
    "we met in last welcomed this abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ Zoë 東京 ."
)
CARD = "---\nlanguage: en\nlicense: cc-by-4.0\n---\n# A tiny model\n"


def tokenizer(kind="wordpiece"):
    options = {"vocab_size": 400, "special_tokens": SPECIALS, "show_progress": False}
    if kind == "wordpiece":
        made = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(**options)
    elif kind == "bpe":
        made = Tokenizer(models.BPE())
        made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        made.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(initial_alphabet=alphabet, **options)
    else:
        made = Tokenizer(models.Unigram())
        made.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(unk_token="[UNK]", **options)
    made.train_from_iterator([f" {TEXT}"] * 3, trainer)
    made.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return made


def embeddings_only(folder, kind="wordpiece", width=24):
    """A model with nothing but its tokenizer and its embeddings, which are returned."""
    folder.mkdir(parents=True)
    made = tokenizer(kind)
    made.save(str(folder / "tokenizer.json"))
    table = np.random.default_rng(0).normal(1, 1, (made.get_vocab_size(), width)).astype("f")
    save_file({"bert.embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "bert"}))
    (folder / "README.md").write_text(CARD)
    return made, table


def transformer(folder, classes=None, says=None):
    """An untrained encoder or, with `classes`, a classifier that gives every token `says`."""
    import torch
    import transformers

    torch.manual_seed(0)
    torch.set_num_threads(1)  # threads that wait for each other crawl while other tests run
    made = tokenizer()
    config = transformers.BertConfig(
        vocab_size=made.get_vocab_size(),
        hidden_size=32,
        num_hidden_layers=1,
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
    made.save(str(folder / "tokenizer.json"))
    (folder / "README.md").write_text(CARD)
    return f"hf:{folder}"


def real(name):
    """A model from the hub, or the test is skipped."""
    import pytest

    from spacy_hucrf import HucrfError
    from spacy_hucrf.hub.model import find_model

    try:
        return find_model(name, "subwords")
    except HucrfError as error:
        pytest.skip(f"The model hub cannot be reached: {error}")
