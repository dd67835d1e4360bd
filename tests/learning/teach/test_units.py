"""The compiled reading of raw text against its definition."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_hucrf.learning.teach._units import Weights, unit_keys

UNIT = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\S")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text() | st.text("aZ@[`{_19 \n\x1cé字ก."))
def test_units_have_one_key_for_each_spelling_and_add_up(text):
    units, keys = UNIT.findall(re.sub("[1-9]", "0", text)), unit_keys(text).tolist()
    assert list(map(keys.index, keys)) == list(map(units.index, units))
    weights = Weights(unit_keys("a 7"), np.array([1.0, 100.0]), 0.25)
    assert weights.total(text) == (sum({"a": 1, "0": 100}.get(x, 0.25) for x in units), len(units))
