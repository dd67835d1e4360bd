"""A tagger's rules: what they force when it tags, and what labels take back from them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..base.batches import batched
from ..kernels._features import Batch
from ..model.features.featurizer import Tokens
from ..model.predictor import Constraint
from ..model.rules.matcher import SILENT, Matches, Rules
from ..model.scheme import Scheme
from ..model.targets import ANNOTATED_LABELS, ENTS, SCORED_LABELS, Target
from .gold import MODEL_LABELLED, joined, read_reference

_BATCH_TOKENS = 50_000


def forcing(
    rules: Rules | None,
    scheme: Scheme,
    tokens: Tokens,
    batch: Batch,
    docs: Sequence[Doc] = (),
    taken: np.ndarray | None = None,
) -> Constraint | None:
    """For `Predictor.predict`: makes each match an entity.

    taken: whether each token is annotated already, which no rule changes
    """
    if rules is None or not len((found := rules.find(tokens, docs)).first):
        return None
    first, stop = np.searchsorted(batch.origins, [found.first, found.stop])
    sequences = np.searchsorted(batch.bounds, [first, stop - 1], "right")
    usable = (found.label != SILENT) & (first < stop) & (sequences[0] == sequences[1])
    if taken is not None:
        usable &= ~any_within(taken, found.first, found.stop)
    if not usable.any():
        return None
    rows, of_match = tokens_within(first[usable], stop[usable])
    labels = _in_scheme(rules, scheme)[found.label[usable]][of_match]
    masks = scheme.masks[scheme.states(labels, np.diff(of_match, prepend=-1) > 0)]

    def force(emissions: np.ndarray) -> None:
        emissions[rows] += masks

    return force


@lru_cache(maxsize=8)
def _in_scheme(rules: Rules, scheme: Scheme) -> np.ndarray:
    return np.array(list(map(scheme.labels.index, rules.labels)))


def any_within(flags: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """For each of some spans."""
    totals = np.append(0, np.cumsum(flags))
    return totals[stop] > totals[first]


def tokens_within(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of some spans, and the span of each."""
    spans = np.repeat(np.arange(len(first)), sizes := stop - first)
    return np.arange(len(spans)) + (stop - np.cumsum(sizes))[spans], spans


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
