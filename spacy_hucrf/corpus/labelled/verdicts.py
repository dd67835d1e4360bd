"""What a file says of its own annotations: who made each, when, and whether it was accepted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import starmap
from typing import Any

from .mentions import key_words, read_mentions
from .source import ANNOTATED_KEY, TEXT_KEYS, Mention, Passage, Record, Records, Source, is_prose

ACCEPTED, OPEN, SUGGESTED, DISCARDED = "accepted", "open", "suggested", "discarded"
SKIPPED = {
    DISCARDED: "discarded or cancelled annotations, skipped",
    SUGGESTED: "a model's suggestions, skipped",
    OPEN: "tasks that are not annotated, skipped",
}

_VERDICTS = {
    ACCEPTED: re.compile(
        "accept(ed)?|approved|validated|submitted|completed?|done|reviewed|verified|confirmed"
        "|annotated|labell?ed"
    ),
    OPEN: re.compile(
        "default|pending(review)?|edited|new|todo|inprogress|(need|in|to)review"
        "|(un|not)(labell?|annotat|review|verifi|check)ed"
    ),
    SUGGESTED: re.compile(
        r"pred|predict(ed|ion)?|suggest(ed|ion)?|propos(ed|al)|recommend(ed|ation)|guess|model"
        r"|machine|auto(matic)?|pre(annot|label)\w*"
    ),
    DISCARDED: re.compile(
        "discard(ed)?|reject(ed)?|cancell?ed|skip(ped)?|deleted|ignored?|invalid|incorrect|draft"
        "|removed|trash(ed)?"
    ),
}
# The keys under which tools give a verdict beside the text, each with the sets of keys that show
# a record to be that tool's.
_TOOLS = {
    "status": (  # Argilla
        {"annotation_agent"},
        {"annotation", "prediction"},
        {"fields", "responses"},
        {"_server_id"},
    ),
    "was_cancelled": ({"result"}, {"annotation_id"}),  # Label Studio
}
_ANNOTATING = {"annotation", "annotator", "annotated", "labelled", "labeled"}
_STATUS = {"status", "state", "verdict", "decision", "review"}
# A bare status or flag that says one of these is about the record, whoever wrote it.
_THROWN_OUT = re.compile("(discard|reject)(ed)?|skip(ped)?|deleted|ignored?|trashed")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MAKER = {"source", "origin", "annotator", "agent", "by"}
_MACHINES = {"model", "machine", "prediction", "suggestion", "llm", "gpt", "chatgpt", "ai"}
_UNCHECKED = {*_MACHINES, "openai", "claude", "gemini", "gliner", "weak", "pseudo", "silver"}
_TIME = {"updated", "modified", "timestamp", "created", "inserted"}
# In these views of Prodigy's, the answer judges the spans shown, and says nothing of the rest.
_BINARY_VIEWS = ("ner", "spans")
_TEXT_VIEWS = ("classification", "choice", "text")


def _verdict_of(word: str) -> str | None:
    return next((name for name, words in _VERDICTS.items() if words.fullmatch(word)), None)


def is_unchecked(keys: Iterable[str]) -> bool:
    """Whether the keys that lead to some labels call them a model's, a draft or discarded."""
    words = [word for key in keys for word in (*key_words(key), "".join(key_words(key)))]
    return any(w in _UNCHECKED or _verdict_of(w) in (SUGGESTED, DISCARDED) for w in words)


def field_verdict(key: str, value: object, inner: bool = False) -> str | None:
    """What a field would say of an annotation. inner: whether it lies below the record's own"""
    if not isinstance(value, int | str) or not (words := key_words(key)):
        return None
    said = str(value)[:30].lower()
    if said in _FLAGS and words[:-1] in ((), ("is",), ("was",), ("human",)):
        flag = _verdict_of(words[-1])
        if flag == SUGGESTED and said.isdecimal():  # a model's number, or the class it predicts
            return None
        return flag if _FLAGS[said] else OPEN if flag == ACCEPTED else None
    if words[-1] in _STATUS:
        found = _verdict_of("".join(key_words(said)))
    elif words[-1] == "annotator" or (inner and words[-1] in {*_MAKER, "type", "kind"}):
        found = None if _MACHINES.isdisjoint(key_words(said)) else SUGGESTED
    else:
        found = SUGGESTED if words[-1] in _MAKER and said in _MACHINES else None
    return None if found and is_unchecked([key]) else found


def _is_about_labels(key: str, holder: Record, inner: bool) -> bool:
    """Beside a text, a field such as "status" is the text's own, unless a tool has written it."""
    if inner and holder.keys().isdisjoint(TEXT_KEYS) and not any(map(is_prose, holder.values())):
        return True
    is_tools = any(shape <= holder.keys() for shape in _TOOLS.get(key, ()))
    said = {*key_words(key), *key_words(holder[key])} - {*_STATUS, *_FLAGS, "is", "was"}
    return is_tools or bool(said & _ANNOTATING or _THROWN_OUT.fullmatch(" ".join(said)))


def _with_metadata(holder: Record) -> Record:
    own = (value for key, value in holder.items() if str(key).endswith(("meta", "metadata")))
    return {k: v for each in own if isinstance(each, dict) for k, v in each.items()} | holder


def _decisive(verdicts: Iterable[str | None]) -> str | None:
    said = list(filter(None, verdicts))
    return next((v for v in (DISCARDED, SUGGESTED) if v in said), said[-1] if said else None)


