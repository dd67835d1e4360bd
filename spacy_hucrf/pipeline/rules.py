"""What labels take back from a tagger's rules."""

from collections.abc import Iterable

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..base.batches import batched
from ..model.rules.forcing import any_within, tokens_within
from ..model.rules.matcher import SILENT, Matches, Rules
from ..model.targets import ANNOTATED_LABELS, ENTS, SCORED_LABELS, Target
from .gold import MODEL_LABELLED, joined, read_reference

_BATCH_TOKENS = 50_000


def silent_tokens(found: Matches) -> np.ndarray:
    """Those of the matches that are left to the model."""
    silent = found.where(found.label == SILENT)
    return tokens_within(silent.first, silent.stop)[0]


def overruled(rules: Rules, labelled: Iterable[Doc], target: Target = ENTS) -> Rules:
    """The model is to decide on any words that a rule matches and that are labelled otherwise.

    So it is on all the matches of a rule that is wrong more often than right. A label that the
    data never has is taken to be one that it does not mark. Only the user's own labels count.
    """
    own = (doc for doc in labelled if MODEL_LABELLED not in doc.user_data)
    parts = [_judged(rules, docs, target) for docs in batched(own, len, _BATCH_TOKENS)]
    if not parts:
        return rules
    *columns, agrees, is_outside, seen = map(np.concatenate, zip(*parts, strict=True))
    found, ids = Matches(*columns), _ids(rules)
    is_wrong = ~agrees & (~is_outside | np.isin(ids[found.label], seen))
    n = len(rules.arrays["label_of"])
    wrong, right = (np.bincount(found.rule[x], minlength=n) for x in (is_wrong, agrees))
    return rules.silenced(found.key[is_wrong], np.flatnonzero(wrong > right))


def _ids(rules: Rules) -> np.ndarray:
    return np.array(list(map(get_string_id, rules.labels)), np.uint64)


def _judged(rules: Rules, docs: list[Doc], target: Target) -> tuple[np.ndarray, ...]:
    """The matches on which labels speak, whether they agree, whether they are O, and all labels."""
    gold = joined(read_reference(doc, target) for doc in docs)
    found, edges = rules.find_in(docs), np.cumsum(list(map(len, docs)))
    first, stop = found.first, found.stop
    begins = np.append(gold.begins | (gold.labels == 0), True)
    agrees = (gold.labels[first] == _ids(rules)[found.label]) & begins[first] & begins[stop]
    agrees &= ~any_within(begins, first + 1, stop)
    is_outside = ~any_within(gold.labels != 0, first, stop)
    speak = (found.label != SILENT) & ~any_within(~gold.known, first, stop)
    for i in np.flatnonzero(speak & is_outside):
        own = docs[np.searchsorted(edges, first[i], "right")].user_data
        marked = own.get(ANNOTATED_LABELS, own.get(SCORED_LABELS))
        speak[i] = marked is None or rules.labels[found.label[i]] in marked
    return *found.where(speak), agrees[speak], is_outside[speak], np.unique(gold.labels)
