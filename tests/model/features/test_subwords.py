import json
import pickle
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest
import tiny
import toy
from numpy.testing import assert_allclose
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from spacy_hucrf import HucrfError
from spacy_hucrf.model.features._spelling import MAX_CHARACTERS
from spacy_hucrf.model.hub import model as hub
from spacy_hucrf.model.hub.embeddings import subword_table

WORDS = ["Oslo", "Osloite", "Zoë", "東京", "unheard-of", "x" * 150]


def table_of(folder):
    return subword_table(hub.find_model(f"hf:{folder}", "subwords"))


def vectors(table, words):
    out = np.empty((len(words), table.width), np.float32)
    table.fill(words, out)
    return out


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "sentencepiece", "llama"])
def test_vectors_keep_the_angles_of_the_pieces_centred_means(tmp_path, kind, instruction_set):
    whole, embeddings = tiny.embeddings_only(tmp_path / "model", kind)
    tokenizer = Tokenizer.from_str(json.dumps(whole))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    texts = [f". {word[:MAX_CHARACTERS]}" for word in WORDS]  # the stop is one piece
    pieces = [tokenizer.encode(text, add_special_tokens=False).ids[1:] for text in texts]
    means = np.array([embeddings[ids].mean(axis=0) for ids in pieces]) - embeddings.mean(axis=0)
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    found = vectors(table_of(tmp_path / "model"), WORDS)
    assert_allclose(found @ found.T, means @ means.T, atol=0.02)


def test_capitals_are_read_as_a_name_and_no_word_is_refused(tmp_path):
    tiny.embeddings_only(tmp_path / "model", width=300)
    table = table_of(tmp_path / "model")
    upper, name, lower, *odd = vectors(table, ["OSLO", "Oslo", "oslo", " ", "\0", "y" * 10**6])
    assert table.width == 256
    assert_allclose(upper, name)
    assert not np.allclose(lower, name) and np.isfinite(odd).all()


def test_older_and_larger_layouts_give_the_same_table(tmp_path):
    folder = tmp_path / "model"
    tokenizer, embeddings = tiny.embeddings_only(folder)
    wanted = vectors(table_of(folder), WORDS[:2])
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.txt").write_text("\n".join(tokenizer["model"]["vocab"]), "utf-8")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (folder / "model.safetensors").unlink()
    data = (embeddings.view(np.uint32) >> 16).astype("<u2").tobytes()
    tensor = {"dtype": "BF16", "shape": embeddings.shape, "data_offsets": [0, len(data)]}
    header = json.dumps({"model.embed_tokens.weight": tensor}).encode()
    (folder / "model-2.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)
    shards = {"lm_head.weight": "model-1.safetensors"}
    shards["model.embed_tokens.weight"] = "model-2.safetensors"
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    found = vectors(table_of(folder), WORDS[:2])
    assert found[0] @ found[1] == pytest.approx(wanted[0] @ wanted[1], abs=0.02)


def test_a_model_reads_the_vectors_and_needs_neither_their_source_nor_torch(tmp_path):
    tiny.embeddings_only(tmp_path / "tiny")
    nlp = toy.train(toy.blank({"subwords": f"hf:{tmp_path / 'tiny'}"}, templates=["shape[0]"]))
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS  # which shapes alone cannot tell apart
    assert nlp.meta["sources"] == [
        {"name": "tiny", "license": "cc-by-4.0", "use": "subword vectors"}
    ]
    shutil.rmtree(tmp_path / "tiny")
    assert toy.ents(pickle.loads(pickle.dumps(nlp))(toy.TEXT)) == toy.ENTS
    toy.pipe(nlp).compact()
    nlp.to_disk(tmp_path / "saved")
    script = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[3:])); import spacy;"
        "print(*[ent.label_ for ent in spacy.load(sys.argv[1])(sys.argv[2]).ents])"
    )
    absent = ["torch", "transformers", "huggingface_hub", "safetensors"]
    command = [sys.executable, "-c", script, tmp_path / "saved", toy.TEXT, *absent]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split() == ["PER", "LOC"], done.stderr


