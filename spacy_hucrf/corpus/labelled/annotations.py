"""Records with a text and its spans, from any tool, to passages."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ...base.errors import HucrfError
from .foreign import unknown_record
from .intents import in_record, intent_key, is_intent_choice
from .mentions import as_mentions, key_words, listed, parts_of, with_pairs_turned
from .offsets import UNIT_KEY, best_fit
from .slots import Held, Slot, Slots, name_of, named, note_unread, one_slot
from .source import NOWHERE, TEXT_KEYS, Mention, Passage, Record, Records, Source, is_prose
from .verdicts import ACCEPTED, OPEN, SKIPPED, SUGGESTED, judged, to_skip, verdict

_LINK = re.compile(r"(\w+://|/data/)\S+")
_STAMPS = ("annotation_id", "annotator")  # which Label Studio leaves out of an untouched task
_SAMPLE = 200  # annotations


class Annotation(NamedTuple):
    line: int
    record: Record
    held: Held
    texts: dict[Slot, str]
    spans: list[Any]


def read_annotations(
    source: Source, records: Records, found: list[list[Held]], slots: Slots, text_name: str
) -> Iterator[tuple[Record, Passage]]:
    """found: the places of each record. text_name: the key of the text, if the user gave it"""
    if not (annotations := list(_accepted(source, records, found, slots))):
        return
    texts = ["\n".join(each.texts.values()) for each in annotations]
    lists = with_pairs_turned(texts, [each.spans for each in annotations])
    annotations = [each._replace(spans=own) for each, own in zip(annotations, lists, strict=True)]
    ranked = _rank_texts(source, annotations, text_name)
    ranked = ranked or [(k,) for k in TEXT_KEYS if any(type(r.get(k)) is str for _, r in records)]
    if not ranked:
        raise unknown_record(source, annotations[0].line, annotations[0].record)
    spans_names = " or ".join(repr(name_of(slot)) for slot in slots.gold)
    source.report.columns = f"text {name_of(ranked[0])!r}, spans {spans_names}"
    for line, record, held, own, spans in annotations:
        if len(_shown_in(spans)) > 1:
            raise source.error(line, "the spans belong to several texts. Export one text a task.")
        if (slot := _text_slot(own, spans, ranked, text_name)) is None:
            if spans or record.get(name_of(ranked[0]), "") is not None:
                raise source.error(line, f"{name_of(ranked[0])!r} must be a string. Add the text.")
            source.note("null records, skipped", line, "no text")
            continue
        text, intent = own[slot], in_record(source, line, record, spans)
        spans = [span for span in spans if not is_intent_choice(source, span)]
        if (text.strip() or spans) and (passage := judged(source, line, held.around, text, spans)):
            if _LINK.fullmatch(text) and any(m.end > len(text) for m in passage.mentions):
                raise source.error(line, "the text is a link. Put the text itself in its place.")
            task, unit = _task(source, line, held, slot), str(record.get(UNIT_KEY, ""))
            if intent and record.get(held.slot[0], ()) is None:  # its slots are not known
                passage = passage._replace(complete=False)
            yield record, passage._replace(task=task, unit=unit, intent=intent)


def _shown_in(spans: list[Any]) -> set[str]:
    """The names that Label Studio gives to the texts of these spans."""
    regions = (s for s in spans if isinstance(s, dict) and isinstance(s.get("value"), dict))
    return {str(s["to_name"]) for s in regions if "to_name" in s and "start" in s["value"]}


def no_gold(source: Source, records: Records, slots: Slots, given: str) -> HucrfError:
    """The error for a file in which no spans are to be read. It names only keys that can be."""
    if not slots.unread:
        return unknown_record(source, *records[0])
    names = " or ".join(dict.fromkeys(shlex.quote(name_of(slot)) for slot in slots.unread))
    problem = (
        f"no record has spans under {given!r}. Pass"
        if given
        else "the only spans are a model's suggestions, drafts or discarded. Have them checked "
        "and export them again, or to train on them as they are, pass"
    )
    return source.error(records[0][0], f"{problem} --tag-column {names}.")


def _accepted(
    source: Source, records: Records, found: list[list[Held]], slots: Slots
) -> Iterator[Annotation]:
    """The annotations that a person has made, and not taken back."""
    gold = [[each for each in own if each.slot in slots.gold] for own in found]
    said = [
        [verdict(each.around) for each in own] or [verdict([record])]
        for (_, record), own in zip(records, gold, strict=True)
    ]
    skipped = to_skip(chain.from_iterable(said), bool(slots.unread))
    if all(word == SUGGESTED for own in said for word in own):
        if not source.options.tag_column:
            raise no_gold(source, records, slots._replace(unread=slots.gold), "")
        skipped.remove(SUGGESTED)
    stamp = next((key for key in _STAMPS if any(r.get(key) for _, r in records)), "")
    # A missing list means no entities only in a file that has no other way to say so.
    explicit = bool(slots.unread) or any(not each.value for own in gold for each in own)
    for (line, record), own, held, verdicts in zip(records, found, gold, said, strict=True):
        for slot in dict.fromkeys(e.slot for e in own if e.slot in slots.unread and e.value):
            note_unread(source, line, slot)
        if not held:
            seen = record.get(stamp) or "answer" in record or verdicts == [ACCEPTED]
            seen = seen or record.get(intent_key(source, record))
            held = [Held(slots.gold[0], [], (((), record),))]
            if len(slots.gold[0]) > 1 or (not seen and (stamp or explicit)):
                source.note(SKIPPED[OPEN], line, _shown(held[0]))
                continue
            if not seen:
                what = f"records without {slots.gold[0][0]!r}, read as having no entities"
                source.note(what, line, _shown(held[0]))
        kept = []
        for each, word in zip(held, verdicts, strict=True):
            if word in skipped:
                source.note(SKIPPED[word], line, _shown(each))
            elif isinstance(each.value, list | dict):
                kept.append(each)
            else:
                problem = f"{name_of(each.slot)!r} must be a list of spans. Write [] for none."
                raise source.error(line, problem)
        for each in one_slot(source, line, record, kept) if kept[1:] else kept:
            yield Annotation(line, record, each, each.texts, listed(each.value))


def _shown(held: Held) -> str:
    return repr(max(held.texts.values(), key=lambda text: text.count(" "), default="")[:60])


def _mentions(spans: list[Any], text: str) -> list[Mention]:
    return [mention for span in spans[:5] for mention in as_mentions(parts_of(span, text))]


def _quotes_in_place(text: str, mentions: list[Mention]) -> int:
    return sum(m.start != NOWHERE and text[m.start : m.end] == m.text for m in mentions)


def _usualness(slot: Slot) -> int:
    key = slot[-1].lower()
    return len(TEXT_KEYS) - TEXT_KEYS.index(key) if key in TEXT_KEYS else 0


def _rank_texts(source: Source, annotations: Sequence[Annotation], given: str) -> list[Slot]:
    """The slots of strings, by whether the spans quote them, by name, and by how the spans fit."""
    quoted: Counter[Slot] = Counter()
    fit: Counter[Slot] = Counter()
    sample = list(islice((each for each in annotations if each.spans), _SAMPLE)) or annotations[:1]
    for each in sample:
        for slot, text in each.texts.items():
            mentions = _mentions(each.spans, text)
            quoted[slot] += sum(m.text in text for m in mentions if m.text)
            quoted[slot] += _quotes_in_place(text, mentions)
            quoted[slot] += slot[-1] in _shown_in(each.spans)
            fit[slot] += best_fit(text, mentions)
    line, record, *_ = sample[0]
    merits = {
        slot: (quoted[slot], _usualness(slot), fit[slot], len(slot), "text" in key_words(slot[-1]))
        for slot in named(fit, given)
    }
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    if given and fit and not ranked:
        names = ", ".join(map(name_of, fit))
        raise source.error(line, f"no text is under {given!r}. Give --token-column one of {names}.")
    if not ranked:
        return []
    # Strings that nothing else marks as the text must be more than codes.
    strings = (each.texts.get(ranked[0]) for each in annotations)
    if not (given or quoted[ranked[0]] or _usualness(ranked[0]) or any(map(is_prose, strings))):
        return []
    # Offsets that fit few words, and would all fit a list of tokens, count those.
    ends = [[m.end for m in _mentions(each.spans, "") if m.start != NOWHERE] for each in sample]
    pairs = zip(ends, (_token_count(each.record) for each in sample), strict=True)
    if fit[ranked[0]] < sum(map(len, ends)) and all(max(own, default=0) <= n for own, n in pairs):
        raise unknown_record(source, line, record)
    for rival in ranked[1:]:
        differ = any(each.texts.get(rival) != each.texts.get(ranked[0]) for each in sample)
        if differ and merits[rival] == merits[ranked[0]] and not _usualness(rival):
            names = f"{name_of(ranked[0])!r} and {name_of(rival)!r}"
            raise source.error(line, f"the spans fit both {names}. Name one with --token-column.")
    return ranked


def _token_count(record: Record) -> int:
    lists = (value for value in record.values() if isinstance(value, list) and value)
    return max((len(value) for value in lists if isinstance(value[0], str)), default=-1)


def _text_slot(
    texts: dict[Slot, str], spans: list[Any], ranked: list[Slot], given: str
) -> Slot | None:
    """The file's usual one, unless the record lacks it or its spans quote another."""
    best = ranked[0]
    if given or (len(texts) == 1 and best in texts):
        return best if best in texts else None
    if best in texts and all(m.text in texts[best] for m in _mentions(spans, "") if m.text):
        return best
    merits = {
        slot: (_quotes_in_place(text, _mentions(spans, text)), slot == best, _usualness(slot))
        for slot, text in texts.items()
    }
    return max((s for s in merits if any(merits[s])), key=merits.__getitem__, default=None)


def _task(source: Source, line: int, held: Held, text: Slot) -> str | None:
    """What the annotations of one text share: the ID nearest to the text, else its very place."""
    slot, owner = next((s, h) for s, h in held.holders[::-1] if text[: len(s)] == s)
    if "_input_hash" in owner:
        return None
    around = [owner]
    for key in text[len(slot) : -1]:
        around.append(around[-1].get(key) or {})
    ids = [each["id"] for each in around[:2] if each.get("id") not in (None, "")]
    if ids and not slot:
        return str(ids[-1] if "task" in text else ids[0])
    return f"{source.member} {line} {id(owner)}"
