"""Finds each word's senses from a sample of its contexts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ..base import progress, storage
from ..base.registry import registered
from . import sense_classes
from .lexicon import FIRST_WORD, SHAPES, Lexicon
from .projection import Projection
from .senses import Senses
from .settings import ClusterSettings
from .text import Text

_SAMPLE = 300  # contexts a word
_MIN_COUNT = 10
_MAX_SPLIT_WORDS = 60_000
_FUNCTION_WORDS = 200  # the most frequent words
_WORDS_A_FUNCTION_WORD = 250  # In a narrow domain, content words are among the most frequent.
_WORDS_A_TASK = 2_000

# A word's row and its contexts as [tokens, positions, width] give the centres of its senses.
_Split = Callable[[int, np.ndarray, ClusterSettings], np.ndarray]


def find_senses(text: Text, projection: Projection, settings: ClusterSettings) -> Senses:
    window = projection.window
    frequent = text.lexicon.counts >= _MIN_COUNT
    frequent[0] = frequent[_MAX_SPLIT_WORDS:] = False
    rows, columns = text.sample(window, frequent * _SAMPLE, settings.seed)
    distance = np.abs(np.delete(np.arange(-window.size, window.size + 1), window.size))
    weights = np.repeat(distance ** -float(settings.decay), window.n_columns // len(distance))
    split: _Split
    if settings.sense_test == "classes":
        class_of, table = sense_classes.score_contexts(projection, rows, columns, weights, settings)
        split = partial(sense_classes.split, class_of[:_MAX_SPLIT_WORDS])
    else:
        # The first dimension only says how frequent a context is.
        table = projection.contexts[:, 1 : settings.rank] * weights[:, None]
        split = registered("sense-kmeans")
    table = np.ascontiguousarray(table, np.float32)

    job = text.scratch / "contexts.hucrf"
    storage.write(job, "senses", {}, {"table": table, "rows": rows, "columns": columns})
    words = np.intersect1d(rows, _candidates(text.lexicon, settings.split))
    groups = [words[i : i + _WORDS_A_TASK] for i in range(0, len(words), _WORDS_A_TASK)]
    results = text.executor.map(partial(_split_words, job, split, settings), groups)
    found = [c for group in progress.track(results, "Finding senses", len(groups)) for c in group]
    n_senses = np.ones(len(text.lexicon), np.int32)
    n_senses[words] = [len(centres) for centres in found]
    centres = np.concatenate([table[:0], *(centres for centres in found if len(centres) > 1)])
    return Senses(window, n_senses, table, centres)


def _candidates(lexicon: Lexicon, which: str) -> np.ndarray:
    rows = np.arange(1, len(lexicon))
    if which == "content":
        n_function_words = min(_FUNCTION_WORDS, len(lexicon.words) // _WORDS_A_FUNCTION_WORD)
        return rows[(rows < FIRST_WORD) | (rows >= FIRST_WORD + n_function_words)]
    if which == "capitalised":
        return rows[[word[0].isupper() for word in (*(s[1:] for s in SHAPES), *lexicon.words)]]
    return rows


def _split_words(
    job: Path, split: _Split, settings: ClusterSettings, words: np.ndarray
) -> list[np.ndarray]:
    _, arrays = storage.read(job, "senses", mmap=True)
    starts, ends = np.searchsorted(arrays["rows"], np.stack([words, words + 1]).astype(np.int32))
    return [
        split(word, arrays["table"][arrays["columns"][start:end]], settings)
        for word, start, end in zip(words.tolist(), starts, ends, strict=True)
    ]
