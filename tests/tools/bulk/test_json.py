"""The compiled writer against Python's own."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_hucrf.tools.bulk._json import ROW, Lines

TEXTS = st.text() | st.text('a"\\/\0\x1f\x7f\x80\x85\b\f\n\r\té\u07ff\u0800\u2028\u2029\uffff😀')
VALUES = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


def line_of(record):
    text = json.dumps(record, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda x: f"\\u{ord(x[0]):04x}", text).encode() + b"\n"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(TEXTS, VALUES, max_size=3), TEXTS, TEXTS)
def test_lines_are_those_of_json_dumps(fields, text, label):
    record, cut = fields | {"text": text}, len(text) // 2
    rows = np.array([(0, cut, 0, 0, 0, np.nan), (cut, len(text), 1, 0, 0, 0.25)], ROW)
    spans = [
        {"start": 0, "end": cut, "label": label, "text": text[:cut]},
        {"start": cut, "end": len(text), "label": "B", "text": text[cut:], "p": 0.25},
    ]
    lines = Lines()
    lines.add(fields)
    lines.add_with_spans(record, rows, [label, "B"], "p")
    assert bytes(lines) == line_of(fields) + line_of(record | {"spans": spans})


def test_half_of_an_emoji_is_spelt_as_it_came():
    (lines := Lines()).add({"a": "\ud83d", "b": ["\ude00"]})
    assert bytes(lines) == b'{"a": "\\ud83d", "b": ["\\ude00"]}\n'


@pytest.mark.parametrize("row", [(0, 4, 0), (-1, 1, 0), (2, 1, 0), (0, 1, 1)])
def test_a_span_that_does_not_fit_is_refused(row):
    with pytest.raises(IndexError):
        Lines().add_with_spans({"text": "Ann"}, np.array([(*row, 0, 0, 0)], ROW), ["PER"], "p")
