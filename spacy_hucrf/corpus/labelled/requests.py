"""Records with a text and its intent, and no list of slots. Those may be marked inside the text."""

import re
from collections.abc import Iterator
from dataclasses import replace

from .intents import in_record, intent_key, is_choice
from .mentions import key_words
from .report import Report
from .source import TEXT_KEYS, Mention, Passage, Record, Records, Source, is_prose
from .verdicts import SKIPPED, answers_of, to_skip

_TEXTS = (*TEXT_KEYS, "query", "question", "request", "utt", "instruction", "message", "prompt")
_SLOTS = {"slot", "entity", "ent", "span", "tag", "ner", "annotation", "annot"}
_MARKUP = re.compile(r"\[(\w[\w.-]*) : ([^\[\]]+)\]")  # as in MASSIVE and HWU64


def with_intents(source: Source, records: Records) -> Records | None:
    """The records with their fields at the top, if any has an intent or such marks."""
    flat, quiet = [(n, _lifted(source, x)) for n, x in records], replace(source, report=Report())
    marked = (_MARKUP.search(x) for _, record in flat for x in record.values() if type(x) is str)
    return flat if any(in_record(quiet, *each) for each in flat) or any(marked) else None


def has_only_choices(records: Records) -> bool:
    """Whether these are Label Studio's tasks, with no results but classes."""
    results = [x for _, record in records for x in _results(record, "annotations", "predictions")]
    return bool(results) and all(map(is_choice, results))


def _results(record: Record, *keys: str) -> list[Record]:
    lists = (record[key] for key in keys if isinstance(record.get(key), list))
    done = (x for own in lists for x in own if isinstance(x, dict) and not x.get("was_cancelled"))
    return [result for x in done if isinstance(x.get("result"), list) for result in x["result"]]


def _lifted(source: Source, record: Record) -> Record:
    if not isinstance(record.get("data"), dict):
        return record
    is_own = source.options.tag_column == "predictions" or "annotations" not in record
    results = _results(record, "predictions" if is_own else "annotations")
    return record["data"] | {
        str(x.get("from_name")): x.get("value") for x in results if is_choice(x)
    }


def read_requests(source: Source, records: Records, given: str) -> Iterator[Passage]:
    """given: the key of the text, if the user has named it"""
    columns: dict[str, list[str]] = {}
    for _, record in records:
        for key, value in record.items():
            if isinstance(value, str) and key != intent_key(source, record):
                columns.setdefault(key, []).append(value)
    marked = [key for key, texts in columns.items() if any(map(_MARKUP.search, texts))]
    key = given or next(iter(marked), "") or _key_of_text(source, records, columns)
    source.report.columns = f"text {key!r}"
    skipped = to_skip(said := answers_of(records))
    for (line, record), word in zip(records, said, strict=True):
        if not isinstance(text := record.get(key), str):
            raise source.error(line, f"{key!r} must be a string. Add the text.")
        if word in skipped:
            source.note(SKIPPED[word], line, repr(text[:60]))
        elif text.strip():
            passage = _unmarked(text, line) if key in marked else Passage(text, [], line, False)
            yield passage._replace(intent=in_record(source, line, record))


def _key_of_text(source: Source, records: Records, columns: dict[str, list[str]]) -> str:
    for line, record in records:
        if key := next((k for k, x in record.items() if x and _SLOTS & {*key_words(k)}), None):
            raise source.error(
                line,
                f"{key!r} may hold slots, in a form that was not recognised. Name it with "
                "--tag-column. Or, to read the intents alone, name the text with --token-column.",
            )
    named = [key for name in _TEXTS for key in columns if key_words(key) == key_words(name)]
    prose = [key for key, texts in columns.items() if sum(map(is_prose, texts)) > len(texts) / 4]
    if len(found := named[:1] or prose or [*columns]) != 1:
        keys = " or ".join(map(repr, found)) or "no key: it must be a string"
        raise source.error(records[0][0], f"the text may be under {keys}. Give --token-column.")
    return found[0]


def _unmarked(marked: str, line: int) -> Passage:
    text, mentions, end = "", [], 0
    for match in _MARKUP.finditer(marked):
        text += marked[end : match.start()]
        mentions.append(Mention(len(text), len(text) + len(match[2]), match[1]))
        text, end = text + match[2], match.end()
    return Passage(text + marked[end:], mentions, line)
