"""How text that a teacher or rules have labelled is put together with the user's own."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..model.features.words import MIN_COUNT
from ..pipeline.gold import MODEL_LABELLED, RARE_TOKENS

GOLD_SHARE = 1 / 8  # of the teacher's tokens, that the gold ones are repeated to reach
MAX_REPEATS = 8


def gold_repeats(taught: Sequence[Doc], labelled: Sequence[Doc]) -> int:
    repeats = round(GOLD_SHARE * sum(map(len, taught)) / max(sum(map(len, labelled)), 1))
    return min(max(repeats, 1), MAX_REPEATS)


def mark_as_model_labelled(taught: Sequence[Doc], labelled: Sequence[Doc]) -> None:
    """Also mark their words that are rare, and not in `labelled`. A student must not keep those."""
    words = np.concatenate([doc.to_array("ORTH") for doc in taught])
    _, places, counts = np.unique(words, return_inverse=True, return_counts=True)
    known = np.concatenate([words[:0], *(doc.to_array("ORTH") for doc in labelled)])
    is_rare = (counts[places] < MIN_COUNT) & ~np.isin(words, known)
    ends = np.cumsum(list(map(len, taught)))
    for doc, own in zip(taught, np.split(is_rare, ends[:-1]), strict=True):
        doc.user_data[MODEL_LABELLED] = True
        if own.any():
            doc.user_data[RARE_TOKENS] = np.flatnonzero(own).tolist()
