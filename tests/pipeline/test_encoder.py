import pickle
import subprocess
import sys

import numpy as np
import pytest
import spacy
import toy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_hucrf import HucrfError

CNN = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    **{"width": 16, "depth": 1, "embed_size": 200, "window_size": 1, "maxout_pieces": 2},
    **{"subword_features": True, "pretrained_vectors": False},
}
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16, "upstream": "*"}
TUNABLE = {"@architectures": "spacy_hucrf.TunableVectors.v1", "width": 8, "window": 1, "rows": 20}
# No word matches the one template, so whatever the tagger knows comes through the encoder.
BLIND = {"templates": ["regex:never[0]"], "patterns": {"never": "#never#"}}
QUIET = {"dropout": 0, "join": 0}


def blank(encoder, **settings):
    nlp = toy.blank(encoder=encoder, **BLIND | settings)
    if encoder is LISTENER:
        nlp.add_pipe("tok2vec", first=True, config={"model": CNN})
    if encoder is TUNABLE:
        words = sorted({token.text for doc in toy.references(nlp.vocab) for token in doc})
        data = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
        nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=data, keys=words)
    return nlp


def parameters(nlp):
    nodes = nlp.pipeline[0][1].model.walk()
    return [(node, name) for node in nodes for name in node.param_names if node.has_param(name)]


def weights(nlp):
    return np.concatenate([node.get_param(name).ravel() for node, name in parameters(nlp)])


@pytest.fixture(scope="module", params=[CNN, LISTENER, TUNABLE], ids=["own", "listener", "vectors"])
def encoded(request):
    return toy.train(blank(request.param), epochs=25)


def test_the_tagger_learns_through_an_encoder_alone(encoded):
    assert toy.ents(encoded(toy.TEXT)) == toy.ENTS
    assert toy.ents(toy.train(blank(None), epochs=25)(toy.TEXT)) != toy.ENTS


def test_an_encoder_survives_disk_and_pickle(encoded, tmp_path):
    encoded.to_disk(tmp_path)
    expected = toy.pipe(encoded).nbest(encoded(toy.TEXT), 3)
    loaded = spacy.load(tmp_path)  # spaCy cannot pickle a listener that has just been trained
    for copy in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert toy.pipe(copy).nbest(copy(toy.TEXT), 3) == expected
        assert toy.ents(copy(toy.TEXT)) == toy.ENTS


def test_empty_and_blank_docs_change_no_other_result(encoded):
    docs = list(encoded.pipe(["", toy.TEXT, " \n", "", toy.TEXT, ""]))
    assert [toy.ents(doc) for doc in docs] == [[], toy.ENTS, [], [], toy.ENTS, []]
    assert len(encoded("")) == 0


@pytest.mark.parametrize("encoder", [CNN, LISTENER, TUNABLE], ids=["own", "listener", "vectors"])
@pytest.mark.parametrize("joint", [True, False])
def test_only_joint_training_moves_the_encoder(encoder, joint):
    nlp = toy.train(blank(encoder, update_encoder=joint), epochs=0)
    before = weights(nlp)
    toy.update(nlp, toy.examples_of(nlp), 2)
    # spaCy's optimizer decays the weights of a tok2vec, even with no gradient.
    assert (np.abs(weights(nlp) - before).max() > 1e-4) == joint


@pytest.mark.parametrize("encoder", [CNN, TUNABLE], ids=["own", "vectors"])
def test_the_encoders_gradient_matches_finite_differences(encoder):
    nlp = toy.train(blank(encoder, trainer=QUIET), epochs=1)
    words, ents = ["Cy", " ", "met", "Bo", "Lind"], ["B-FOOD", "O", "O", "B-LOC", "I-LOC"]
    example = Example(Doc(nlp.vocab, words), Doc(nlp.vocab, words, ents=ents))
    tagger, saved = toy.pipe(nlp), toy.pipe(nlp).to_bytes()

    def loss(node=None, name=None, change=None):
        tagger.from_bytes(saved)  # since an update moves the HUCRF's own weights
        if node:
            node.set_param(name, node.get_param(name) + change)
        return tagger.update([example])["hucrf_tagger"]

    loss()
    gradients = {(node, name): node.get_grad(name).copy() for node, name in parameters(nlp)}
    assert gradients
    for (node, name), gradient in gradients.items():
        size = np.linalg.norm(gradient)
        up, down = (loss(node, name, step * gradient / size) for step in (1e-3, -1e-3))
        assert (up - down) / 2e-3 == pytest.approx(size, rel=0.05)


def test_a_listener_needs_its_tok2vec_until_it_is_replaced(tmp_path):
    nlp = toy.train(blank(LISTENER), epochs=25)
    with pytest.raises(HucrfError, match="annotating_components"):
        toy.pipe(nlp)(nlp.make_doc(toy.TEXT))
    nlp.replace_listeners("tok2vec", "hucrf_tagger", ["encoder"])
    nlp.remove_pipe("tok2vec")
    nlp.to_disk(tmp_path)
    assert toy.ents(spacy.load(tmp_path)(toy.TEXT)) == toy.ENTS


def test_a_model_needs_the_encoder_that_it_was_trained_with(trained):
    with pytest.raises(HucrfError, match="trained without an `encoder`"):
        toy.copy_of(trained, encoder=CNN)
    nlp = toy.train(blank(CNN), epochs=1)
    with pytest.raises(HucrfError, match="trained with an `encoder`"):
        toy.copy_of(nlp)
    with pytest.raises(HucrfError, match="does not fit"):
        toy.copy_of(nlp, encoder=CNN | {"depth": 2})
    with pytest.raises(HucrfError, match="needs Docs"):
        toy.pipe(nlp).tag_words([["Ann"]])
    with pytest.raises(HucrfError, match="paths.vectors"):
        toy.train(toy.blank(encoder=TUNABLE))


def test_tagging_without_an_encoder_imports_no_language_model(trained, tmp_path):
    trained.to_disk(tmp_path)
    program = "import sys, spacy; spacy.load(sys.argv[1])('Ann'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).split()
    assert "spacy_hucrf.pipeline.tagger" in modules
    assert not [name for name in modules if name.startswith("spacy_hucrf.study")]
