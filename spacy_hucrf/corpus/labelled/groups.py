"""Writes spans that may overlap to a `Doc`, as the target `spans` reads them."""

from collections.abc import Collection, Iterable
from itertools import groupby

from spacy.tokens import Doc, Span

from ...model.targets import SPANS, UNKNOWN_WITHIN, Extent, Target, outermost_of


def write_spans(
    doc: Doc, extents: Iterable[Extent], unknown: Collection[int], target: Target = SPANS
) -> Doc:
    """unknown: the tokens that a span may cover besides these"""
    spans = [Span(doc, *x) for x in sorted(set(extents), key=lambda x: (x[0], -x[1], x[2]))]
    covered = {i for span in spans for i in range(span.start, span.end)}
    doc.set_ents(outermost_of(spans), missing=_runs(doc, {*unknown} - covered))
    if spans or len(unknown) < len(doc):
        doc.spans[str(target.key)] = spans
    if within := _runs(doc, covered.intersection(unknown)):
        doc.spans[UNKNOWN_WITHIN] = within
    return doc


def _runs(doc: Doc, tokens: set[int]) -> list[Span]:
    runs = (list(run) for _, run in groupby(enumerate(sorted(tokens)), lambda x: x[1] - x[0]))
    return [doc[run[0][1] : run[-1][1] + 1] for run in runs]
