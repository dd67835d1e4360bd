"""The compiled attributes against their definitions, on which saved models depend."""

import re
import unicodedata
from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_hucrf.kernels._table import hash_strings
from spacy_hucrf.model.features import _spelling
from spacy_hucrf.model.features.featurizer import Featurizer, Tokens
from spacy_hucrf.model.features.templates import parse_templates

WORDS = st.text() | st.text("aBǅß字é\u0301-_7٣²\n <>😀", max_size=20)


def plain_shape(word):
    kinds = "".join(
        "X" if c.isupper() else "x" if c.islower() else "a" if c.isalpha() else c
        for c in word[:200]
        if not unicodedata.category(c).startswith("M")
    )
    return re.sub(r"(?s)(.)\1+", r"\1", kinds)


@cache
def featurizer_of(*names):
    return Featurizer(parse_templates([f"{name}[0]" for name in names]), {}, normalises=False)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(WORDS, st.sampled_from([1, 1, 1, 30]), st.integers(1, 9))
def test_each_equals_its_definition(word, times, size):
    word *= times
    assert _spelling.shape(word) == plain_shape(word)
    assert _spelling.last_part(word) == [*re.findall(r"[^\W_]+$", word[-50:]), ""][0]
    plain = re.sub(r"\d", "0", word)
    lower = plain.lower()
    grams = [f"<{lower}>"[i : i + size] for i in range(12)]
    expected = {
        "lower": [lower],
        "word": [plain],
        "shape": [plain_shape(plain)],
        f"prefix{size}": [plain[:size]],
        f"suffix{size}": [lower[-size:]],
        f"chars{size}": [gram if len(gram) == size else None for gram in grams],
    }
    featurizer = featurizer_of(*expected)
    words = featurizer.batch(Tokens.of_words([[word]], None), 16).words
    row = np.asarray(words.attributes)[words.table.find(hash_strings([word]))[0]]
    for name, strings in expected.items():
        assert row[featurizer.columns[name]].tolist() == hash_strings(strings).tolist(), name
