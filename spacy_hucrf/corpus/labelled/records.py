"""Records, from JSON or the rows of a table: a text with spans, or lists of tokens and tags."""

from collections.abc import Iterator
from typing import Any

from .annotations import no_gold, read_annotations
from .answers import essentials, is_answer
from .foreign import unknown_record
from .intents import in_record, intent_key
from .layout import (
    ANY_TAG_NAMES,
    TAG_NAMES,
    TOKEN_NAMES,
    is_entity_column,
    marks_entities,
    plain_name,
)
from .mentions import holds_spans, is_pair, key_words
from .requests import has_only_choices, read_requests, with_intents
from .slots import choose_slots, places
from .source import TEXT_KEYS, Passage, Record, Records, Sentence, Source, split_at_spaces
from .verdicts import (
    DISCARDED,
    SKIPPED,
    answers_of,
    field_verdict,
    is_unchecked,
    merge_passes,
    to_skip,
    verdict,
)

_SAMPLE = 200  # records


def read_records(
    source: Source, records: Records, container: str, keys: tuple[str, str] | None = None
) -> Iterator[Sentence | Passage]:
    """`keys` are those of the tokens and tags, or of the text and spans, if the caller knows."""
    if not records:
        return iter(())
    options = source.options
    records = [(line, essentials(r) if is_answer(r) else r) for line, r in records]
    text, marks = keys or (str(options.token_column or ""), str(options.tag_column or ""))
    marks = marks or ("" if text else _key_that_we_wrote(source, records))
    if source.target.spans and (key := _key_of_tagged_words(records, marks)):
        records = [(line, _unzipped(source, line, record, key)) for line, record in records]
        text, marks = "tokens", key
    tag_names = TAG_NAMES[source.target] + ANY_TAG_NAMES
    tokens = [text] if text else _keys_of_lists(records, (*TOKEN_NAMES, "sentence"))
    tags = [marks] if marks else _keys_of_lists(records, tag_names)
    if source.target.spans:  # "tags" may be word classes, and "labels" the entities
        tags.sort(key=lambda key: not _holds_entity_tags(records, key))
    if tags and _holds_entity_tags(records, tags[0]) and (key := _spaced_text(records, tokens)):
        records = [(line, r | {key: split_at_spaces(r[key])}) for line, r in records]
        tokens = [key]
    _note_fields(source, records)
    if tokens and tags and _holds_flat_lists(records, tokens[0]):
        if not any(holds_spans(record.get(tags[0])) for _, record in records):
            return _sentences(source, records, container, tokens, tags)
        if text or not any(isinstance(records[0][1].get(key), str) for key in TEXT_KEYS):
            raise unknown_record(source, *records[0])
    found = [list(places(record, marks)) for _, record in records]
    slots = choose_slots(found, marks)
    if not slots.sure and source.target.spans:
        flat = [(line, dict(_flattened(record))) for line, record in records]
        if pair := _parallel_lists(flat, text, marks):
            return _sentences(source, flat, container, [pair[0]], [pair[1]])
    has_no_spans = not (slots.gold or slots.unread or marks) or has_only_choices(records)
    if has_no_spans and (requests := with_intents(source, records)):
        source.report.format = f"{container} with intents"
        return read_requests(source, requests, text)
    if not slots.gold:
        raise no_gold(source, records, slots, marks)
    source.report.format = f"{container} with character spans"
    return merge_passes(source, read_annotations(source, records, found, slots, text))


def _key_that_we_wrote(source: Source, records: Records) -> str:
    """Where `hucrf tag` has put its spans, beside whatever older annotation its input had."""
    match records[0][1]:
        case {"predictions": [{"model_version": "hucrf_tagger"}]} if all(
            record.keys() == {"data", "predictions"} for _, record in records
        ):
            source.report.note("the tagger's own output, read back", "nobody has checked it")
            return "predictions"
    if all([*record][-1:] == ["spans"] and "text" in record for _, record in records):
        match next((record["spans"] for _, record in records if record["spans"]), None):
            case [dict(first), *_] if [*first][:4] == ["start", "end", "label", "text"]:
                return "spans"
    return ""


def _sentences(
    source: Source, records: Records, container: str, tokens: list[str], tags: list[str]
) -> Iterator[Sentence]:
    source.report.format = f"{container} with token and tag lists"
    source.report.columns = f"tokens {tokens[0]!r}, tags {tags[0]!r}"
    said = answers_of(records)
    skipped, others = to_skip(said), source.more_columns
    if source.target.spans and not source.options.tag_column:
        keys = (
            key for key in records[0][1] if key not in (*tokens, *tags) and not is_unchecked([key])
        )
        others = [key for key in keys if _is_a_layer(source, key, _items(records, key))]
    for (line, record), word in zip(records, said, strict=True):
        if word in skipped:
            source.note(SKIPPED[word], line, f"{record.get(tokens[0])!r:.60}")
        elif (sentence := _sentence(source, line, record, tokens, tags)).words:
            keys = (
                key for key in others if source.more_columns or _fits(record.get(key), sentence)
            )
            more = {repr(key): _sentence(source, line, record, tokens, [key]).tags for key in keys}
            yield sentence._replace(others=more, intent=in_record(source, line, record))