def test_templates_that_name_the_vectors_replace_the_default_ones(tmp_path):
    tiny.embeddings_only(tmp_path / "tiny")
    nlp = toy.blank({"subwords": str(tmp_path / "tiny")}, templates=["subword_vector[0]"])
    reasons = toy.pipe(toy.train(nlp)).explain(nlp.make_doc("Ann flew"))[0].reasons
    assert [reason.template for reason in reasons] == ["subword_vector[0]"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "weights in other forms are not loaded"),
        ("model.safetensors", "cut short", "Download or save the model again"),
        ("tokenizer.json", None, "it has no tokenizer.json"),
        ("tokenizer.json", "{", "Cannot read the tokenizer"),
    ],
)
def test_a_faulty_folder_is_refused(tmp_path, file, content, message):
    tiny.embeddings_only(tmp_path / "tiny")
    (tmp_path / "tiny/pytorch_model.bin").touch()
    path = tmp_path / "tiny" / file
    path.write_text(content) if content else path.unlink()
    with pytest.raises(HucrfError, match=message):
        table_of(tmp_path / "tiny")


def test_no_model_no_network_and_no_extra_each_name_their_cure(monkeypatch):
    def fail(*args, **kwargs):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    with pytest.raises(HucrfError, match=r"spelling and the network.*hf:FOLDER\. \(no route\)"):
        hub.find_model("hf:some/model", "subwords")
    with pytest.raises(HucrfError, match="neither a folder nor a model's name"):
        hub.find_model("hf:./nowhere", "subwords")
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(HucrfError, match=r"\./run install subwords"):
        hub.find_model("hf:some/model", "subwords")


def test_a_real_model_puts_unseen_cities_together():
    model = hub.find_model("hf:google-bert/bert-base-cased", "subwords")
    lisbon, madrid, walked = vectors(subword_table(model), ["LISBON", "Madrid", "walked"])
    assert lisbon @ madrid > lisbon @ walked + 0.3
    assert model.credit["license"] == "apache-2.0"


@pytest.mark.parametrize(
    "key", ["transformer.embeddings", "transformer.tokens_embed", "transformer.w", "wte"]
)
def test_the_input_embeddings_are_found_among_other_tables(tmp_path, key):
    _, table = tiny.embeddings_only(tmp_path / "model")
    wanted = vectors(table_of(tmp_path / "model"), WORDS)
    others = ["position_embeddings", "lang_embeddings", "token_type_embeddings", "wpe"]
    tensors = {f"{name}.weight": table[::-1].copy() for name in others} | {f"{key}.weight": table}
    save_file(tensors, tmp_path / "model/model.safetensors")
    assert_allclose(vectors(table_of(tmp_path / "model"), WORDS), wanted)


@pytest.mark.parametrize("kind", ["wordpiece", "sentencepiece"])
@pytest.mark.parametrize("in_vocab", [False, True])
def test_a_special_token_without_an_embedding_is_split_like_other_text(tmp_path, kind, in_vocab):
    whole, table = tiny.embeddings_only(tmp_path / "model", kind)
    wanted = vectors(table_of(tmp_path / "model"), [*WORDS, "<late>"])
    whole["added_tokens"].append(tiny.special(len(table), "<late>"))
    if in_vocab and kind == "wordpiece":
        whole["model"]["vocab"]["<late>"] = len(table)
    elif in_vocab:
        whole["model"]["vocab"].append(["<late>", 0.0])
    (tmp_path / "model/tokenizer.json").write_text(json.dumps(whole))
    assert_allclose(vectors(table_of(tmp_path / "model"), [*WORDS, "<late>"]), wanted)
    save_file({"wte.weight": table[:-1]}, tmp_path / "model/model.safetensors")
    with pytest.raises(HucrfError, match="its own tokenizer"):
        table_of(tmp_path / "model")
