"""Labels raw text with the rules' matches, and with what else is like them.

An unmatched word may be an entity that the rules lack. So each of three models is told nothing of a
third of the word types, matched or not, and then says which of those are entities. Of its finds,
the rules match some share. Where it is surest, that share is the rules' coverage, and it falls as
the model is pushed to find more. Finds are accepted until it falls, and doubted until there are as
many as the coverage says are missing. Only the rest of the text is O.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...base import progress
from ...base.batches import batched
from ...model.rules.forcing import any_within, tokens_within
from ...model.rules.matcher import SILENT, Rules
from ...model.targets import ANNOTATED_LABELS
from ...pipeline.rules import silent_tokens
from ..recipe import Recipe
from ..training import tagger_of
from .text import Labelling, word_types

FOLDS, EPOCHS, MIN_TOKENS = 3, 2, 200_000
TRAINER = {"word_dropout": 0.3, "entity_bias": 0.0, "init_V": 0.01, "init_shared": 0.12}
PUSHES = range(9)  # each is taken from the score of O
_COMMON = 0.5  # of the tokens, whose types are never hidden
_SHOWN = 2  # times the root of a word's count: how often it is labelled, so that rare ones tell
_RECALL = 0.1  # of the hidden matches, under which too little is found to measure
_PURITY = 0.85  # of the coverage, that the matched share of accepted finds must keep
# Rules that cover much seldom lack a frequent term. Each root of a word's count is taken as one
# chance to list it, and a find is dropped if to miss them all is less likely than this.
_UNLISTED = 0.08

_SPAN = np.dtype([("first", int), ("stop", int), ("label", int), ("push", int)])


class Spread(NamedTuple):
    docs: list[Doc]
    coverage: dict[str, float | None]  # for each label: the share of its words that the rules have


class _Words:
    """For each token: how often its word occurs, and the fold that hides it, or -1."""

    def __init__(self, docs: Sequence[Doc], rng: np.random.Generator) -> None:
        words, types = word_types(docs)
        keys, lower = np.unique(np.array(list(map(str.lower, words)), object), return_inverse=True)
        counts = np.bincount(types := lower[types])
        order = np.argsort(-counts, kind="stable")
        is_open = np.array([any(map(str.isalnum, word)) for word in keys])
        is_open[order[np.cumsum(counts[order]) <= _COMMON * len(types)]] = False
        self.counts = counts[types]
        self.folds = np.where(is_open, rng.integers(FOLDS, size=len(keys)), -1)[types]

    def rarest(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The token that stands for each span."""
        tokens, spans = tokens_within(first, stop)
        order = np.lexsort((self.counts[tokens], self.folds[tokens] < 0, spans))
        return tokens[order[np.searchsorted(spans, np.arange(len(first)))]]

    def weights(self, spans: np.ndarray) -> np.ndarray:
        return self.counts[self.rarest(spans["first"], spans["stop"])] ** -0.5


def spread(recipe: Recipe, docs: list[Doc], rules: Rules, seed: int) -> Spread:
    rng = np.random.default_rng(seed)
    found, words = rules.find_in(docs), _Words(docs, rng)
    is_matched = np.zeros(len(words.counts), bool)
    is_matched[tokens_within(found.first, found.stop)[0]] = True
    silent = silent_tokens(found)
    found = found.where(found.label != SILENT)
    matches = _spans(found.first, found.stop, found.label, 0)
    # A match is hidden and shown as a whole.
    leader = np.arange(len(is_matched))
    tokens, spans = tokens_within(found.first, found.stop)
    leader[tokens] = words.rarest(found.first, found.stop)[spans]
    folds, counts = words.folds[leader], words.counts[leader]

    recipe = Recipe(recipe.config, EPOCHS, MIN_TOKENS).trained_with(TRAINER)
    recipe = recipe.initialized(labels=rules.labels, rules=None)
    finds = []
    for fold in progress.track(range(FOLDS), "Learning what is like the matches", FOLDS):
        is_shown = (folds < 0) | (rng.random(len(folds))[leader] < _SHOWN / np.sqrt(counts))
        labelling = _labelling(docs, rules, [matches], np.flatnonzero((folds == fold) | ~is_shown))
        labelling.forget(silent)
        own = _finds(recipe, labelling.docs(), docs)
        finds.append(own[words.folds[words.rarest(own["first"], own["stop"])] == fold])
    every = np.concatenate(finds)
    hits = every[np.isin(_keys(every), _keys(matches))]
    new = every[~any_within(is_matched, every["first"], every["stop"])]
    hidden = matches[folds[matches["first"]] >= 0]

    coverage: dict[str, float | None] = {}
    accepted, doubted = [new[:0]], [new[:0]]
    for number, label in enumerate(rules.labels):
        *others, own = (spans[spans["label"] == number] for spans in (hidden, hits, new))
        totals = [np.bincount(x["push"], words.weights(x), len(PUSHES)) for x in (*others, own)]
        coverage[label], sure, unsure = _pushes(totals[0][0], *totals[1:])
        own = own[(1 - (coverage[label] or 0)) ** (1 / words.weights(own) - 1) >= _UNLISTED]
        accepted.append(own[own["push"] == sure])
        doubted.append(own[own["push"] <= unsure])
    unknown = np.concatenate(doubted)
    unknown = np.append(tokens_within(unknown["first"], unknown["stop"])[0], silent)
    taken = [_apart(np.concatenate(accepted)), matches]
    labelled = _labelling(docs, rules, taken, np.setdiff1d(unknown, _covered(taken))).docs()
    for doc in labelled:
        doc.user_data[ANNOTATED_LABELS] = rules.labels
    return Spread(labelled, coverage)


