"""Shows the trainer text as users will pass it: unsplit, lower-cased or in capitals."""

from collections.abc import Callable

import numpy as np
from spacy.tokens import Doc

from ..kernels._table import Table
from ..model.features.featurizer import Spell
from ..model.features.token_attributes import spell_from
from ..model.settings import TrainerSettings

# A recased word's key is its own key with these bits flipped, so it is cached like any other.
_LOWER, _UPPER = 0x5BD1E9955BD1E995, 0x27D4EB2F165667C5
_RECASINGS: dict[int, Callable[[str], str]] = {_LOWER: str.lower, _UPPER: str.upper}


def augment(
    words: np.ndarray,
    starts: np.ndarray,
    docs: list[Doc],
    settings: TrainerSettings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, list[int], Spell]:
    """The tokens, document lengths and speller of a batch, after random changes."""
    ends = np.cumsum([len(doc) for doc in docs])
    starts = starts.copy()
    starts[0] = starts[ends[:-1]] = True
    sentence = np.cumsum(starts) - 1
    n_sentences = sentence[-1] + 1

    draws = rng.random(n_sentences)
    salts = np.zeros(n_sentences, np.uint64)
    salts[draws < settings.lowercase] = _LOWER
    salts[1 - draws < settings.uppercase] = _UPPER

    # A Doc that is a lone sentence may be joined to the one before, as sentences in a Doc are.
    joined = (rng.random(n_sentences) < settings.join)[sentence]
    lone = sentence[ends[1:] - 1] == sentence[ends[:-1]]
    ends = ends[np.append(~(lone & joined[ends[:-1]]), True)]

    salted = words ^ salts[sentence]

    def spell(keys: list[int]) -> list[str]:
        table = Table(salted)
        places = np.empty(table.size, np.intp)
        places[table.find(salted)] = np.arange(len(salted))
        places = places[table.find(np.array(keys, np.uint64))]
        texts = spell_from(docs, words[places].tolist())
        recasings = [_RECASINGS.get(salt, str) for salt in salts[sentence[places]].tolist()]
        return [recase(text) for recase, text in zip(recasings, texts, strict=True)]

    tokens = np.column_stack([salted, (starts & ~joined).astype(np.uint64)])
    return tokens, np.diff(ends, prepend=0).tolist(), spell
