"""Tagging lists of strings, for callers who have no `Doc`s."""

import itertools
from collections.abc import Iterable, Sequence, Sized
from typing import Any

from spacy.util import minibatch
from spacy.vocab import Vocab

from ..base.errors import HucrfError
from ..model.features.featurizer import Tokens
from ..model.predictor import Predictor
from ..model.rules.forcing import forcing
from ..model.rules.matcher import Rules
from .states import States

SENTENCES_A_CALL = 256


def tag_words(
    predictor: Predictor,
    states: States,
    rules: Rules | None,
    sentences: Iterable[Sequence[str]],
    vocab: Vocab,
) -> list[list[str]]:
    for name in predictor.featurizer.given:
        raise HucrfError(
            f"The tagger's templates read the token's `{name}`, which lists of words do not have. "
            "Make Docs, and use `nlp.pipe`."
        )
    results: list[list[str]] = []
    for group in minibatch(sentences, SENTENCES_A_CALL):
        batch = predictor.batch(tokens := Tokens.of_words(_checked(group), vocab))
        force = forcing(rules, states.scheme, tokens, batch)
        path = predictor.predict(batch, None, [force]).path
        results += by_sentence(states.names(batch, path), group)
    return results


def by_sentence(values: list[Any], sentences: Iterable[Sized]) -> list[list[Any]]:
    stream = iter(values)
    return [list(itertools.islice(stream, len(sentence))) for sentence in sentences]


def _checked(group: list[Sequence[str]]) -> Sequence[Sequence[str]]:
    if all(issubclass(kind, Sized) and not issubclass(kind, str) for kind in set(map(type, group))):
        kinds = set(map(type, itertools.chain.from_iterable(group)))
        if all(issubclass(kind, str) for kind in kinds):  # numpy has strings of its own
            return group if kinds <= {str} else [list(map(str, words)) for words in group]
    raise HucrfError('Pass a list of sentences, each a list of strings: [["Hi", "Ann"]].')
