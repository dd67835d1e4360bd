"""A word must get the pieces that transformers gives it in mid-sentence."""

import json

import pytest
import tiny
import transformers

from spacy_hucrf.model.hub.model import find_model
from spacy_hucrf.model.hub.tokenizer import read_tokenizer

WORDS = ["Oslo", "oslo", "Osloite", "Zoë", "東京", "well-met", "Xq"]
SPECIALS = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep")}


def bert(lowercase):
    flags = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
    return {"normalizer": {"type": "BertNormalizer", "lowercase": lowercase, **flags}}


def save(folder, whole, name, **options):
    tiny.embeddings_only(folder)
    (folder / "config.json").unlink()
    (folder / "tokenizer.json").write_text(json.dumps(whole))
    options = {"tokenizer_class": name, **SPECIALS, **options}
    (folder / "tokenizer_config.json").write_text(json.dumps(options))


def assert_same_pieces(folder):
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    _, ours = read_tokenizer(find_model(str(folder), "subwords"), None)
    wanted = [theirs(f". {word}", add_special_tokens=False).input_ids[1:] for word in WORDS]
    assert list(map(ours.split, WORDS)) == wanted
    return theirs, ours


@pytest.mark.parametrize(
    ("kind", "changes", "name", "options"),
    [
        ("wordpiece", bert(False), "BertTokenizer", {"do_lower_case": True}),
        ("wordpiece", bert(True), "BertTokenizer", {"do_lower_case": False}),
        ("wordpiece", bert(False), "DistilBertTokenizer", {}),
        ("wordpiece", bert(True), "BertTokenizer", {"strip_accents": False}),
        ("wordpiece", bert(False), "BertTokenizer", {"tokenize_chinese_chars": False}),
        ("wordpiece", bert(False), "PreTrainedTokenizerFast", {"do_lower_case": True}),
        ("sentencepiece", {}, "DebertaV2Tokenizer", {"do_lower_case": True}),
        ("sentencepiece", {}, "PreTrainedTokenizerFast", {"do_lower_case": True}),
        ("bpe", {}, "RobertaTokenizer", {"do_lower_case": True}),
        ("llama", {}, "PreTrainedTokenizerFast", {}),
    ],
)
def test_a_tokenizer_and_its_options(tmp_path, kind, changes, name, options):
    save(tmp_path / "model", tiny.tokenizer(kind) | changes, name, **options)
    assert_same_pieces(tmp_path / "model")


@pytest.mark.parametrize("kind", ["wordpiece", "bpe"])
def test_older_files_with_an_added_token(tmp_path, kind):
    name = "BertTokenizer" if kind == "wordpiece" else "RobertaTokenizer"
    ends = {"bos_token": "[CLS]", "eos_token": "[SEP]", "mask_token": "[UNK]"}
    save(folder := tmp_path / "model", whole := tiny.tokenizer(kind), name, **ends)
    (folder / "tokenizer.json").unlink()
    vocab = whole["model"]["vocab"]
    if kind == "wordpiece":
        (folder / "vocab.txt").write_text("\n".join(vocab) + "\n", "utf-8")
    else:
        (folder / "vocab.json").write_text(json.dumps(vocab))
        merges = ["#version: 0.2", *whole["model"]["merges"], ""]
        (folder / "merges.txt").write_text("\n".join(merges), "utf-8")
    (folder / "added_tokens.json").write_text(json.dumps({"Xq": len(vocab)}))
    theirs, ours = assert_same_pieces(folder)
    first, *_, last = theirs("we").input_ids
    assert ours.frame() == ([first], [last]) and ours.split("Xq")[-1] == len(vocab)
