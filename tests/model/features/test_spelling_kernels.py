"""The compiled attributes against their definitions, on which saved models depend."""

import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_hucrf.kernels._table import hash_strings
from spacy_hucrf.model.features import _spelling

WORDS = st.text() | st.text("aBǅß字é\u0301-_7٣²\n <>😀", max_size=20)


def plain_shape(word):
    kinds = "".join(
        "X" if c.isupper() else "x" if c.islower() else "a" if c.isalpha() else c
        for c in word[:200]
        if not unicodedata.category(c).startswith("M")
    )
    return re.sub(r"(?s)(.)\1+", r"\1", kinds)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(WORDS, st.sampled_from([1, 1, 1, 30]), st.integers(1, 9))
def test_each_equals_its_definition(word, times, size):
    word *= times
    assert _spelling.shape(word) == plain_shape(word)
    assert _spelling.zero_digits([word]) == [re.sub(r"\d", "0", word)]
    assert _spelling.last_part(word) == [*re.findall(r"[^\W_]+$", word[-50:]), ""][0]
    assert _spelling.hash_affixes([word], size) == hash_strings([word[:size]])
    assert _spelling.hash_affixes([word], -size) == hash_strings([word[-size:]])
    grams = [f"<{word}>"[i : i + size] for i in range(12)]
    expected = hash_strings([gram if len(gram) == size else None for gram in grams])
    assert _spelling.hash_ngrams([word], size, 12).tolist() == [expected.tolist()]
