"""From `Example`s to the masks of allowed states that the trainer takes."""

import itertools
import math
import weakref
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH, SENT_START
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..model.nesting import MAX_LAYERS
from ..model.scheme import Scheme
from ..model.targets import UNKNOWN_WITHIN, Extent, Nested, Target

IOB_INSIDE, IOB_OUT, IOB_BEGIN = 1, 2, 3
MAX_ALTERNATIVES = 64
# In a reference's user data: the indices of tokens whose words must leave no trace in the model.
RARE_TOKENS = "hucrf_rare_tokens"
MODEL_LABELLED = "hucrf_model_labelled"  # there too, if a teacher or rules have labelled it

# A reference keeps its identity across epochs, and aligning it costs more than learning from it.
_alignments: "weakref.WeakKeyDictionary[Doc, tuple[np.ndarray, ...]]" = weakref.WeakKeyDictionary()


class Gold(NamedTuple):
    """An array for each field, over the predicted tokens."""

    words: np.ndarray  # ORTH
    starts: np.ndarray  # whether a sentence starts here
    labels: np.ndarray  # the label's string id; 0 outside an entity
    begins: np.ndarray  # whether an entity begins here
    known: np.ndarray

    def at(self, tokens: np.ndarray) -> "Gold":
        return Gold(*(field[tokens] for field in self))


def joined(golds: Iterable[Gold]) -> Gold:
    return Gold(*map(np.concatenate, zip(*golds, strict=True)))


def read_reference(doc: Doc, target: Target) -> Gold:
    """A reference's annotation, on its own tokens. Of spans that overlap, the outermost."""
    if not target.spans:
        words, starts, labels = doc.to_array([ORTH, SENT_START, *target.columns]).T
        return Gold(words, starts == 1, labels, np.zeros(len(doc), bool), labels != 0)
    if isinstance(target, Nested) and target.key in doc.spans:
        return _of_layer(doc, target.layers(doc)[0], ~target.unknown(doc))
    if target.key in doc.spans:  # one chain cannot hold overlapping spans: sum over them
        spans = {(span.start, span.end, span.label_) for span in doc.spans[target.key] if len(span)}
        cover = np.zeros(len(doc), int)
        for start, end, _ in spans:
            cover[start:end] += 1
        return _of_layer(doc, [x for x in spans if cover[x[0] : x[1]].max() == 1], cover == 0)
    words, starts, labels, iob = doc.to_array([ORTH, SENT_START, ENT_TYPE, ENT_IOB]).T
    labels[iob % 2 == 0] = 0
    return Gold(words, (starts == 1) & (iob != IOB_INSIDE), labels, iob == IOB_BEGIN, iob != 0)


def _of_layer(doc: Doc, spans: Iterable[Extent], known: np.ndarray) -> Gold:
    """known: whether a token that lies in none of the spans is known to"""
    words, starts = doc.to_array([ORTH, SENT_START]).T
    labels, begins = np.zeros_like(words), np.zeros(len(doc), bool)
    for start, end, label in spans:
        labels[start:end], begins[start] = doc.vocab.strings[label], True
    return Gold(
        words, (starts == 1) & (begins | (labels == 0)), labels, begins, known | (labels != 0)
    )


def read_layers(doc: Doc, target: Target, n: int) -> list[Gold]:
    """`read_reference` for each of the first n layers."""
    first = read_reference(doc, target)
    if n == 1 or not isinstance(target, Nested):
        return [first]
    known = first.known & (target.key in doc.spans)
    for span in doc.spans.get(UNKNOWN_WITHIN, ()):
        known[span.start : span.end] = False
    inner = [_of_layer(doc, spans, known) for spans in target.layers(doc)[1:n]]
    nothing = first._replace(labels=first.labels * 0, begins=known & False, known=known)
    return [first, *inner, *[nothing] * (n - 1 - len(inner))]


def depth_of(docs: Iterable[Doc], target: Target) -> int:
    """The number of layers that a model of these references needs, as far as it can have them."""
    if not isinstance(target, Nested):
        return 1
    deep = (doc for doc in docs if len(doc.spans.get(target.key, ())) > 2)
    return min(max([2, *(len(target.layers(doc)) for doc in deep)]), MAX_LAYERS)