def verdict(holders: Sequence[Record]) -> str | None:
    """holders: those around an annotation, outermost first. An open task may hold a done one."""
    return _decisive(
        said
        for depth, holder in enumerate(map(_with_metadata, holders))
        for key, value in holder.items()
        if (said := field_verdict(key, value, depth > 0))
        and (said == ACCEPTED or _is_about_labels(key, holder, depth > 0))
    )


def answers_of(records: Records) -> list[str | None]:
    """The verdict on each record as a whole, Prodigy's answer included."""
    rejected = "reject", "ignore"
    return [DISCARDED if x.get("answer") in rejected else verdict([x]) for _, x in records]


def to_skip(said: Iterable[str | None], suggested: bool = False) -> set[str]:
    """The verdicts for which an annotation is skipped, given all those in a file.

    "pending" may be a word of the data's own, unless the file has suggestions or accepted work.
    """
    return {DISCARDED, SUGGESTED} | ({OPEN} if suggested or ACCEPTED in said else set())


def _time_of(holders: Sequence[Record]) -> float:
    """When an annotation was last changed, in seconds, or 0 if the file does not say."""
    for holder in reversed(holders):
        times = [_seconds(v) for k, v in holder.items() if not _TIME.isdisjoint(key_words(k))]
        if any(times):
            return max(times)
    return 0


def _seconds(value: Any) -> float:
    if type(value) in (int, float) and 1e8 < value < 1e15:  # a small number is a user's ID
        return float(value)
    with suppress(TypeError, ValueError):
        time = datetime.fromisoformat(value)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return 0


def _answer(span: Any) -> str | None:
    """A span's own verdict. Where it came from does not count, since someone has kept it."""
    if not isinstance(span, dict):
        return None
    if span.get("answer") in ("reject", "ignore"):
        return DISCARDED if span["answer"] == "reject" else OPEN
    own = ((key, value) for key, value in span.items() if _MAKER.isdisjoint(key_words(key)))
    return _decisive(starmap(field_verdict, own))


def judged(
    source: Source, line: int, holders: Sequence[Record], text: str, spans: list[Any]
) -> Passage | None:
    """An annotation's passage, given Prodigy's answer and the verdicts on single spans."""
    record = holders[0]
    answer, view = record.get("answer"), record.get("_view_id")
    view = record.get("view_id") if view == "review" else view
    binary = view in _BINARY_VIEWS
    if view in _TEXT_VIEWS and not spans:
        source.note("answers about a whole text, skipped", line, repr(text[:60]))
        return None
    if answer == "ignore" or (answer == "reject" and not (binary and len(spans) == 1)):
        source.note("rejected or ignored answers, skipped", line, repr(text[:60]))
        return None
    mentions: list[Mention] = []
    rejected: list[Mention] = []
    open_: list[Mention] = []
    kinds = {DISCARDED: rejected, OPEN: open_, SUGGESTED: open_}
    for span in spans:
        said = DISCARDED if answer == "reject" else _answer(span)
        kinds.get(said or "", mentions).extend(read_mentions(source, line, span, text))
    for mention in rejected:
        source.note("rejected spans, kept as negative examples", line, mention.label)
    for mention in open_:
        source.note("spans that nobody has accepted, left unknown", line, mention.label)
    # A rejected span may be an entity of another label, so it is not O.
    doubtful = [] if binary else rejected + open_
    passage = Passage(text, mentions, line, not binary, rejected, doubtful)
    is_truth = any(holder.get("ground_truth") in (True, "True", "true") for holder in holders)
    annotated = record.get(ANNOTATED_KEY)
    if annotated is not None and not is_names(annotated):
        raise source.error(line, f'{ANNOTATED_KEY!r} must list labels, as in ["PER", "ORG"].')
    return passage._replace(time=_time_of(holders), ground_truth=is_truth, annotated=annotated)


def is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(x, str) and x for x in value)


def _merged(source: Source, passes: list[Passage]) -> Passage:
    """One passage of all the passes over a text. What is both accepted and rejected is unknown."""
    first, *others = sorted(passes, key=lambda each: each.time)
    mentions = first.mentions
    for later in others:
        source.note("further passes over a text, merged", later.line, repr(first.text[:60]))
        redrawn = later.mentions if later.complete else []
        mentions = [
            old
            for old in mentions
            if not any(old.start < new.end and new.start < old.end for new in redrawn)
        ] + later.mentions
    accepted = {m[:3]: m for m in mentions}
    rejected = {m[:3]: m for each in passes for m in each.rejected}
    disputed = [mention for key, mention in accepted.items() if key in rejected]
    for mention in disputed:
        source.note("spans both accepted and rejected, left unknown", first.line, mention.label)
    return first._replace(
        mentions=[m for m in mentions if m[:3] not in rejected],
        intent=next((each.intent for each in [*others[::-1], first] if each.intent), None),
        complete=any(each.complete for each in passes),
        rejected=[m for key, m in rejected.items() if key not in accepted],
        doubtful=[*disputed, *(m for each in passes for m in each.doubtful)],
    )


def merge_passes(source: Source, found: Iterable[tuple[Record, Passage]]) -> Iterator[Passage]:
    """Prodigy writes a record for each pass over a text, which may be for one label alone."""
    groups: dict[object, list[Passage]] = {}
    for at, (record, passage) in enumerate(found):
        key = (str(record["_input_hash"]), passage.text) if "_input_hash" in record else at
        groups.setdefault(key, []).append(passage)
    return (_merged(source, each) if each[1:] else each[0] for each in groups.values())
