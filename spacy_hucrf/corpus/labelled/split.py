"""A seeded split, for users who have no dev or test file."""

import random
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ...base.errors import HucrfError
from ...model.features.token_attributes import stored_extensions, stored_values, write_extension
from ...model.targets import ANNOTATED_LABELS, SCORED_LABELS
from ..copies import group_copies
from ..sentences import by_stops_alone, sentences

_PIECES = 50  # into which a long document cuts the data, at most
_OVERSHOOT = 1.5  # times its share, that a held-out part stays under if it can


class Piece(NamedTuple):
    doc: Doc
    source: int  # the index of the Doc that it is from
    start: int  # its first token there


def pieces(docs: Sequence[Doc], longest: float = 2 / _PIECES) -> list[Piece]:
    """The Docs in order. Those over the `longest` share of all are cut into runs of sentences.

    A sentence of theirs that has a near copy stands alone, so that it can go where the copy goes.
    """
    total, found = sum(map(len, docs)), []
    spans = {i: _sentences(doc) for i, doc in enumerate(docs) if len(doc) > longest * total}
    texts = [(i, span) for i, doc in enumerate(docs) for span in spans.get(i, [doc[:]])]
    groups = group_copies([span for _, span in texts]) if spans else []
    repeated = [texts[at] for at in chain.from_iterable(group for group in groups if group[1:])]
    forced = {(i, edge) for i, span in repeated for edge in (span.start, span.end)}
    for i, doc in enumerate(docs):
        cuts = [0]
        for span in spans.get(i, [])[1:]:
            if span.start - cuts[-1] >= total / _PIECES or (i, span.start) in forced:
                cuts.append(span.start)
        edges = pairwise([*cuts, len(doc)])
        found += [Piece(as_doc(doc[a:b]) if cuts[1:] else doc, i, a) for a, b in edges]
    return found


def _sentences(doc: Doc) -> list[Span]:
    """None ends inside an entity. A Doc that is marked as one sentence is split afresh."""
    spans = sentences(doc)
    if len(spans) == 1:
        spans = by_stops_alone(doc)
    cuts = [span.start for span in spans[1:] if doc[span.start].ent_iob_ != "I"]
    return [doc[a:b] for a, b in pairwise([0, *cuts, len(doc)])]


def split_docs(
    docs: Sequence[Doc], seed: int, held_out: Sequence[str] = ("dev", "test"), share: float = 0.1
) -> dict[str, list[Doc]]:
    """Split into "train" and the `held_out` parts, each with about `share` of the tokens.

    Documents stay whole and in order, but one too long for a fair split is cut into runs of
    sentences. Copies and near copies land in the same part, and no part is empty.
    """
    if not held_out:
        return {"train": list(docs)}
    if not 0 < share * len(held_out) < 1:
        raise HucrfError(f"A share of {share} for each held-out part cannot be met. Try 0.1.")
    cut = [piece.doc for piece in pieces(docs)]
    groups = group_copies(cut, at_least=len(held_out) + 1)
    if len(groups) <= len(held_out):
        raise HucrfError(
            f"The labelled data has {len(groups)} different sentence(s), too few to split into "
            f"train, {' and '.join(held_out)}. Label more, or check that its sentences are "
            "separated (by blank lines, in a column file)."
        )
    sizes = [sum(len(cut[i]) for i in group) for group in groups]
    wanted, left = share * sum(sizes), list(range(len(groups)))
    random.Random(seed).shuffle(left)
    chosen: dict[str, set[int]] = {}
    for done, part in enumerate(held_out):
        taken, size, spare = set[int](), 0, len(left) - len(held_out) + done
        for g in reversed(left):
            if size < wanted and len(taken) < spare and size + sizes[g] <= _OVERSHOOT * wanted:
                taken.add(g)
                size += sizes[g]
        smallest = min(sizes[g] for g in left)
        chosen[part] = taken or {next(g for g in left if sizes[g] <= _OVERSHOOT * smallest)}
        left = [g for g in left if g not in chosen[part]]
    return {
        part: [cut[i] for i in sorted(i for g in own for i in groups[g])]
        for part, own in ({"train": set(left)} | chosen).items()
    }


def as_doc(span: Span) -> Doc:
    """`Span.as_doc`, with the tokens' extensions and the span groups."""
    doc, piece, start, end = span.doc, span.as_doc(), span.start, span.end
    for name in stored_extensions(doc):
        write_extension(piece, name, stored_values(span, name))
    piece.has_unknown_spaces, piece.cats = doc.has_unknown_spaces, dict(doc.cats)
    for name in doc.user_data.keys() & {ANNOTATED_LABELS, SCORED_LABELS}:
        piece.user_data[name] = doc.user_data[name]
    for key, group in doc.spans.items():
        inside = (s for s in group if start <= s.start and s.end <= end)
        piece.spans[key] = [Span(piece, s.start - start, s.end - start, s.label) for s in inside]
    return piece
