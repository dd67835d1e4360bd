"""Spends a budget of words on the documents that teach most.

Those are the ones that read most like the training text (after Moore and Lewis 2010) and, for half
of the budget, the fairly like ones that the first model is least sure of. Doubt alone would pick
tables and junk. Random strings are doubted most of all, and come last.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from ...base import progress
from ...corpus import junk
from ...corpus.known import KnownText, letters
from ...corpus.sentences import Tokens, sentence_starts, sentences
from ...kernels._table import Table
from ...model.targets import ANNOTATED_LABELS, LABEL_COLUMNS
from ._units import Weights, unit_keys

SHORTLIST = 4  # budgets' worth of the likest text, for the first model to read
_PRIOR_WORDS = 1000  # of average likeness, added to each document: no short one wins by luck
_MAX_WEIGHT = 6.0

Document = str | Doc
Doubt = Callable[[list[Doc]], np.ndarray]


class Sieve:
    """Tokenises documents, and takes out dev and test text and what is labelled already."""

    def __init__(self, nlp: Language, train: list[Doc], held_out: list[Doc]) -> None:
        self.nlp = nlp
        self.left_out = 0  # sentences of dev or test text
        self.known_words = sum(map(len, [*train, *held_out]))
        self._train, self._held_out = KnownText(train), KnownText(held_out, pieces=True)

    def __call__(self, document: Document) -> Doc | None:
        doc = self.tokenised(document)
        spans = sentences(doc) if len(doc) else []
        held_out = self._held_out.found_in(spans)
        self.left_out += int(held_out.sum())
        kept = [span for span, held in zip(spans, held_out, strict=True) if not held]
        worded = [span for span in kept if letters(span.text)]
        if self._train.found_in(worded).all():
            return None
        return _joined(kept) if held_out.any() or not doc.has_annotation("SENT_START") else doc

    def tokenised(self, document: Document) -> Doc:
        """A line break ends a sentence, as it does for the clusters."""
        if not isinstance(document, str):
            return document
        lines = filter(None, (" ".join(line.split()) for line in document.splitlines()))
        if not (docs := list(map(self.nlp.tokenizer, lines))):
            return Doc(self.nlp.vocab)
        doc = docs[0] if len(docs) == 1 else Doc.from_docs(docs)
        starts: Any = np.full(len(doc), -1)
        starts[sentence_starts(Tokens.of(docs))] = 1
        return doc.from_array(["SENT_START"], starts.astype(np.uint64))


def _joined(spans: list[Span]) -> Doc:
    """Sentences of one Doc as a Doc, with any labels. `Span.as_doc` would take quadratic time."""
    source = spans[0].doc
    kept = np.concatenate([np.arange(span.start, span.end) for span in spans])
    after_gap = np.append(kept[0] > 0, np.diff(kept) > 1)
    attrs = ["ORTH", "SPACY", "SENT_START", *LABEL_COLUMNS]
    rows: Any = source.to_array(attrs)[kept]  # type: ignore[arg-type]
    words, spaces, starts, iob = rows.T[:4]
    starts[:] = np.where(np.isin(kept, [span.start for span in spans]), 1, -1).astype(np.uint64)
    iob[after_gap & (iob == 1)] = 3  # an entity whose beginning is gone begins here
    spaces[:-1][after_gap[1:]] = 1
    doc = Doc(source.vocab, words.tolist(), (spaces == 1).tolist())
    if ANNOTATED_LABELS in source.user_data:
        doc.user_data[ANNOTATED_LABELS] = source.user_data[ANNOTATED_LABELS]
    for key, group in source.spans.items():
        places = ((np.searchsorted(kept, [x.start, x.end]).tolist(), x) for x in group)
        doc.spans[key] = [Span(doc, a, b, x.label) for (a, b), x in places if b - a == len(x)]
    doc.cats = source.cats
    return doc.from_array(attrs[2:], np.ascontiguousarray(rows[:, 2:]))  # type: ignore[arg-type]


def choose(
    documents: Callable[[], Iterable[Document]],
    train: list[Doc],
    sieve: Sieve,
    budget: int,
    doubt: Doubt | None,
) -> list[Doc]:
    """Whole documents of up to `budget` tokens in all. `documents` is read twice."""
    sample = junk.sample(map(_text, progress.track(documents(), "Reading the raw text")))
    weights = _weights(train, sample)
    scored = _scored(progress.track(documents(), "Comparing it with the training text"), weights)
    sieve.left_out = 0
    wanted = budget * (SHORTLIST if doubt else 1)

    def cost(n: int) -> int:
        """A document that cannot fit must not crowd out those that can."""
        return n if n <= budget else budget // 10 + 1

    # Training and held-out text is the likest of all, and is taken out only afterwards.
    shortlist: list[Doc] = []
    size = 0
    best = _best(((x, cost(n), d) for x, n, d in scored), wanted + 2 * sieve.known_words)
    for document in progress.track(best, "Taking out dev and test text", len(best)):
        if size < wanted and (doc := sieve(document)):
            shortlist.append(doc)
            size += cost(len(doc))
    if doubt and size > budget:
        half = np.searchsorted(np.cumsum(list(map(len, shortlist))), budget / 2, "right")
        rest = shortlist[half:]
        doubts = np.where(junk.Junk(sample).is_random([doc.text for doc in rest]), -1, doubt(rest))
        shortlist[half:] = [rest[i] for i in np.argsort(-doubts, kind="stable")]
    return _fill(shortlist, budget)


def _text(document: Document) -> str:
    return document if isinstance(document, str) else document.text


def _weights(train: list[Doc], sample: list[str]) -> Weights:
    """For each word, the log of how much likelier the training text makes it; less the average."""
    keys, ours = np.unique(unit_keys(" ".join(doc.text for doc in train)), return_counts=True)
    places = Table(keys).find(unit_keys(" ".join(sample)))
    theirs, n_theirs = np.bincount(places[places >= 0], minlength=len(keys)), len(places) + 1
    weights = np.minimum(np.log1p(ours / ours.sum() * n_theirs / (theirs + 1)), _MAX_WEIGHT)
    mean = weights @ theirs / n_theirs
    return Weights(keys, weights - mean, -mean)


def _scored(
    documents: Iterable[Document], weights: Weights
) -> Iterator[tuple[float, int, Document]]:
    """Each document with its likeness and its size."""
    for document in documents:
        total, n = weights.total(_text(document))
        if n:
            yield total / (n + _PRIOR_WORDS), n, document


def _best(scored: Iterable[tuple[float, int, Document]], size: int) -> list[Document]:
    """The likest documents, each once and best first, until their sizes pass `size`."""
    heap: list[tuple[float, int, int, str, Document]] = []
    keys: set[str] = set()
    total = 0
    for number, (likeness, n, document) in enumerate(scored):
        if (total >= size and likeness <= heap[0][0]) or (key := letters(_text(document))) in keys:
            continue
        keys.add(key)
        heapq.heappush(heap, (likeness, -number, n, key, document))
        total += n
        while total - heap[0][2] >= size:
            _, _, n, key, _ = heapq.heappop(heap)
            keys.remove(key)
            total -= n
    return [entry[-1] for entry in sorted(heap, reverse=True)]


def _fill(docs: list[Doc], budget: int) -> list[Doc]:
    """Those that fit, in turn. Only if they leave nearly all the budget is another cut short."""
    chosen, too_long, left = [], [], budget
    for doc in docs:
        if len(doc) <= left:
            chosen.append(doc)
            left -= len(doc)
        else:
            too_long.append(doc)
    if too_long and left > 0.9 * budget:
        doc = too_long[0]
        chosen.append(_joined([s for s in doc.sents if s.end <= left] or [doc[:left]]))
    return chosen
