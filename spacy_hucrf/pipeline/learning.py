"""One update of a model from a batch of `Example`s."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise

import numpy as np
from spacy.tokens import Span
from spacy.training import Example

from ..kernels._features import Batch
from ..model.hucrf import Hucrf
from ..model.intents import intent_of
from ..model.nesting import holding_spans
from ..model.rules.forcing import tokens_within
from ..model.targets import ANNOTATED_LABELS
from .augment import augment
from .gold import RARE_TOKENS, Gold, GoldMasks, label_indices, rare_words
from .requests import balanced, swapped
from .unmarked import Unmarked

MAX_SEQUENCE = 256  # tokens in one update; a longer sentence is cut, outside any entity
ROWS_A_TOKEN = 32  # room for new features; one that finds none gets its row in a later batch


def learn(
    model: Hucrf,
    examples: Sequence[Example],
    layers: list[Gold],
    label_ids: np.ndarray,
    annotated: Collection[str] | None,
    negatives: list[tuple[int, Span]],
    unmarked: Unmarked | None,
    encoded: np.ndarray | None = None,
    d_encoded: np.ndarray | None = None,
) -> float:
    """Update on each sentence, in random order, and return the loss.

    unmarked: for a model that was trained on other data, which may have marked more labels
    encoded: an encoder's row for each token
    d_encoded: where to put the loss's gradient in those, if the encoder takes one
    """
    rng, settings = model.random(1), model.settings
    sources = np.arange(len(layers[0].words))  # of each token, among those that were given
    if model.intents:
        settings = replace(settings, join=0)
        examples, layers, sources = _varied(model, examples, layers, rng)
    docs, gold = [example.predicted for example in examples], layers[0]
    tokens, lengths, spell = augment(gold.words, gold.starts, docs, settings, rng)
    batch = model.featurizer.batch(
        model.featurizer.tokens_of(docs, tokens, lengths, spell), model.width
    )
    if batch.n_tokens == 0:
        return 0.0
    if any(RARE_TOKENS in example.reference.user_data for example in examples):
        batch.withhold(rare_words(examples, gold.words).view(np.uint8))
    if model.featurizer.lexicons:
        shares = model.settings.member_dropout, model.settings.match_dropout
        model.featurizer.extractor.hide_matches(batch, *shares, int(rng.integers(2**63)))
    origins = batch.origins
    extra = None if encoded is None else encoded[sources[origins]]
    gold, *inner = (layer.at(origins) for layer in layers)
    bounds = _cut(batch.bounds, gold.begins | (gold.labels == 0))
    documents = np.searchsorted(np.cumsum([len(doc) for doc in docs]), origins, "right")
    marked = [example.reference.user_data.get(ANNOTATED_LABELS, annotated) for example in examples]
    if unmarked and None in marked:
        is_open = np.array([labels is None for labels in marked])[documents]
        unmarked.note(model.predictor.predict(batch, extra), gold, label_ids, is_open)
        opened, names = np.unique(documents[is_open]), model.scheme.labels
        marks = np.zeros((len(docs), len(names) + 1), bool)
        for own in (gold, *inner):
            marks[documents, np.where(own.known, label_indices(own.labels, label_ids), -1)] = True
        shown = [set(compress(names, row)) for row in marks[opened].tolist()]
        for i, ruled_out in zip(opened, unmarked.ruled_out(model, shown), strict=True):
            marked[i] = ruled_out
    masks = GoldMasks(gold, bounds, model.scheme, label_ids, marked, documents)
    if negatives:
        edges = [(offset + span.start, offset + span.end) for offset, span in negatives]
        starts, ends = np.searchsorted(origins, edges).T
        labels = label_indices(np.array([s.label for _, s in negatives], np.uint64), label_ids)
        usable = (labels >= 0) & (starts < ends)
        masks.exclude(zip(starts[usable], ends[usable], labels[usable], strict=True), rng)
    golds = [(masks.rows, masks.masks)]
    for above, own in pairwise([gold, *inner]):  # where `Predictor` would decode it
        masks = GoldMasks(own, bounds, model.scheme, label_ids, marked, documents)
        is_decoded = np.repeat(holding_spans(above.labels, bounds), np.diff(bounds))
        golds.append((np.where(is_decoded, masks.rows, -1), masks.masks))
    if model.intents:
        numbers = {name: i for i, name in enumerate(model.intents)}
        rows = [numbers.get(intent_of(example.reference) or "", -1) for example in examples]
        golds.append((np.array(rows, np.int32)[None, documents], model.schemes[-1][0].masks))

    model.parameters.reserve(ROWS_A_TOKEN * min(batch.n_tokens, 20_000) + 10_000)
    step = partial(update, model, batch, bounds, golds, rng, extra)
    if d_encoded is None:
        return step()
    loss = step(d_extra := np.zeros_like(extra))
    np.add.at(d_encoded, sources[origins], d_extra)
    return loss


def _varied(
    model: Hucrf, examples: Sequence[Example], layers: list[Gold], rng: np.random.Generator
) -> tuple[list[Example], list[Gold], np.ndarray]:
    """The requests to learn from, their gold, and the source of each of their tokens."""
    intents = [intent_of(example.reference) for example in examples]
    chosen = balanced(intents, model.seen_intents, model.settings.intent_balance, rng)
    edges = np.cumsum([0, *(len(example.predicted) for example in examples)])
    sources, owners = tokens_within(edges[chosen], edges[chosen + 1])
    first, *inner = (layer.at(sources) for layer in layers)
    # All else that is known of a token would stay behind, as would the mark on a rare word.
    has_rare = any(RARE_TOKENS in example.reference.user_data for example in examples)
    if not (inner or model.n_extra or model.featurizer.given or has_rare):
        numbers = np.unique([name or "" for name in intents], return_inverse=True)[1][chosen]
        words = swapped(first, numbers[owners], edges[-1], model.settings.slot_swap, rng)
        first = first._replace(words=words)
    return [examples[i] for i in chosen], [first, *inner], sources


def update(
    model: Hucrf,
    batch: Batch,
    bounds: np.ndarray,
    golds: list[tuple[np.ndarray, np.ndarray]],
    rng: np.random.Generator,
    *encoded: np.ndarray | None,
) -> float:
    """`Hucrf.train` on a batch's sequences, in random order."""
    order = rng.permutation(len(bounds) - 1)
    sizes = np.diff(bounds)[order]
    shuffled = np.append(0, np.cumsum(sizes)).astype(np.int32)
    visits = np.repeat(bounds[order] - shuffled[:-1], sizes) + np.arange(bounds[-1])
    golds = [(np.ascontiguousarray(rows[:, visits]), masks) for rows, masks in golds]
    return model.train(batch, visits.astype(np.int32), shuffled, golds, *encoded)


def _cut(bounds: np.ndarray, may_start: np.ndarray) -> np.ndarray:
    cuts = []
    for s in np.flatnonzero(np.diff(bounds) > MAX_SEQUENCE):
        start = bounds[s]
        while bounds[s + 1] - start > MAX_SEQUENCE:
            start += MAX_SEQUENCE - may_start[start + MAX_SEQUENCE : start : -1].argmax()
            cuts.append(start)
    return np.union1d(bounds, cuts).astype(np.int32) if cuts else bounds
