"""Puts the labels that come from rules together with the user's own, which win."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ...model.rules.matcher import SILENT, Rules
from ...pipeline.rules import overruled, silent_tokens
from ..model_labels import gold_repeats, mark_as_model_labelled
from .text import Labelling

RULED_EPOCHS, RULED_MIN_TOKENS = 3, 300_000
RULED_TEACHER = {"entity_bias": 1.0}  # its labels lack some entities


def beside(rules: Rules, ruled: Sequence[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """Copies of `ruled`, in which the matches that `labelled` overrules are unknown."""
    found, labelling = overruled(rules, labelled).find_in(ruled), Labelling(ruled)
    labelling.forget(silent_tokens(found))
    mark_as_model_labelled(docs := labelling.docs(), labelled)
    return docs


def mixed(rules: Rules, ruled: Sequence[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """All that a model of the rules and the labels learns from."""
    return [*beside(rules, ruled, labelled), *repeated(rules, ruled, labelled)]


def repeated(rules: Rules, ruled: Sequence[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """The labelled Docs, with the matches of any label that they do not mark."""
    completed = with_matches(rules, labelled, labelled) if labelled else []
    return completed * gold_repeats(ruled, labelled)


def with_matches(rules: Rules, taught: Sequence[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """Copies of `taught`, with every match marked that `labelled` does not overrule."""
    found, labelling = overruled(rules, labelled).find_in(taught), Labelling(taught)
    found = found.where(found.label != SILENT)
    labelling.mark(found.first, found.stop, [rules.labels[label] for label in found.label])
    return labelling.docs()
