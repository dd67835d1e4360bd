"""Lists of names, matched as whole phrases whatever their case and their tokens.

A phrase is a run of atoms: its words, its numbers and its other characters one by one. Its hash is
a polynomial in theirs, so "St." then "Albans" gives the same as "ST", "." and "ALBANS".
Saved models depend on all this exactly.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ...base.storage import Arrays
from ..spelling import normalise
from ._atoms import BASE, hash_atoms
from ._spelling import without_digits

if TYPE_CHECKING:
    from spacy.tokens import Doc

# What capitals lose: Turkish has two i's, and Greek drops its accents. Also the curly apostrophe.
_ALIKE = str.maketrans("\u0131άέήίόύώ\u2019", "iαεηιουω'", "\u0307")


def phrase_steps(texts: list[str]) -> np.ndarray:
    return steps_of(*_hash_without_digits(texts))


def steps_of(prefixes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(texts, 2): a phrase's hash goes on over a text by times the first, plus the second."""
    whole = np.append(np.uint64(0), prefixes)[lengths.cumsum()] * (lengths > 0)
    return np.column_stack([BASE ** lengths.astype(np.uint64), whole])


def hash_lexicon(texts: Iterable[str], tokenizer: Callable[[str], "Doc"]) -> Arrays:
    """Hash the `phrases`, and all their `beginnings`."""
    spelt = {spelling for text in set(texts) for spelling in spellings(text, tokenizer)}
    prefixes, lengths = _hash_without_digits(list(spelt))
    phrases = prefixes[lengths.cumsum()[lengths > 0] - 1]
    return {"beginnings": np.unique(prefixes), "phrases": np.unique(phrases)}


def spellings(text: str, tokenizer: Callable[[str], "Doc"]) -> list[str]:
    """The tokenizer matters only where it cuts inside an atom, as in "do" and "n't"."""
    from ..text.absent import tokenised

    written = " ".join(normalise(text).split())
    return [written, " ".join(token.text for token in tokenised(tokenizer(written)))]


def folded(texts: list[str]) -> list[str]:
    return [x.lower() if x.isascii() else x.casefold().translate(_ALIKE) for x in texts]


def _hash_without_digits(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    return hash_atoms(folded([normalise(without_digits(text)) for text in texts]))