def _pushes(n_hidden: float, hits: np.ndarray, new: np.ndarray) -> tuple[float | None, int, int]:
    """A label's coverage, the push whose finds are accepted, and the last whose finds are doubted.

    hits, new: for each push, the weight of its finds that are hidden matches, and that touch none
    """
    if not hits.any():
        return None, -1, -1
    usable = hits >= min(_RECALL * n_hidden, hits.max() / 2)
    shares = np.where(usable, hits / np.maximum(hits + new, 1e-9), 0)
    coverage = float(shares.max())
    sure = int(np.flatnonzero(shares >= _PURITY * coverage)[-1])
    enough = np.flatnonzero(new >= n_hidden / coverage - n_hidden)
    return coverage, sure, max(sure, int(enough[0]) if len(enough) else len(new) - 1)


def _finds(recipe: Recipe, train: list[Doc], docs: list[Doc]) -> np.ndarray:
    """What a model of `train` finds in the Docs, at each push."""
    nlp = recipe.fit_quietly(train)
    tagger, finds, offset = tagger_of(nlp), [], 0
    tagger.confidence = True  # so that the emissions are kept
    for batch in batched(nlp.pipe(docs, disable=[tagger.name]), len, 5000):
        prediction, lengths = tagger.predict(batch).prediction, list(map(len, batch))
        emissions = prediction.emissions().copy()
        for push in PUSHES:
            pushed = emissions.copy()
            pushed[:, 0] -= push
            path = prediction.predictor.decoders[0].chain.viterbi(pushed, prediction.batch.bounds)
            own = prediction._replace(path=path, inner=()).spans([sum(lengths)])
            finds.append(_spans(own.first + offset, own.stop + offset, own.labels, push))
        offset += sum(lengths)
    return np.concatenate(finds)


def _labelling(
    docs: list[Doc], rules: Rules, entities: list[np.ndarray], unknown: np.ndarray
) -> Labelling:
    labelling = Labelling(docs, afresh=True)
    for spans in entities:
        labelling.mark(spans["first"], spans["stop"], [rules.labels[x] for x in spans["label"]])
    labelling.forget(unknown)
    return labelling


def _spans(first: np.ndarray, stop: np.ndarray, label: np.ndarray, push: int) -> np.ndarray:
    spans = np.empty(len(first), _SPAN)
    spans["first"], spans["stop"], spans["label"], spans["push"] = first, stop, label, push
    return spans


def _keys(spans: np.ndarray) -> np.ndarray:
    return (spans["first"] << 37) + (spans["stop"] << 10) + spans["label"]


def _covered(entities: list[np.ndarray]) -> np.ndarray:
    spans = np.concatenate(entities)
    return tokens_within(spans["first"], spans["stop"])[0]


def _apart(spans: np.ndarray) -> np.ndarray:
    """Those that overlap no earlier one, the longer of two that start together being earlier."""
    spans = spans[np.lexsort((-spans["stop"], spans["first"]))]
    return spans[spans["first"] >= np.maximum.accumulate(np.append(0, spans["stop"]))[:-1]]