def collect_labels(examples: Iterable[Example], target: Target) -> list[str]:
    labels: set[str] = set()
    for example in examples:
        strings = example.reference.vocab.strings
        for gold in read_layers(example.reference, target, MAX_LAYERS):
            labels.update(strings[i] for i in set(gold.labels[gold.known].tolist()) if i)
    return sorted(labels)


def read_gold(examples: Sequence[Example], target: Target, n_layers: int) -> list[Gold]:
    """For each layer, on the predicted tokens of all the examples."""
    aligned = (
        [
            align_gold(example, gold, target)
            for gold in read_layers(example.reference, target, n_layers)
        ]
        for example in examples
    )
    return list(map(joined, zip(*aligned, strict=True)))


def align_gold(example: Example, gold: Gold, target: Target) -> Gold:
    """The reference's annotation on the predicted tokens; unknown where they cut across it."""
    words = example.predicted.to_array(ORTH)
    if np.array_equal(words, gold.words):
        return gold
    if len(gold.words) == 0 or len(words) == 0:
        nothing = np.zeros(len(words), bool)
        return Gold(words, nothing, np.zeros_like(words), nothing, nothing)
    first, last = _align(example, words, gold.words)
    changes = (gold.labels[1:] != gold.labels[:-1]) | (gold.known[1:] != gold.known[:-1])
    runs = np.cumsum(np.append(False, changes | gold.begins[1:]))
    known = gold.known[first] & (runs[first] == runs[last])
    if target.spans:  # an entity that shares a token with another run is unknown as a whole
        mixed = runs[first] != runs[last]
        cut = np.isin(runs[first], np.concatenate([runs[first[mixed]], runs[last[mixed]]]))
        known &= ~cut | (gold.labels[first] == 0)
    starts = np.diff(np.cumsum(gold.starts)[first], prepend=0) > 0
    begins = np.diff(runs[first], prepend=-1) > 0
    return Gold(words, starts, gold.labels[first] * known, begins, known)


