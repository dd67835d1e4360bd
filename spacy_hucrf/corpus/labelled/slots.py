"""Where the records of a file keep their spans, at any depth and under any keys.

A slot is the keys that lead to a list of spans, with `EACH` for a step into a list. Every place
that may be one is listed, and the file as a whole decides which are.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .cells import parse_cell
from .mentions import as_mentions, holds_spans, key_words, listed, parts_of, with_pairs_turned
from .source import NOWHERE, Record, Source
from .verdicts import is_unchecked

EACH = "*"
USUAL = ("spans", "entities", "ents", "label", "labels")

_NEVER = {"token", "word", "relation", "comment", "option", "replaced", "description"}
_GOLD = {"gold", "truth", "human", "manual", "corrected", "final"}
_ANSWERS = {"annotation", "completion", "result", "response"}
_SAMPLE = 200  # places

Slot = tuple[str, ...]


class Held(NamedTuple):
    """What one record has in a slot. holders: the objects around it, each with its own slot."""

    slot: Slot
    value: Any
    holders: tuple[tuple[Slot, Record], ...]

    @property
    def around(self) -> list[Record]:
        return [holder for _, holder in self.holders]

    @property
    def texts(self) -> dict[Slot, str]:
        """The strings to which its spans may belong, nearest first."""
        return {
            key: text
            for slot, holder in reversed(self.holders)
            for key, text in strings(holder, slot)
            if key != self.slot[: len(key)] and not holds_spans(parse_cell(text))
        }


def name_of(slot: Slot) -> str:
    return ".".join(key for key in slot if key != EACH)


def named(slots: Iterable[Slot], given: str) -> list[Slot]:
    """The slots that have this very name, else those that it is a part of, or all if it is ""."""
    names = {slot: name_of(slot) for slot in slots}
    exact = [slot for slot, name in names.items() if name == given]
    return exact or [s for s, name in names.items() if not given or f".{given}." in f".{name}."]


def strings(record: Record, slot: Slot = ()) -> Iterator[tuple[Slot, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and key not in USUAL:
            yield from strings(value, (*slot, str(key)))
        elif isinstance(value, str):
            yield (*slot, str(key)), value


def places(record: Record, given: str, slot: Slot = (), outer: Any = ()) -> Iterator[Held]:
    """Every list and mapping in a record, down to the lists of spans."""
    holders = (*outer, (slot, record))
    for key, value in record.items():
        if not _NEVER.isdisjoint(key_words(key)[-1:]) and key not in given.split("."):
            continue
        if isinstance(value, str) and value.startswith(("[", "{")):
            parsed = parse_cell(value)  # data sets often keep their spans as a string of JSON
            value = value if parsed is None else parsed
        here = (*slot, str(key))
        if isinstance(value, list | dict) or (value and key in (*USUAL, given)):
            yield Held(here, value, holders)
        if isinstance(value, dict):
            yield from places(value, given, here, holders)
        elif isinstance(value, list) and not holds_spans(value):
            for at, item in enumerate(value):
                if isinstance(item, dict):
                    yield from places(item, given, (*here, EACH), holders)
                elif isinstance(item, list):
                    yield Held((*here, EACH), item, (*holders, (here, _beside(record, key, at))))


def _beside(record: Record, key: str, at: int) -> Record:
    """A flattened table describes item `at` of "responses" in lists such as "responses.status"."""
    lists = ((k, v) for k, v in record.items() if isinstance(v, list) and len(v) > at)
    return {k: v[at] for k, v in lists if str(k).startswith(f"{key}.")}


def _rank(slot: Slot, held: Sequence[Held], given: str) -> int | None:
    """How surely a slot holds the labels, from 0, or None if it holds no spans."""
    filled = [each for each in held if each.value][:_SAMPLE]
    lists = [listed(each.value)[:20] for each in filled]
    words = {word for key in slot for word in key_words(key)}
    usual = slot[-1] in USUAL or name_of(slot) == given
    spans = [span for each in lists for span in each]
    answered = words & _GOLD or (words & _ANSWERS and (EACH in slot or slot[-1] == "result"))
    if any(parts.sound and parts.placed for parts in map(parts_of, spans)):
        return 0 if answered else 1 if usual or is_control(spans) else 2
    if usual:  # spans in an unknown form must reach an error. A text's classes are plain strings.
        if any(isinstance(span, dict | list | tuple) for span in spans):
            if slot[1:] and not any(parts_of(span).sound for span in spans):
                return 3
            return 0 if answered else 1
        return 4 if any(isinstance(each.value, list | dict) for each in held) else None
    # Under an unusual key, only a mapping of labels to lists of texts is more than a stray object.
    values = [value for e in filled if isinstance(e.value, dict) for value in e.value.values()]
    if words & {"meta", "metadata"} or not all(map(_lists_texts, values)):
        return None
    texts = ["\n".join(each.texts.values()) for each in filled]
    quoted = [
        parts.sound and str(parts.quote) in text
        for text, own in zip(texts, with_pairs_turned(texts, lists), strict=True)
        for parts in map(parts_of, own)
    ]
    return (0 if answered else 3) if sum(quoted) > len(quoted) / 2 else None


def _lists_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def is_control(spans: Any) -> bool:
    """Whether these are the spans of one of Label Studio's controls, of which a task has any."""
    return isinstance(spans, list) and any(isinstance(s, dict) and "labels" in s for s in spans[:1])


