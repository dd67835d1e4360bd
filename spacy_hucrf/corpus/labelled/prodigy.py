"""What Prodigy's answers mean, and the merging of its passes over one text."""

from collections.abc import Iterator
from typing import Any

from .mentions import read_mentions
from .source import Passage, Record, Source

# In these views the answer judges the spans shown, and says nothing of the rest.
_BINARY_VIEWS = ("ner", "spans")
_TEXT_VIEWS = ("classification", "choice", "text")


def judged(
    source: Source, line: int, record: Record, text: str, spans: list[Any]
) -> Passage | None:
    """The record's passage, given its answer and those of its spans. Most tools write neither."""
    answer, view = record.get("answer"), record.get("_view_id")
    view = record.get("view_id") if view == "review" else view
    binary = view in _BINARY_VIEWS
    if view in _TEXT_VIEWS and not spans:
        source.note("answers about a whole text, skipped", line, repr(text[:60]))
        return None
    if answer == "ignore" or (answer == "reject" and not (binary and len(spans) == 1)):
        source.note("rejected or ignored answers, skipped", line, repr(text[:60]))
        return None
    refused, ignored = [], []
    if answer == "reject":
        spans, refused = [], spans
    else:
        answers = [span.get("answer") if isinstance(span, dict) else None for span in spans]
        refused = [span for span, said in zip(spans, answers, strict=True) if said == "reject"]
        ignored = [span for span, said in zip(spans, answers, strict=True) if said == "ignore"]
        spans = [s for s, a in zip(spans, answers, strict=True) if a not in ("reject", "ignore")]
    mentions, rejected, open_ = (
        read_mentions(source, line, each) for each in (spans, refused, ignored)
    )
    for mention in rejected:
        source.note("rejected spans, kept as negative examples", line, mention.label)
    # A rejected span may be an entity of another label, so it is not O.
    doubtful = [] if binary else rejected + open_
    return Passage(text, mentions, line, not binary, rejected, doubtful)


def merged(source: Source, passes: list[Passage]) -> Passage:
    """One passage of all the passes over a text. What is both accepted and rejected is unknown."""
    first = passes[0]
    for later in passes[1:]:
        source.note("further passes over a text, merged", later.line, repr(first.text[:60]))
    accepted = {m[:3]: m for each in passes for m in each.mentions}
    rejected = {m[:3]: m for each in passes for m in each.rejected}
    disputed = [mention for key, mention in accepted.items() if key in rejected]
    for mention in disputed:
        source.note("spans both accepted and rejected, left unknown", first.line, mention.label)
    return first._replace(
        mentions=[m for each in passes for m in each.mentions if m[:3] not in rejected],
        complete=any(each.complete for each in passes),
        rejected=[m for key, m in rejected.items() if key not in accepted],
        doubtful=[*disputed, *(m for each in passes for m in each.doubtful)],
    )


def merge_passes(source: Source, found: list[tuple[Record, Passage]]) -> Iterator[Passage]:
    groups: dict[object, list[Passage]] = {}
    for at, (record, passage) in enumerate(found):
        key = (str(record["_input_hash"]), passage.text) if "_input_hash" in record else at
        groups.setdefault(key, []).append(passage)
    return (merged(source, passes) for passes in groups.values())