def _is_a_layer(source: Source, key: str, tags: list[Any]) -> bool:
    """Numbers may be word classes or chunks, so only their key can say."""
    if source.options.labels and all(type(tag) is int for tag in tags):
        return bool(tags) and not {"nested", "inner"}.isdisjoint(key_words(key))
    return marks_entities(list(map(str, tags)))


def _fits(tags: object, sentence: Sentence) -> bool:
    return isinstance(tags, list) and len(tags) == len(sentence.words)


def _flattened(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _parallel_lists(records: Records, tokens: str, tags: str) -> tuple[str, str] | None:
    """The keys of tokens and their entity tags, whatever they are called, unless they are given."""
    first = records[0][1]
    keys = [
        key for key in first if _holds_flat_lists(records, key) and isinstance(first[key], list)
    ]
    tagged = [key for key in keys if _holds_entity_tags(records, key)]
    words = [key for key in keys if key not in tagged and str in map(type, _items(records, key))]
    words.sort(key=lambda key: -len(set(map(str, _items(records, key)))))
    pairs = (
        (a, b)
        for b in ([tags] if tags in keys else [] if tags else tagged)
        for a in ([tokens] if tokens in keys else words)
        if (tags or not is_unchecked([b])) and a != b and len(first[a]) == len(first[b])
    )
    return next(pairs, None)


def _items(records: Records, key: str) -> list[Any]:
    lists = (record.get(key) for _, record in records[:_SAMPLE])
    return [item for each in lists if isinstance(each, list) for item in each]


def _holds_entity_tags(records: Records, key: str) -> bool:
    return is_entity_column([item for item in _items(records, key) if isinstance(item, str)])


def _spaced_text(records: Records, tokens: list[str]) -> str | None:
    """The key of a text whose words are the tokens, if no list holds those or any spans."""
    if any(holds_spans(value) for _, record in records[:_SAMPLE] for value in record.values()):
        return None
    keys = tokens[:1] or TEXT_KEYS
    return next((k for k in keys if all(isinstance(r.get(k), str) for _, r in records)), None)


def _key_of_tagged_words(records: Records, given: str) -> str | None:
    """Pairs of a word and its tag look like spans given as text, but some are O."""
    for key in [given] if given else dict.fromkeys(k for _, r in records[:_SAMPLE] for k in r):
        items = _items(records, key)
        if all(map(is_pair, items)) and any(tag == "O" for _, tag in items):
            return key
    return None


def _unzipped(source: Source, line: int, record: Record, key: str) -> Record:
    pairs = record.get(key)
    if not isinstance(pairs, list) or not all(map(is_pair, pairs)):
        raise source.error(line, f"{key!r} must list pairs of a word and its tag. Mend it.")
    return record | {"tokens": [word for word, _ in pairs], key: [tag for _, tag in pairs]}


def _note_fields(source: Source, records: Records) -> None:
    for line, record in records:
        if record.get("relations"):
            source.note("relations, dropped", line, f"{record['relations']!r:.60}")
        for key, value in record.items():
            if field_verdict(key, value) == DISCARDED and verdict([record]) != DISCARDED:
                what = "records kept, with a status that is taken to be the text's own"
                source.note(what, line, f"{key} {value!r:.60}")


def _holds_flat_lists(records: Records, key: str) -> bool:
    first = next((record[key] for _, record in records if record.get(key)), None)
    return isinstance(first, list) and not isinstance(first[0], list | dict)


def _keys_of_lists(records: Records, names: tuple[str, ...]) -> list[str]:
    keys = dict.fromkeys(key for _, record in records for key in record)
    plain = {key: plain_name(key) for key in keys}
    named = (key for name in names for key in keys if plain[key] == name)
    return [key for key in named if _holds_flat_lists(records, key)]


def _sentence(source: Source, line: int, record: Record, *keys: list[str]) -> Sentence:
    """keys: those that may hold the tokens, and those that may hold the tags"""
    tokens, tags = (next((key for key in own if key in record), own[0]) for own in keys)
    words, labels = record.get(tokens), record.get(tags)
    if isinstance(words, list) and not labels and record.get(intent_key(source, record)):
        labels = [None] * len(words)
    if not isinstance(words, list) or not isinstance(labels, list):
        raise source.error(line, f"{tokens!r} and {tags!r} must both be lists. Add them.")
    if len(words) != len(labels):
        raise source.error(
            line, f"{len(labels)} tag(s) for {len(words)} token(s). Give each token one tag."
        )
    if not all(type(word) in (str, int) and word != "" for word in words):
        raise source.error(line, "a token is empty or not a string. Remove it and its tag.")
    if not all(label is None or type(label) in (str, int) for label in labels):
        raise source.error(line, "a tag is not a string. Write null for an unknown one.")
    unknown = source.target.unknown_tag
    labels = [unknown if label is None else str(label).strip() for label in labels]
    return Sentence(list(map(str, words)), labels, [line] * len(words))