class Slots(NamedTuple):
    """gold: to be read. unread: the others that hold spans, which --tag-column can name."""

    gold: list[Slot]
    unread: list[Slot]
    sure: bool  # whether more than quotes under unusual keys speaks for spans


def choose_slots(found: Sequence[Sequence[Held]], given: str) -> Slots:
    """found: the places of each record. given: the keys that the user named, if any"""
    by_slot: dict[Slot, list[Held]] = defaultdict(list)
    for each in (each for own in found for each in own):
        by_slot[each.slot].append(each)
    ranks = {s: r for s, held in by_slot.items() if (r := _rank(s, held, given)) is not None}
    # Of a slot and one inside it, only one is the list of spans.
    inner = {slot for slot in ranks if ranks[slot] < 4}
    by_label = {s for s in inner if s[:-1] in ranks and _is_of_one_label(s, by_slot[s])}
    around = {s[:size] for s in inner - by_label for size in range(1, len(s))}
    ranks = {s: rank for s, rank in ranks.items() if s not in around and s not in by_label}
    with_spans = [slot for slot in ranks if ranks[slot] < 4]
    gold = [
        slot
        for slot in named(with_spans or ranks, given)
        if not is_unchecked(name_of(slot).replace(given, "", 1).split("."))
    ]
    if given and not gold:  # the list that was named may be empty throughout
        gold = [s for s in ranks if name_of(s) == given and not any(e.value for e in by_slot[s])]
    # Records may differ in their keys. Where one record has two, the worse is something else.
    order = {slot: (ranks[slot], len(slot)) for slot in gold}
    for own in {frozenset(each.slot for each in own if each.slot in order) for own in found}:
        gold = [s for s in gold if s not in own or order[s] == min(map(order.__getitem__, own))]
    others = (slot for slot in with_spans if slot not in gold)
    unread = [s for s in others if any(holds_spans(listed(each.value)) for each in by_slot[s])]
    return Slots(gold, unread, any(ranks[slot] < 3 for slot in gold))


def _is_of_one_label(slot: Slot, held: Sequence[Held]) -> bool:
    return all(parts_of(s).labels == [slot[-1]] for each in held for s in listed(each.value))


def one_slot(source: Source, line: int, record: Record, held: list[Held]) -> list[Held]:
    """A record's annotations, where it has spans in several slots that are as likely."""
    filled = [each for each in held if each.value]
    # Doccano writes back the keys that it was given, beside the spans as they now are.
    live = ("entities" if "relations" in record else "label") if "Comments" in record else "spans"
    chosen = [e for e in (held if "Comments" in record else filled) if e.slot == (live,)]
    if not chosen and len({each.slot for each in filled}) > 1:
        if all(is_control(each.value) for each in filled):
            return [filled[0]._replace(value=[span for each in filled for span in each.value])]
        filled.sort(key=lambda each: len(each.value))
        first = filled[0]
        if rivals := [e for e in filled if e.slot != first.slot and _marks(e) != _marks(first)]:
            raise source.error(
                line,
                f"{name_of(first.slot)!r} and {name_of(rivals[0].slot)!r} hold different spans. "
                "Name the key to read with --tag-column.",
            )
    slot = (chosen or filled or held)[0].slot
    for each in filled:
        if each.slot != slot and chosen and each.value != chosen[0].value:
            note_unread(source, line, each.slot)
    return [each for each in held if each.slot == slot]


def _marks(held: Held) -> set[object]:
    """What a list of spans says, however it is written. Some lists cover the rest with O."""
    mentions = (m for span in listed(held.value) for m in as_mentions(parts_of(span)))
    return {m[:3] if m.start != NOWHERE else m for m in mentions if m.label != "O"}


def note_unread(source: Source, line: int, slot: Slot) -> None:
    name = name_of(slot)
    source.note(f"spans under {name!r}, dropped (--tag-column reads them)", line, name)
