"""Writes spans that may overlap to a `Doc`, as the target `spans` reads them."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from spacy.tokens import Doc, Span

from ...model.targets import SPANS, UNKNOWN_WITHIN, Extent, Tags, Target, outermost_of
from . import layers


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


def write_layers(doc: Doc, stack: Sequence[Tags], target: Target) -> Doc:
    """stack: each layer's tags, in IOB2, with None where one is unknown"""
    unknown = {i for tags in stack for i, tag in enumerate(tags) if tag is None}
    return write_spans(doc, (x for tags in stack for x in layers.extents(tags)), unknown, target)


def _runs(doc: Doc, tokens: set[int]) -> list[Span]:
    runs = (list(run) for _, run in groupby(enumerate(sorted(tokens)), lambda x: x[1] - x[0]))
    return [doc[run[0][1] : run[-1][1] + 1] for run in runs]
