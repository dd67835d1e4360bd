"""Lists of names, matched as whole phrases whatever their case."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from .._table import hash_prefixes, hash_strings
from ..errors import HucrfError
from ..spelling import decompose, normalise
from ..storage import Arrays
from .attributes import Forms
from .lexicon_file import read_entries


def read_lexicon(path: Path, tokenizer: Callable[[str], Doc]) -> Arrays:
    """Hash a file's `entries`, and all their `prefixes`, as a model that normalises reads them.

    An entry matches as the tokenizer splits it and as white space does, since gold tokens may
    follow either. The tokenizer may split each of its spellings differently.
    """
    splits: set[tuple[str, ...]] = set()
    for entry in read_entries(path):
        for spelling in {entry, normalise(entry), decompose(normalise(entry))}:
            if words := spelling.split():
                splits.add(tuple(words))
                splits.add(tuple(token.text for token in tokenizer(" ".join(words))))
    entries = {tuple(filter(str.strip, map(normalise, split))) for split in splits} - {()}
    if not entries:
        raise HucrfError(f"The lexicon {path} is empty. Give it one entry a line.")
    lengths = np.array([len(entry) for entry in entries], np.int32)
    lowers = Forms.of([word for entry in entries for word in entry]).lowers
    prefixes = hash_prefixes(hash_strings(lowers), lengths)
    return {"prefixes": np.unique(prefixes), "entries": np.unique(prefixes[lengths.cumsum() - 1])}
