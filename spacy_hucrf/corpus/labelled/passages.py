"""Text with character spans to `Doc`s. A span that cannot be kept becomes unknown, never O."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from unicodedata import normalize

from spacy.language import Language
from spacy.tokens import Doc, Span

from ...model.targets import ANNOTATED_LABELS, SCORED_LABELS
from ...model.text.absent import tokenised
from .groups import write_spans
from .offsets import same_text
from .sentences import ANY_TAGS
from .source import Mention, Passage, Source

INCORRECT_SPANS = "incorrect_spans"
CUT = "spans that cut a token, left unknown"
OVERLAPPING = "overlapping spans, dropped but not taught as O (--target spans keeps them)"
MISSED = "spans whose offsets miss their text, left unknown"


def doc_from_passage(
    source: Source, passage: Passage, nlp: Language, labels: Collection[str]
) -> Doc:
    """labels: all that the data has"""
    source.check_length(passage.line, passage.text)
    doc = tokenised(nlp.make_doc(passage.text))
    spans, doubtful = _align(source, passage, passage.mentions, doc)
    kept = spans if source.target.nests else list(_without_overlaps(source, passage, spans))
    if source.target.spans:
        doubtful += chain(*_align(source, passage, passage.doubtful, doc))
        doubtful += [] if passage.complete else [doc[:]]
        if source.target.nests:
            extents = ((span.start, span.end, span.label_) for span in spans)
            write_spans(doc, extents, _tokens_of(doubtful), source.target)
        else:
            unknown = _tokens_of([*doubtful, *spans]) - _tokens_of(kept)
            doc.set_ents(kept, missing=[doc[i : i + 1] for i in unknown])
        doc.cats = {passage.intent: 1.0} if passage.intent else {}
        if passage.rejected:
            doc.spans[INCORRECT_SPANS] = _align(source, passage, passage.rejected, doc)[0]
        if passage.annotated is not None:
            own = {normalize("NFC", x) for x in passage.annotated} | {x.label_ for x in kept}
            if not own.issuperset(labels):
                doc.user_data |= dict.fromkeys([ANNOTATED_LABELS, SCORED_LABELS], sorted(own))
        return doc
    tags: list[str | None] = [None] * len(doc)
    for span in kept:
        if fault := source.target.fault(span.label_):
            raise source.error(passage.line, f"{fault} {ANY_TAGS}")
        tags[span.start : span.end] = [span.label_] * len(span)
    return source.target.write(doc, tags)


def _tokens_of(spans: Iterable[Span]) -> set[int]:
    return {i for extent in {(span.start, span.end) for span in spans} for i in range(*extent)}


def _align(
    source: Source, passage: Passage, mentions: Iterable[Mention], doc: Doc
) -> tuple[list[Span], list[Span]]:
    """The mentions that fit the tokens, and the tokens touched by those that do not."""
    spans, doubtful = [], []
    for start, end, label, expected, line in dict.fromkeys(mentions):
        line = line or passage.line
        if not 0 <= start < end <= len(passage.text):
            raise source.error(
                line,
                f"the {label} span {start}-{end} is not a range within the text's "
                f"{len(passage.text)} characters. Offsets count characters from 0, end excluded.",
            )
        label, text = normalize("NFC", label), passage.text[start:end]
        start += len(text) - len(text.lstrip())
        text = text.strip()
        if not text:
            source.note("spans of white space only, dropped", line, label)
            continue
        span = doc.char_span(start, start + len(text), label, alignment_mode="expand")
        if span is None or (expected is not None and not same_text(text, expected)):
            source.note(MISSED, line, f"{text!r}, not {expected!r}")
            doubtful.append(doc[:])
        elif span.text != text:
            source.note(CUT, line, f"{label} {text!r} in {span.text!r}")
            doubtful.append(span)
        else:
            spans.append(span)
    return spans, doubtful


def _without_overlaps(source: Source, passage: Passage, spans: list[Span]) -> Iterator[Span]:
    """The longest of spans that overlap. Tokens with two rival labels get neither."""
    labels: dict[tuple[int, int], set[str]] = {}
    for span in spans:
        labels.setdefault((span.start, span.end), set()).add(span.label_)
    taken: set[int] = set()
    for start, end in sorted(labels, key=lambda extent: (extent[0] - extent[1], extent)):
        label, *rivals = sorted(labels[start, end])
        span = Span(spans[0].doc, start, end, label)
        if rivals or not taken.isdisjoint(range(start, end)):
            example = f"{'/'.join([label, *rivals])} {span.text!r}"
            source.note(OVERLAPPING, passage.line, example)
            source.report.overlaps += 1
        else:
            taken.update(range(start, end))
            yield span
