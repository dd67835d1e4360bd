import numpy as np
import pytest

from spacy_hucrf import HucrfError
from spacy_hucrf.model.scheme import Scheme
from spacy_hucrf.model.settings import TrainerSettings


def test_span_states_are_biluo():
    scheme = Scheme(["A", "B-x"], spans=True)
    labels = np.array([0, 0, 0, 0, -1, 1, 1, 0])
    begins = np.array([1, 0, 0, 1, 0, 1, 0, 0], bool)
    names = [scheme.names[state] for state in scheme.states(labels, begins)]
    assert names == ["B-A", "I-A", "L-A", "U-A", "O", "B-B-x", "L-B-x", "U-A"]


def test_only_biluo_moves_are_legal():
    scheme = Scheme(["A", "B"], spans=True)
    legal = {
        name: {scheme.names[state] for state in np.flatnonzero(row)}
        for name, row in zip([*scheme.names, "start", "end"], np.vstack(scheme.legal), strict=True)
    }
    assert legal["B-A"] == legal["I-A"] == {"I-A", "L-A"}
    assert legal["O"] == legal["L-B"] == legal["start"] == {"O", "B-A", "U-A", "B-B", "U-B"}
    assert legal["end"] == {"O", "L-A", "U-A", "L-B", "U-B"}


@pytest.mark.parametrize("limit, spans, states", [(500, True, 2001), (2000, False, 2000)])
def test_labels_are_limited(limit, spans, states):
    assert len(Scheme(map(str, range(limit)), spans).names) == states
    with pytest.raises(HucrfError, match="too many labels"):
        Scheme(map(str, range(limit + 1)), spans)


@pytest.mark.parametrize(
    "name, value",
    [
        ("droput", 0.1),
        ("dropout", 1),
        ("margin", -1),
        ("margin", "3"),
        ("rate_V", float("nan")),
        ("algorithm", "lbfgs"),
        ("transitions", "no"),
    ],
)
def test_bad_trainer_settings_are_named(name, value):
    with pytest.raises(HucrfError, match=name):
        TrainerSettings.from_config({name: value})
