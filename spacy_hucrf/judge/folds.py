"""Cross-validation: each labelled Doc meets a model that has not seen it."""

import random
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from .. import progress
from ..corpus.labelled.report import label_counts
from ..corpus.labelled.split import Piece, pieces
from ..corpus.overlap import letters
from ..errors import HucrfError, HucrfWarning
from ..pipeline.tagger import HucrfTagger
from ..recipe import Recipe
from ..workflow import models
from ..workflow.layout import COMPONENT

FOLDS, MAX_FOLDS = 5, 20
# Where the folds' score is not the result, they train for less long.
QUICK: dict[str, Any] = {"epochs": 3, "min_tokens": 400_000}


class Fold(NamedTuple):
    nlp: Language
    tagger: HucrfTagger
    held_out: list[int]  # indices of the Docs
    train: list[Doc]


class Folds:
    """docs: short enough to be shared out evenly, as `pieces_for` makes them

    extra: more Docs, that are only trained on
    """

    def __init__(
        self, recipe: Recipe, docs: Sequence[Doc], n: int, seed: int, extra: Sequence[Doc] = ()
    ) -> None:
        self.docs, self.parts = docs, share_out(docs, n, seed)
        self.target = recipe.config["components"][COMPONENT]["target"]
        self.extra = list(extra)
        if not (labels := sorted(label_counts([*docs, *extra], self.target))):
            raise HucrfError(f"The data has no {self.target} labels. Check --target.")
        self._recipe = recipe.initialized(labels=labels)  # some folds may lack some

    def __len__(self) -> int:
        return len(self.parts)

    def __iter__(self) -> Iterator[Fold]:
        """Each fold's confidences are calibrated on what it holds out."""
        for held_out in progress.track(self.parts, "Cross-validating", len(self)):
            others = [self.docs[i] for part in self.parts if part is not held_out for i in part]
            nlp = self.fit(train := others + self.extra)
            tagger: Any = nlp.get_pipe(COMPONENT)
            tagger.calibrate(models.before_tagging(nlp, tagger, [self.docs[i] for i in held_out]))
            yield Fold(nlp, tagger, held_out, train)

    def fit(self, train: list[Doc]) -> Language:
        with warnings.catch_warnings(), progress.shown(False):
            warnings.simplefilter("ignore", HucrfWarning)
            return self._recipe.fit(train)


def pieces_for(docs: Sequence[Doc], n_folds: int) -> list[Piece]:
    """Only a document that would overfill a fold is cut."""
    return pieces(docs, 1.5 / n_folds)


def _text(doc: Doc) -> str:
    return letters(text := doc.text) or text


def can_fold(docs: Sequence[Doc]) -> bool:
    return len(set(map(_text, docs))) > 1


def share_out(docs: Sequence[Doc], n: int, seed: int) -> list[list[int]]:
    """Up to n parts of about as many tokens. Copies of a text land in the same part."""
    groups: dict[str, list[int]] = {}
    for i, doc in enumerate(docs):
        groups.setdefault(_text(doc), []).append(i)
    if len(groups) < 2:
        raise HucrfError(
            "The labelled data has only one distinct sentence, too few to cross-validate. Label "
            "more, or check that its sentences are separated (by blank lines, in a column file)."
        )
    parts: list[list[int]] = [[] for _ in range(min(n, len(groups)))]
    sizes = [0] * len(parts)
    for group in random.Random(seed).sample(list(groups.values()), len(groups)):
        smallest = sizes.index(min(sizes))
        parts[smallest] += group
        sizes[smallest] += sum(len(docs[i]) for i in group)
    return parts
