"""Warnings of uses that run without an error and give a poor tagger. Each is given once."""

import inspect
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..base.errors import warn
from ..model.features.token_attributes import read_given
from ..model.targets import Target
from .survey import Reason, groups, lost_gold

_UNVARYING_TOKENS = 20_000


class LostGold:
    """Counts the gold that the model can never predict."""

    def __init__(self, name: str, target: Target, normalises: bool) -> None:
        self._name, self._target, self._normalises = name, target, normalises
        self._told: set[Reason] = set()
        self._seen: weakref.WeakSet[Doc] = weakref.WeakSet()

    def check(self, examples: Iterable[Example], where: str) -> None:
        counts: Counter[Reason] = Counter()
        for group in groups(eg for eg in examples if eg.reference not in self._seen):
            counts += lost_gold(group, self._target, self._normalises)
            self._seen.update(example.reference for example in group)
        for (what, cure), count in counts.items():
            if (what, cure) not in self._told:
                self._told.add((what, cure))
                warn(f"'{self._name}' can never predict {what}: {count:,} in {where}. {cure}")


class Unvarying:
    """Notices an attribute that keeps one value, as an extension does if nothing sets it."""

    def __init__(self, name: str, requires: Iterable[str]) -> None:
        self._name, self._n_tokens = name, 0
        self._seen: dict[str, set[int]] = {x.removeprefix("token."): set() for x in requires}

    def check(self, examples: Sequence[Example]) -> None:
        if not self._seen:
            return
        values = read_given([example.predicted for example in examples], list(self._seen))
        self._n_tokens += len(values)
        for (attribute, seen), column in zip(list(self._seen.items()), values.T, strict=True):
            seen.update(np.unique(column).tolist())
            if len(seen) > 1 or self._n_tokens >= _UNVARYING_TOKENS:
                del self._seen[attribute]
            if len(seen) == 1 and self._n_tokens >= _UNVARYING_TOKENS:
                warn(
                    f"'{self._name}' reads token.{attribute}, which has had one value in "
                    f"{self._n_tokens:,} tokens of training. If a component sets it, list that in "
                    "`annotating_components`."
                )


def warn_if_boxed_in(tagger: Any) -> bool:
    """Warn if a statistical component before `tagger` has set the entities that it must keep.

    Those of a rule are meant to be kept, and a Doc does not say which kind it has.
    """
    nlp, disabled = _calling_pipeline()
    pipes = [pipe for pipe in nlp.pipeline if pipe[0] not in disabled] if nlp else []
    place = next((i for i, (_, pipe) in enumerate(pipes) if pipe is tagger), 0)
    for name, pipe in pipes[:place]:
        if nlp and _predicts_entities(nlp, name, pipe):
            warn(
                f"'{pipes[place][0]}' runs after '{name}', and must keep that component's "
                "entities, so it can tag only the words that are left. To replace them, set "
                f'`overwrite` = true, or remove "{name}" (exclude=["{name}"]). To go first, add '
                f'it with before="{name}". To keep both, set `spans_key`.'
            )
            return True
    return False


def _predicts_entities(nlp: Language, name: str, pipe: Any) -> bool:
    if isinstance(target := getattr(pipe, "target", None), Target):
        return "doc.ents" in target.assigns()
    trained = getattr(pipe, "is_trainable", False)
    return name == "ner" or (trained and "doc.ents" in nlp.get_pipe_meta(name).assigns)


def _calling_pipeline() -> tuple[Language | None, Collection[str]]:
    """The pipeline that is running this code, and the components that it was told to skip.

    spaCy never tells a component which pipeline it is in: a sourced one was made by another.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__") == Language.__module__:
            names = frame.f_locals
            if isinstance(names.get("self"), Language):
                return names["self"], names.get("disable") or ()
    return None, ()
