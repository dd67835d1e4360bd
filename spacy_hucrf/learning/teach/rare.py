"""Marks the words of a teacher's text that a student must not remember."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ...model.features.words import MIN_COUNT
from ...pipeline.gold import RARE_TOKENS


def mark_rare_tokens(taught: Sequence[Doc], labelled: Sequence[Doc]) -> None:
    """Those whose words are rare in the `taught` text, and absent from the `labelled`."""
    words = np.concatenate([doc.to_array("ORTH") for doc in taught])
    _, places, counts = np.unique(words, return_inverse=True, return_counts=True)
    known = np.concatenate([doc.to_array("ORTH") for doc in labelled])
    is_rare = (counts[places] < MIN_COUNT) & ~np.isin(words, known)
    ends = np.cumsum(list(map(len, taught)))
    for doc, own in zip(taught, np.split(is_rare, ends[:-1]), strict=True):
        if own.any():
            doc.user_data[RARE_TOKENS] = np.flatnonzero(own).tolist()
