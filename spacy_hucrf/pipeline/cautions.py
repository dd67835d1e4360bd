"""Warnings of uses that run without an error and give a poor tagger. Each is given once."""

import inspect
import math
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import warn
from ..features.token_attributes import read_given
from .decoding import spell_from
from .gold import ANNOTATED_LABELS, Gold
from .survey import Reason, groups, lost_gold

# How many entities of new labels may come in a row before the old labels are taken to be missing:
# right after loading, once the data has shown an old label, and if the same Docs then come round
# again. Mixed data has short runs too.
_RUN_AFTER_LOADING, _RUN_IN_TRAINING, _RUN_OF_EPOCHS = 5, 100, 20
_UNVARYING_TOKENS = 20_000


class LostGold:
    """Counts the gold that the model can never predict."""

    def __init__(self, name: str, target: str, normalises: bool) -> None:
        self._name, self._target, self._normalises = name, target, normalises
        self._told: set[Reason] = set()
        self._seen: weakref.WeakSet[Doc] = weakref.WeakSet()

    def check(self, examples: Iterable[Example], spans_key: str | None, where: str) -> None:
        counts: Counter[Reason] = Counter()
        for group in groups(eg for eg in examples if eg.reference not in self._seen):
            counts += lost_gold(group, self._target, spans_key, self._normalises)
            self._seen.update(example.reference for example in group)
        for (what, cure), count in counts.items():
            if (what, cure) not in self._told:
                self._told.add((what, cure))
                warn(f"'{self._name}' can never predict {what}: {count:,} in {where}. {cure}")


class Forgetting:
    """Notices data that marks only labels that are new to a trained model."""

    def __init__(self, name: str, labels: Collection[str], loaded: bool) -> None:
        self._name, self._old = name, set(labels)
        self._run, self._limit = 0, _RUN_AFTER_LOADING if loaded else math.inf
        self._new: set[str] = set()
        self._texts: set[int] = set()  # hashes, of the run's Docs
        self._told = False

    def check(self, examples: Sequence[Example], gold: Gold) -> None:
        """For a batch without the setting `annotated_labels`."""
        if self._told:
            return
        references = [example.reference for example in examples]
        whole = [doc.user_data.get(ANNOTATED_LABELS) is None for doc in references]
        entities = gold.known & gold.begins & (gold.labels != 0)
        labels = spell_from(references, np.unique(gold.labels[entities]).tolist())
        if not self._old.isdisjoint(labels):
            self._run, self._limit = 0, _RUN_IN_TRAINING
            self._texts.clear()
            return
        texts = {hash(doc.to_array("ORTH").tobytes()) for doc in references}
        if texts <= self._texts and self._limit == _RUN_IN_TRAINING:  # an epoch has gone by
            self._limit = _RUN_OF_EPOCHS
        if len(self._texts) < _RUN_IN_TRAINING:
            self._texts |= texts
        self._new.update(labels)
        in_whole = np.repeat(whole, [len(example.predicted) for example in examples])
        if (in_whole & gold.known & (gold.labels == 0)).any():  # only an O unteaches
            self._run += int((in_whole & entities).sum())
        if self._run >= self._limit:
            self._told = True
            warn(
                f"The data for '{self._name}' has new labels ({', '.join(sorted(self._new))}) and "
                f"none of the model's own ({', '.join(sorted(self._old)):.200}), so training will "
                "unlearn those. If the data is annotated for the new labels alone, load the model "
                f"again with the setting `annotated_labels` = {sorted(self._new)}. Otherwise "
                "mix in examples of the old labels."
            )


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
    if getattr(pipe, "target", "ents") != "ents" or getattr(pipe, "spans_key", None):
        return False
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
