"""A seeded split, for users who have no dev or test file."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span

from ...errors import HucrfError
from ...features.token_attributes import stored_extensions, stored_values, write_extension

_PIECES = 50  # into which a long document cuts the data, at most
_INSIDE = 1  # ENT_IOB of a token that continues an entity


class Piece(NamedTuple):
    doc: Doc
    source: int  # the index of the Doc that it is from
    start: int  # its first token there


def pieces(docs: Sequence[Doc], longest: float = 2 / _PIECES) -> list[Piece]:
    """The Docs in order. Those over the `longest` share of all are cut into runs of sentences."""
    total, found = sum(map(len, docs)), []
    for source, doc in enumerate(docs):
        start = 0
        for piece in _cut(doc, total / _PIECES) if len(doc) > longest * total else [doc]:
            found.append(Piece(piece, source, start))
            start += len(piece)
    return found


def split_docs(
    docs: Sequence[Doc], seed: int, held_out: Sequence[str] = ("dev", "test"), share: float = 0.1
) -> dict[str, list[Doc]]:
    """Split into "train" and the `held_out` parts, each with about `share` of the tokens.

    Documents stay whole and in order, but one too long for a fair split is cut into runs of
    sentences. Copies of a text land in the same part, and no part is empty.
    """
    if not held_out:
        return {"train": list(docs)}
    if not 0 < share * len(held_out) < 1:
        raise HucrfError(f"A share of {share} for each held-out part cannot be met. Try 0.1.")
    total = sum(map(len, docs))
    cut = [piece.doc for piece in pieces(docs)]
    texts = [piece.text for piece in cut]
    sizes = dict.fromkeys(texts, 0)
    for text, piece in zip(texts, cut, strict=True):
        sizes[text] += len(piece)
    if len(sizes) <= len(held_out):
        raise HucrfError(
            f"The labelled data has {len(sizes)} different sentence(s), too few to split into "
            f"train, {' and '.join(held_out)}. Label more, or check that its sentences are "
            "separated (by blank lines, in a column file)."
        )
    queue = list(sizes)
    random.Random(seed).shuffle(queue)
    part_of = {}
    for done, part in enumerate(held_out):
        size = 0
        while size < share * total and len(queue) > len(held_out) - done:
            text = queue.pop()
            part_of[text] = part
            size += sizes[text]
    parts: dict[str, list[Doc]] = {part: [] for part in ("train", *held_out)}
    for text, piece in zip(texts, cut, strict=True):
        parts[part_of.get(text, "train")].append(piece)
    return parts


def _cut(doc: Doc, size: float) -> list[Doc]:
    """Runs of its sentences, of at least `size` tokens."""
    cuts, starts = [0], [bool(token.is_sent_start) for token in doc]
    if not any(starts[1:]):
        starts = Sentencizer().predict([doc])[0]
    for token, starts_sentence in zip(doc, starts, strict=True):
        if starts_sentence and token.i - cuts[-1] >= size and token.ent_iob != _INSIDE:
            cuts.append(token.i)
    return [as_doc(doc[a:b]) for a, b in pairwise([*cuts, len(doc)])] if cuts[1:] else [doc]


def as_doc(span: Span) -> Doc:
    """`Span.as_doc`, with the tokens' extensions and the span groups."""
    doc, piece, start, end = span.doc, span.as_doc(), span.start, span.end
    for name in stored_extensions(doc):
        write_extension(piece, name, stored_values(span, name))
    piece.has_unknown_spaces = doc.has_unknown_spaces
    for key, group in doc.spans.items():
        inside = (s for s in group if start <= s.start and s.end <= end)
        piece.spans[key] = [Span(piece, s.start - start, s.end - start, s.label) for s in inside]
    return piece
