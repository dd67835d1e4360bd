"""Cross-validation: each labelled Doc meets a model that has not seen it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from spacy.language import Language
from spacy.tokens import Doc

from ...base import progress
from ...base.errors import HucrfError
from ...corpus.copies import copied, group_copies
from ...corpus.labelled.report import has_labels, label_counts
from ...corpus.labelled.split import Piece, pieces
from ...learning.recipe import Recipe
from ...learning.training import tagger_of
from ...model.intents import INTENT, intent_counts
from ...model.targets import TARGETS
from ...pipeline.settings import COMPONENT
from ...pipeline.tagger import HucrfTagger
from .. import models
from .unseen import unseen

FOLDS, MAX_FOLDS = 5, 20


@dataclass
class Fold:
    nlp: Language
    tagger: HucrfTagger
    held_out: list[int]  # indices of the Docs
    docs: list[Doc]  # those Docs
    train: list[Doc]

    @classmethod
    def calibrated(
        cls, nlp: Language, held_out: list[int], docs: list[Doc], train: list[Doc]
    ) -> "Fold":
        """Its confidences are fitted to what it holds out."""
        tagger = tagger_of(nlp)
        tagger.calibrate(models.before_tagging(nlp, tagger, docs))
        return cls(nlp, tagger, held_out, docs, train)

    @cached_property
    def unseen(self) -> list[Doc]:
        """To score on. Documents that are no copies of each other may still share sentences."""
        return unseen(self.docs, self.train, self.tagger.target).docs


class Folds:
    """docs: short enough to be shared out evenly, as `pieces_for` makes them

    extra: more Docs, that are only trained on, and not by a fold that holds out a copy
    """

    def __init__(
        self, recipe: Recipe, docs: Sequence[Doc], n: int, seed: int, extra: Sequence[Doc] = ()
    ) -> None:
        self.docs, self.parts = docs, share_out(docs, n, seed)
        self.target = TARGETS[recipe.config["components"][COMPONENT]["target"]]
        self.extra = list(extra)
        if not has_labels(every := [*docs, *extra], self.target):
            raise HucrfError(f"The data has no {self.target} labels. Check --target.")
        labels = sorted(label_counts(every, self.target))
        self.scored = self.target if labels else INTENT
        self._recipe = recipe
        self._all = {
            "labels": labels,
            "intents": sorted(intent_counts(every)),
        }  # a fold may lack some

    def __len__(self) -> int:
        return len(self.parts)

    def __iter__(self) -> Iterator[Fold]:
        for held_out in progress.track(self.parts, "Cross-validating", len(self)):
            others = [self.docs[i] for part in self.parts if part is not held_out for i in part]
            docs = [self.docs[i] for i in held_out]
            extra = zip(self.extra, copied(self.extra, docs), strict=True)
            train = others + [doc for doc, is_copy in extra if not is_copy]
            yield Fold.calibrated(self.fit(train), held_out, docs, train)

    def fit(self, train: list[Doc], recipe: Recipe | None = None) -> Language:
        """recipe: in place of the folds' own"""
        return (recipe or self._recipe).initialized(**self._all).fit_quietly(train)


def pieces_for(docs: Sequence[Doc], n_folds: int) -> list[Piece]:
    """Only a document that would overfill a fold is cut."""
    return pieces(docs, 1.5 / n_folds)


def can_fold(docs: Sequence[Doc]) -> bool:
    return len(group_copies(docs, at_least=2)) > 1


def share_out(docs: Sequence[Doc], n: int, seed: int) -> list[list[int]]:
    """Up to n parts of about as many tokens. Copies and near copies land in the same part."""
    groups = group_copies(docs, at_least=2)
    if len(groups) < 2:
        raise HucrfError(
            "The labelled data has only one distinct sentence, too few to cross-validate. Label "
            "more, or check that its sentences are separated (by blank lines, in a column file)."
        )
    parts: list[list[int]] = [[] for _ in range(min(n, len(groups)))]
    sizes = [0] * len(parts)
    for group in random.Random(seed).sample(groups, len(groups)):
        smallest = sizes.index(min(sizes))
        parts[smallest] += group
        sizes[smallest] += sum(len(docs[i]) for i in group)
    return parts
