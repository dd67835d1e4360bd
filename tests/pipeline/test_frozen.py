"""The tagger over a transformer's frozen layers."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import tiny
import torch
import toy
import transformers
from spacy.tokens import Doc, DocBin

from spacy_hucrf import Estimator
from spacy_hucrf.base.errors import HucrfError, HucrfWarning
from spacy_hucrf.model.hub import network
from spacy_hucrf.model.hub.layers import _temporary_store, chosen_layers
from spacy_hucrf.model.hub.model import find_model
from spacy_hucrf.model.hub.network import Network
from spacy_hucrf.model.hub.windows import Windows
from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.pipeline.frozen import FROZEN_LAYERS, passages

TEXT = "Ann flew to \n Rome ."


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _temporary_store.cache_clear()
    return tiny.transformer(Path("tiny"), layers=6)


def trained(model, templates=("shape[0]",), **encoder):
    encoder |= {"@architectures": FROZEN_LAYERS, "model": model}
    return toy.train(toy.blank(lang="xx", encoder=encoder, templates=list(templates)))


def scores(nlp):
    return nlp.get_pipe("hucrf_tagger").predict([nlp.make_doc(TEXT)]).prediction.marginals()


@pytest.mark.parametrize(
    ("depth", "layers"), [(12, [4, 6, 8, 10]), (24, [8, 12, 16, 20]), (6, [2, 3, 4, 5]), (1, [1])]
)
def test_the_layers_are_in_the_middle(model, depth, layers):
    Path("tiny/config.json").write_text(json.dumps({"num_hidden_layers": depth}))
    assert chosen_layers(find_model(model, "teacher"), None) == layers


def test_only_the_layers_that_are_read_are_run_and_they_are_those_of_transformers(model):
    found = find_model(model, "teacher")
    windows = [x for words in (["Ada", "flew", "xyz"], ["Oslo"]) for x in Windows(found).of(words)]
    cut, whole = Network(found, [1, 3]), transformers.AutoModel.from_pretrained("tiny").eval()
    assert len(cut.module.encoder.layer) == 3
    for window, rows in cut.run(windows):
        states = whole(torch.tensor([window.pieces]), output_hidden_states=True).hidden_states
        wanted = torch.cat([states[1][0], states[3][0]], dim=1).detach().numpy()
        np.testing.assert_allclose(rows[: len(wanted)], wanted, atol=0.08)


def test_a_passage_is_whole_sentences_with_their_neighbours():
    doc = Doc(spacy.blank("xx").vocab, ["a"] * 450, sent_starts=([1] + [-1] * 89) * 5)
    assert [len(passage.keys) for passage in passages(doc)] == [180, 180, 90]


def test_it_learns_from_the_layers_and_a_saved_one_needs_no_other_file(model):
    nlp = trained(model)
    assert toy.ents(nlp(TEXT)) == [("Ann", "PER"), ("Rome", "LOC")]
    assert [len(doc.ents) for doc in nlp.pipe(["", " ", "Ann likes tea " * 40])][:2] == [0, 0]
    wanted = scores(nlp)
    np.testing.assert_array_equal(scores(pickle.loads(pickle.dumps(nlp))), wanted)
    nlp.to_disk("saved")
    shutil.rmtree("tiny")
    spacy.load("saved").to_disk("saved")
    np.testing.assert_array_equal(scores(spacy.load("saved")), wanted)
    Path("saved/hucrf_tagger/layers/model.safetensors").unlink()
    with pytest.raises(HucrfError, match="Copy the whole pipeline"):
        spacy.load("saved")


def test_training_keeps_the_layers_and_tagging_writes_nothing(model, monkeypatch):
    trained(model, cache="kept").to_disk("saved")
    with monkeypatch.context() as patch:
        patch.delattr(Network, "run")
        trained(model, cache="kept")
    shutil.rmtree("kept")
    assert spacy.load("saved")(TEXT).ents and not Path("kept").exists()


def test_another_model_under_the_same_name_is_noticed(model):
    nlp = trained(model, cache="kept")
    tiny.transformer(Path("tiny"), layers=5)
    with pytest.raises(HucrfError, match="has changed since"):
        spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())(TEXT)


@pytest.mark.parametrize("layers", [[], [0], [7]])
def test_layers_that_it_lacks_are_refused(model, layers):
    with pytest.raises(HucrfError, match="from 1 to 6"):
        trained(model, layers=layers)


@pytest.mark.parametrize("room", [1, 0])
def test_a_full_gpu_means_smaller_batches_and_then_the_cpu(model, monkeypatch, room, recwarn):
    found, gpu, forward = find_model(model, "teacher"), torch.device("meta"), Network._forward
    windows = [x for word in ("Ada", "Oslo", "Lima", "met") for x in Windows(found).of([word])]
    net, on_cpu = Network(found, [2]), Network(found, [2])

    def limited(self, batch):
        if self._device == gpu and len(batch) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(on_cpu, batch)

    wanted = [rows for _, rows in on_cpu.run(windows)]
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: gpu)
    monkeypatch.setattr(network, "fastest", lambda *_: torch.float32)
    monkeypatch.setattr(net.module, "to", lambda *_: None)
    monkeypatch.setattr(Network, "_forward", limited)
    np.testing.assert_allclose([rows for _, rows in net.run(windows)], wanted, atol=0.05)
    assert (net._device == gpu) == bool(room)
    assert [x.category for x in recwarn].count(HucrfWarning) == (not room)


def test_the_estimator_reads_the_layers(model):
    docs = toy.references(spacy.blank("xx").vocab, 60)
    X, y = [[token.text for token in doc] for doc in docs], list(map(ENTS.read, docs))
    plain, over = (Estimator(templates=["shape[0]"], encoder=x).fit(X, y) for x in (None, model))
    assert over.score(X, y) > plain.score(X, y)
    assert over.predict([[]]) == [[]]
    assert pickle.loads(pickle.dumps(over)).predict([[], *X[:5]]) == [[], *over.predict(X[:5])]
    over.to_disk("saved")
    assert [ENTS.read(spacy.load("saved")(docs[0].text))] == over.predict(X[:1])


def test_an_audit_runs_the_transformer_once_for_each_sentence(model, hucrf, monkeypatch):
    seen, run = [], Network.run

    def noted(self, windows):
        seen.extend(tuple(window.pieces) for window in windows)
        return run(self, windows)

    monkeypatch.setattr(Network, "run", noted)
    DocBin(docs=(docs := toy.references(spacy.blank("xx").vocab, 30))).to_disk("data.spacy")
    hucrf("audit", "data.spacy", "out.jsonl", "--encoder", model, "--folds=2", "--repeats=2")
    assert len(seen) == len({doc.text for doc in docs})
