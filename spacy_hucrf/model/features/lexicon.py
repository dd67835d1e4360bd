"""Lists of names, matched as whole phrases whatever their case and their tokens.

A phrase is a run of atoms: its words, its numbers and its other characters one by one. Its hash is
a polynomial in theirs, so "St." then "Albans" gives the same as "ST", "." and "ALBANS".
Saved models depend on all this exactly.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np
from spacy.tokens import Doc

from ...base.storage import Arrays
from ...kernels._table import hash_strings
from ..spelling import normalise
from ..text.absent import tokenised
from ._spelling import zero_digits

_BASE = np.uint64(0x9E3779B97F4A7C15)
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces to show their words.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_ATOM = re.compile(rf"0+|[^\W0_{_UNSPACED}]+|\S")
# What capitals lose: Turkish has two i's, and Greek drops its accents. Also the curly apostrophe.
_ALIKE = str.maketrans("\u0131άέήίόύώ\u2019", "iαεηιουω'", "\u0307")


def phrase_steps(texts: list[str]) -> np.ndarray:
    """(texts, 2): a phrase's hash goes on over a text by times the first, plus the second."""
    prefixes, lengths = _hash_atoms(texts)
    whole = np.append(np.uint64(0), prefixes)[lengths.cumsum()] * (lengths > 0)
    return np.column_stack([_BASE ** lengths.astype(np.uint64), whole])


def hash_lexicon(texts: Iterable[str], tokenizer: Callable[[str], Doc]) -> Arrays:
    """Hash the `phrases`, and all their `beginnings`.

    The tokenizer matters only where it cuts inside an atom, as in "do" and "n't".
    """
    written = {" ".join(normalise(text).split()) for text in texts}
    cut = {" ".join(token.text for token in tokenised(tokenizer(text))) for text in written}
    prefixes, lengths = _hash_atoms(list(written | cut))
    phrases = prefixes[lengths.cumsum()[lengths > 0] - 1]
    return {"beginnings": np.unique(prefixes), "phrases": np.unique(phrases)}


def _hash_atoms(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each text up to each of its atoms, and how many atoms each has."""
    folded = (normalise(text).casefold().translate(_ALIKE) for text in zero_digits(texts))
    atoms = list(map(_ATOM.findall, folded))
    lengths = np.array(list(map(len, atoms)), np.intp)
    hashes = hash_strings([atom for own in atoms for atom in own])
    starts, longer = lengths.cumsum() - lengths, np.arange(len(texts))
    for i in range(1, lengths.max(initial=0)):
        longer = longer[lengths[longer] > i]
        hashes[starts[longer] + i] += hashes[starts[longer] + i - 1] * _BASE
    return hashes, lengths
