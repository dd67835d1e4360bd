"""Several columns of entity tags, as spans that may overlap."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...base.errors import HucrfError
from ...model.targets import Extent, Tags
from .report import Report
from .schemes import to_iob2
from .source import Sentence, Source

_REPEATED, _CHUNKED = 0.2, 0.6  # the shares of its spans, and of the tokens
_STACKED = re.compile(r"\|(?=[BIESLU]-|O$|O\|)")  # as in B-ORG|U-LOC


def unstacked(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Where one cell has the tags of several layers, give each layer a column."""
    tags = {tag for sentence in sentences for tag in sentence.tags}
    parts = {tag: _STACKED.split(tag) for tag in tags}
    if (depth := max(map(len, parts.values()))) == 1:
        return sentences
    padded = {tag: own + ["O"] * (depth - len(own)) for tag, own in parts.items()}
    found = []
    for sentence in sentences:
        first, *others = map(list, zip(*map(padded.__getitem__, sentence.tags), strict=True))
        inner = {f"layer {i}": own for i, own in enumerate(others, 2)}
        found.append(sentence._replace(tags=first, others={**sentence.others, **inner}))
    return found


def extents(tags: Tags) -> Iterator[Extent]:
    """Of tags in IOB2."""
    start = None
    for at, tag in enumerate([*tags, None]):
        if start is not None and (tag or "O")[0] != "I":
            yield start, at, str(tags[start])[2:]
            start = None
        if tag and tag[0] == "B":
            start = at


def as_tags(spans: Iterable[Extent], n_tokens: int) -> Tags:
    """In IOB2. The spans must be apart."""
    tags: Tags = ["O"] * n_tokens
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tags


def other_layers(
    source: Source, sentences: Sequence[Sentence], first: list[Tags]
) -> Iterator[list[Tags]]:
    """The `others` that the target keeps, in IOB2. first: the main column

    One that repeats many of its spans is another scheme's, annotator's or model's, and no layer.
    Nor is one that covers most of the text, as chunks do.
    """
    names = dict.fromkeys(name for sentence in sentences for name in sentence.others)
    ours = _places(first) if names else set()
    for name in names:
        own = [s._replace(tags=s.others.get(name) or ["_"] * len(s.words)) for s in sentences]
        is_wanted, column = bool(source.more_columns) or name.startswith("layer "), []
        reader = replace(source, report=Report())  # the report's scheme is the main column's
        with suppress(*() if is_wanted or source.target.nests else (HucrfError,)):
            column = to_iob2(reader, own)
        theirs = _places(column)
        covered = sum(end - start for _, start, end in theirs) / sum(map(len, first))
        is_layer = is_wanted or (
            len(theirs & ours) <= _REPEATED * len(theirs) and covered < _CHUNKED
        )
        if is_layer and source.target.nests:
            source.report.columns += f", more tags in {name}"
            for what, examples in reader.report.notes.items():
                source.report.notes.setdefault(what, []).extend(examples)
            yield column
        else:
            source.report.overlaps += len(theirs) * is_layer
            cure = "--target spans keeps them" if is_layer else "--tag-column reads one, or several"
            source.note(f"other columns of entities, dropped ({cure})", own[0].lines[0], name)


def _places(column: list[Tags]) -> set[tuple[int, int, int]]:
    return {(i, start, end) for i, tags in enumerate(column) for start, end, _ in extents(tags)}
