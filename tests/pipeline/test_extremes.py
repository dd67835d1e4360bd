"""Extreme settings and weights give a sound model or an error."""

import numpy as np
import pytest
import toy

from spacy_hucrf import HucrfError
from spacy_hucrf.model import hucrf

pytestmark = pytest.mark.filterwarnings("error::spacy_hucrf.HucrfWarning")


@pytest.mark.parametrize("algorithm", ["likelihood", "perceptron"])
@pytest.mark.parametrize("power", [12, 40, 99.9])
def test_any_average_power_gives_a_sound_model(algorithm, power):
    nlp = toy.train(toy.blank(trainer={"average_power": power, "algorithm": algorithm}))
    assert toy.ents(nlp(toy.TEXT)) == toy.ENTS
    toy.pipe(nlp).crf.steps = 10**7
    toy.update(nlp, toy.examples_of(nlp), 2)
    assert toy.ents(toy.copy_of(nlp)(toy.TEXT)) == toy.ENTS


def test_rescaling_leaves_the_average_as_it_was(monkeypatch):
    def average():
        model = toy.pipe(toy.train(toy.blank(trainer={"average_power": 3}), epochs=4)).crf
        return model.parameters.averaged().chains[0].V.values

    expected = average()
    monkeypatch.setattr(hucrf, "_MAX_LOG_WEIGHT", 0.1)
    np.testing.assert_allclose(average(), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(16))
def test_extreme_settings_give_legal_sequences_or_an_error(seed):
    rng = np.random.default_rng(seed)
    numbers = ["rate_theta", "rate_V", "rate_chain", "init_theta", "init_V", "margin", "sparsity"]
    numbers += ["decorrelation", "average_power", "entity_bias"]
    trainer = {name: 99.9 for name in numbers if rng.random() < 0.4}
    trainer |= {x: 1 - 1e-12 for x in ("dropout", "word_dropout", "decay") if rng.random() < 0.2}
    trainer |= {"algorithm": ["likelihood", "perceptron"][seed % 2], "transitions": seed % 8 < 6}
    try:
        nlp = toy.train(toy.blank(trainer=trainer, confidence=True), epochs=4)
    except HucrfError as error:
        assert "diverged" in str(error)
        return
    nlp = toy.copy_of(nlp, confidence=True)
    for doc in nlp.pipe(doc.text for doc in toy.references(nlp.vocab, 8)):
        for before, token in zip([None, *doc], doc, strict=False):
            assert token.ent_iob_ != "I" or (before and before.ent_type == token.ent_type)
            assert 0 <= token._.hucrf_tagger_confidence <= 1


def test_weights_that_turn_nan_stop_training_and_tagging(trained):
    nlp = toy.copy_of(trained)
    toy.pipe(nlp).crf.parameters.chains[0].V.values[1, 0] = np.nan
    with pytest.raises(HucrfError, match="diverged.*Lower"):
        nlp.update(toy.examples_of(nlp))
    with pytest.raises(HucrfError, match="diverged"):
        nlp(toy.TEXT)