def _align(example: Example, words: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last reference token of each predicted one."""
    both = np.concatenate([words, gold])
    cached = _alignments.get(example.reference)
    if cached is None or not np.array_equal(cached[0], both):
        x2y = example.alignment.x2y
        ends = np.cumsum(x2y.lengths)
        indices = np.append(x2y.data, 0)
        # White space that aligns with nothing goes with the token before it.
        last = indices[ends - 1]
        first = np.where(x2y.lengths > 0, indices[ends - x2y.lengths], last)
        cached = _alignments[example.reference] = (both, first, last)
    return cached[1], cached[2]


def rare_words(examples: Sequence[Example], words: np.ndarray) -> np.ndarray:
    """Whether each of the predicted `words` is a rare token's, or cut from a text that has some."""
    references = [example.reference for example in examples]
    rare = [doc.user_data.get(RARE_TOKENS, ()) for doc in references]
    common = [
        np.delete(doc.to_array(ORTH), list(x)) for doc, x in zip(references, rare, strict=True)
    ]
    has_some = np.repeat(list(map(bool, rare)), [len(example.predicted) for example in examples])
    return has_some & ~np.isin(words, np.concatenate(common))


def label_indices(labels: np.ndarray, label_ids: np.ndarray) -> np.ndarray:
    """The index of each string id in `label_ids`, or -1."""
    if len(label_ids) == 0:
        return np.full(len(labels), -1)
    order = np.argsort(label_ids)
    found = order[np.searchsorted(label_ids, labels, sorter=order) % len(order)]
    return np.where(label_ids[found] == labels, found, -1)


def states_of(gold: Gold, bounds: np.ndarray, scheme: Scheme, label_ids: np.ndarray) -> np.ndarray:
    """Of a batch's tokens. An entity that runs on into the next sequence begins again there."""
    labels = label_indices(gold.labels, label_ids)
    if not scheme.spans:
        return labels
    begins = gold.begins.copy()
    begins[bounds[:-1]] = True
    return scheme.states(labels, begins)


class GoldMasks:
    """For the tokens of a batch: `rows[alternative, token]` of `masks`."""

    def __init__(
        self,
        gold: Gold,
        bounds: np.ndarray,
        scheme: Scheme,
        label_ids: np.ndarray,
        annotated: Sequence[Collection[str] | None],
        documents: np.ndarray,
    ) -> None:
        """annotated: for each Doc, the only labels that it marks. documents: each token's Doc."""
        self.scheme, self.bounds, self.masks = scheme, bounds, scheme.masks
        states = states_of(gold, bounds, scheme, label_ids)
        if scheme.spans:
            keys = [labels if labels is None else frozenset(labels) for labels in annotated]
            outside = {key: self._outside(key) for key in dict.fromkeys(keys)}
            states = np.where(states == 0, np.array([outside[k] for k in keys])[documents], states)
        self.rows = np.where(gold.known, states, scheme.K).astype(np.int32)[None]

    def _outside(self, annotated: Collection[str] | None) -> int:
        """The row of `masks` for an O that says only that none of these labels is here."""
        if annotated is None:
            return 0
        listed = [i for i, label in enumerate(self.scheme.labels) if label in annotated]
        allowed = self.scheme.mask_rows(~np.isin(self.scheme.label_of, listed)[None])
        self.masks = np.vstack([self.masks, allowed])
        return len(self.masks) - 1

    def exclude(self, spans: Iterable[tuple[int, int, int]], rng: np.random.Generator) -> None:
        """Rule out each (start, end, label index) as a whole entity, and nothing else.

        The paths without a span of n tokens are n disjoint alternatives: those that first differ
        from it at each of its tokens. A sequence with too many rules out a random few each time.
        """
        by_sequence: dict[int, list[tuple[int, np.ndarray]]] = {}
        base = self.rows[0]
        for start, end, label in spans:
            sequence = int(np.searchsorted(self.bounds, start, "right")) - 1
            states = self.scheme.states(np.full(end - start, label), np.zeros(end - start, bool))
            possible = (self.masks[base[start:end], states] == 0).all()
            certain = (base[start:end] == states).all()
            if end <= self.bounds[sequence + 1] and possible and not certain:
                by_sequence.setdefault(sequence, []).append((start, states))
        masks = list(self.masks == 0)
        rows = [base.copy()]
        for sequence, negatives in by_sequence.items():
            chosen: list[tuple[int, np.ndarray]] = []
            for i in rng.permutation(len(negatives)):
                sizes = [len(states) for _, states in (*chosen, negatives[i])]
                if not chosen or math.prod(sizes) <= MAX_ALTERNATIVES:
                    chosen.append(negatives[i])
            whole = slice(self.bounds[sequence], self.bounds[sequence + 1])
            breaks = itertools.product(*(range(len(states)) for _, states in chosen))
            for v, places in enumerate(breaks):
                if v == len(rows):
                    rows.append(np.full_like(base, -1))
                rows[v][whole] = base[whole]
                for (start, states), place in zip(chosen, places, strict=True):
                    for i, state in enumerate(states[: place + 1]):
                        agrees = np.arange(len(masks[0])) == state
                        masks.append(masks[rows[v][start + i]] & (agrees if i < place else ~agrees))
                        rows[v][start + i] = len(masks) - 1
        self.rows = np.array(rows)
        self.masks = self.scheme.mask_rows(np.array(masks)[:, : self.scheme.K])


def negative_spans(examples: Sequence[Example], key: str) -> list[tuple[int, Span]]:
    """Each span known to be wrong, on the predicted tokens, with its Doc's first token's index."""
    offsets = np.cumsum([0] + [len(example.predicted) for example in examples])
    return [
        (int(offset), span)
        for offset, example in zip(offsets, examples, strict=False)
        if (spans := [span for span in example.reference.spans.get(key, ()) if len(span)])
        for span in example.get_aligned_spans_y2x(spans, allow_overlap=True)
    ]
