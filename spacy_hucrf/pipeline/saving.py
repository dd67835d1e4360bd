"""Saves a pipeline without the words that it has met, which spaCy would list in clear."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from spacy import registry
from spacy.language import Language
from spacy.strings import StringStore

from ..base.configs import save_config

WITHOUT_WORDS = {"@callbacks": "spacy_hucrf.without_words.v1"}  # a block of a config


def save_pipeline(nlp: Language, folder: Path) -> None:
    """With no word in clear, and with a config whose patterns are as they were."""
    without_words(nlp).to_disk(folder)
    save_config(nlp.config, folder / "config.cfg")


def without_words(nlp: Language) -> Language:
    """A stand-in for `nlp`, whose `to_disk` writes only the strings of its components' labels."""
    stand_in = copy.copy(nlp)
    labels = [getattr(pipe, x, ()) for _, pipe in nlp.components for x in ("labels", "label_data")]
    stand_in.vocab = _Vocab(nlp.vocab, StringStore(_strings_in(labels)))  # type: ignore[assignment]
    return stand_in


@registry.callbacks(WITHOUT_WORDS["@callbacks"])
def create_without_words() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`."""
    return without_words


class _Vocab:
    """A second Vocab cannot serve: it would take over the vectors, and all their strings."""

    def __init__(self, vocab: Any, strings: StringStore) -> None:
        self._vocab, self._strings = vocab, strings

    def __getattr__(self, name: str) -> Any:
        return getattr(self._vocab, name)

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        self._vocab.to_disk(path, exclude=[*exclude, "strings"])
        self._strings.to_disk(path / "strings.json")


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _strings_in(list(value.items()))
    elif isinstance(value, list | tuple | set):
        for each in value:
            yield from _strings_in(each)
