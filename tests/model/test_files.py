import zlib

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spacy_hucrf.base import storage
from spacy_hucrf.model.compact import compacted
from spacy_hucrf.model.files import dump_model, load_model
from spacy_hucrf.model.predictor import Temperatures


@pytest.fixture(params=["likelihood", "perceptron"])
def model(request):
    """Trained a little, so that the averages differ from the weights."""
    model, batch = naive.random_model(2, True, 5, algorithm=request.param, margin=3)
    for gold in ([2, 0, 4], [1, 6, 0], [2, 0, 4]):
        gold = np.array([gold], np.int32)
        model.train(batch, naive.everything(batch), batch.bounds, [(gold, model.scheme.masks)])
    return model


def emissions(model):
    batch = naive.batch_of(model.featurizer, [[*naive.WORDS, "unseen"]], model.width)
    return model.predictor.scorer.emissions(batch)[:, : model.scheme.K]


def test_a_loaded_model_scores_bit_for_bit_the_same(model):
    model.temperatures = Temperatures(1.5)
    data = storage.dumps("model", *dump_model(model))
    loaded = load_model(*storage.loads(data, "model", ""))
    assert_array_equal(emissions(loaded), emissions(model))
    assert storage.dumps("model", *dump_model(loaded)) == data


def test_trainer_state_and_calibration_are_optional(model):
    meta, arrays = dump_model(model)
    del meta["calibration"]
    loaded = load_model(meta, {k: v for k, v in arrays.items() if not k.endswith("squares")})
    assert_array_equal(emissions(loaded), emissions(model))
    assert loaded.temperatures == (1, 1)


def test_a_compact_model_scores_nearly_the_same(model):
    assert_allclose(emissions(compacted(model)), emissions(model), rtol=0.02, atol=0.2)


def test_rows_are_rounded_to_fit_a_size_and_then_stay_as_they_are(model):
    def size(small):
        rows = small.parameters.frozen
        return len(zlib.compress(rows.values.tobytes())) + 8 * len(rows.keys)

    def error(small):
        return np.abs(emissions(small) - emissions(model)).mean()

    fine = compacted(model)
    coarse = compacted(model, limit := size(fine) * 2 // 3)
    assert 0.8 * limit < size(coarse) <= limit
    assert error(fine) < error(coarse) < error(compacted(model, limit // 4))
    assert_array_equal(emissions(compacted(coarse, limit)), emissions(coarse))


def test_new_labels_leave_the_old_states_their_scores(model):
    names, before, moves = model.scheme.names, emissions(model), model.predictor.decoders[0].scores
    model.grow(["new"])
    old = [model.scheme.names.index(name) for name in names]
    assert_allclose(emissions(model)[:, old], before, atol=0.01)
    now = np.vstack(model.predictor.decoders[0].scores)[np.ix_([*old, -2, -1], old)]
    assert_allclose(now, np.vstack(moves), atol=1e-6)
