"""Records, from JSON or the rows of a table: a text with spans, or lists of tokens and tags."""

from collections.abc import Iterator, Sequence
from typing import Any

from .foreign import unknown_record
from .layout import ANY_TAG_NAMES, TAG_NAMES, TOKEN_NAMES, is_entity_column, plain_name
from .mentions import as_lists, holds_spans, is_pair, read_mentions
from .prodigy import judged, merge_passes
from .source import Mention, Passage, Record, Records, Sentence, Source, split_at_spaces
from .tags import unknown_tag

TEXT_KEYS = ("text", "data", "content", "sentence", "utterance", "input")
_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels")
# Spans under any other key are read only if the record has none of those, and never from these.
_NOT_GOLD = ("tokens", "relations", "predictions", "prediction", "Comments", "options")
_SAMPLE = 200  # records
_DROPPED = {"relations": "relations", "intent": "intents", "cats": "categories"}


def read_records(
    source: Source, records: Records, container: str, keys: tuple[str, str] | None = None
) -> Iterator[Sentence | Passage]:
    """`keys` are those of the tokens and tags, or of the text and spans, if the caller knows."""
    if not records:
        return
    options = source.options
    text, marks = keys or (str(options.token_column or ""), str(options.tag_column or ""))
    if source.target == "ents" and (key := _key_of_tagged_words(records, marks)):
        records = [(line, _unzipped(source, line, record, key)) for line, record in records]
        text, marks = "tokens", key
    tag_names = TAG_NAMES[source.target] + ANY_TAG_NAMES
    tokens = [text] if text else _keys_of_lists(records, (*TOKEN_NAMES, "sentence"))
    tags = [marks] if marks else _keys_of_lists(records, tag_names)
    if source.target == "ents":  # "tags" may be word classes, and "labels" the entities
        tags.sort(key=lambda key: not _holds_entity_tags(records, key))
    if tags and _holds_entity_tags(records, tags[0]) and (key := _spaced_text(records, tokens)):
        records = [(line, r | {key: split_at_spaces(r[key])}) for line, r in records]
        tokens = [key]
    _note_dropped(source, records)
    if tokens and tags and _holds_flat_lists(records, tokens[0]):
        if any(holds_spans(record.get(tags[0])) for _, record in records):
            raise unknown_record(source, *records[0])
        source.report.format = f"{container} with token and tag lists"
        source.report.columns = f"tokens {tokens[0]!r}, tags {tags[0]!r}"
        for line, record in records:
            yield from _sentence(source, line, record, _held(record, tokens), _held(record, tags))
    else:
        source.report.format = f"{container} with character spans"
        yield from merge_passes(source, list(_passages(source, records, text, marks)))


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
    return {"tokens": [word for word, _ in pairs], key: [tag for _, tag in pairs]}


def _note_dropped(source: Source, records: Records) -> None:
    intents = set()
    for line, record in records:
        for key, what in _DROPPED.items():
            if record.get(key) and (key, shown := f"{record[key]!r:.60}") not in intents:
                source.note(f"{what}, dropped", line, shown)
                if key == "intent":
                    intents.add((key, shown))


def _holds_flat_lists(records: Records, key: str) -> bool:
    first = next((record[key] for _, record in records if record.get(key)), None)
    return isinstance(first, list) and not isinstance(first[0], list | dict)


def _keys_of_lists(records: Records, names: tuple[str, ...]) -> list[str]:
    keys = dict.fromkeys(key for _, record in records for key in record)
    plain = {key: plain_name(key) for key in keys}
    named = (key for name in names for key in keys if plain[key] == name)
    return [key for key in named if _holds_flat_lists(records, key)]


def _held(record: Record, keys: list[str]) -> str:
    return next((key for key in keys if key in record), keys[0])


def _sentence(
    source: Source, line: int, record: Record, tokens: str, tags: str
) -> Iterator[Sentence]:
    words, labels = record.get(tokens), record.get(tags)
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
    labels = [
        unknown_tag(source.target) if label is None else str(label).strip() for label in labels
    ]
    if words:
        yield Sentence(list(map(str, words)), labels, [line] * len(words))


def text_key(record: Record, mentions: list[Mention], likely: Sequence[str] = ()) -> str | None:
    """The key of the text: the one that the spans quote, else one with a usual name."""
    texts = {key: value for key, value in record.items() if isinstance(value, str)}
    rank = {name: at for at, name in reversed(list(enumerate([*likely, *TEXT_KEYS])))}
    named = [key for key in texts if key in rank or key.lower() in rank]
    named.sort(key=lambda key: rank.get(key, rank.get(key.lower(), 0)))
    quoted = [m for m in mentions if m.text][:5]
    for key in [*named, *texts] if quoted else ():
        if any(texts[key][m.start : m.end] == m.text for m in quoted):
            return key
    return named[0] if named else next(iter(texts)) if len(texts) == 1 else None


def _span_keys(records: Records) -> list[str]:
    """The keys that hold spans in some record, or failing those, the usual ones that may."""
    found = dict.fromkeys(
        key
        for _, record in records
        for key, value in record.items()
        if key not in _NOT_GOLD and holds_spans(value)
    )
    for kind in (list, dict):
        usual = [k for k in _SPAN_KEYS if any(isinstance(r.get(k), kind) for _, r in records)]
        # Spans in an unknown form must reach an error. A text's classes are plain strings.
        odd = [k for k in usual if any(r.get(k) for _, r in records)]
        odd = [k for k in odd if not _holds_flat_lists(records, k)]
        if odd or found:
            return list(dict.fromkeys([*odd, *found]))
    usual = [k for k in _SPAN_KEYS if any(isinstance(r.get(k), list | dict) for _, r in records)]
    return sorted(usual, key=lambda key: not any(r.get(key) for _, r in records))[:1]


def _spans(source: Source, line: int, record: Record, keys: dict[str, int]) -> Any:
    held = sorted((key for key in record if key in keys and record[key]), key=keys.__getitem__)
    if any(key in keys and isinstance(record.get(key), list) for key in _SPAN_KEYS):
        for key in [k for k in held if k not in _SPAN_KEYS and not _from_label_studio(record[k])]:
            source.note(f"spans under {key!r}, dropped (--tag-column reads them)", line, key)
            held.remove(key)
    for key in held:
        if not isinstance(record[key], list | dict):
            raise source.error(line, f"{key!r} must be a list of spans. Write [] for none.")
    if len(held) > 1 and all(_from_label_studio(record[key]) for key in held):
        return [span for key in held for span in record[key]]  # a key for each set of labels
    # Doccano writes back the keys that it was given, beside the spans as they now are.
    live = "entities" if "relations" in record else "label"
    if (
        "Comments" in record
        and isinstance(record.get(live), list)
        and not source.options.tag_column
    ):
        chosen = live
    elif not held:
        return []
    else:
        chosen = held[0]
        rivals = [key for key in held if holds_spans(record[key]) and record[key] != record[chosen]]
        if rivals and chosen != "spans":
            raise source.error(
                line,
                f"{chosen!r} and {rivals[0]!r} hold different spans. Name the key to read with "
                "--tag-column.",
            )
    for key in held:
        if holds_spans(record[key]) and record[key] != record[chosen]:
            source.note(f"spans under {key!r}, dropped for those under {chosen!r}", line, key)
    return record[chosen]


def _from_label_studio(spans: Any) -> bool:
    return holds_spans(spans) and isinstance(spans[0], dict) and "labels" in spans[0]


def _passages(
    source: Source, records: Records, text_name: str, span_name: str
) -> Iterator[tuple[Record, Passage]]:
    keys = [span_name] if span_name else _span_keys(records)
    if not keys or not any(keys[0] in record for _, record in records):
        raise unknown_record(source, *records[0])
    order = {key: at for at, key in enumerate(keys)}
    usual = text_name
    if not usual:
        # A record with spans shows best which key is the text.
        line, record = next(((n, r) for n, r in records if r.get(keys[0])), records[0])
        shown = record.get(keys[0]) if holds_spans(record.get(keys[0])) else []
        usual = text_key(record, read_mentions(source, line, shown)) or ""
        tokenised = usual.lower() not in TEXT_KEYS and _keys_of_lists(
            records, (*TOKEN_NAMES, "sentence")
        )
        if not usual or tokenised:
            raise unknown_record(source, line, record)
    source.report.columns = f"text {usual!r}, spans {' or '.join(map(repr, keys))}"
    # Label Studio may list the tasks that nobody has annotated.
    stamp = next(
        (k for k in ("annotation_id", "annotator") if any(r.get(k) for _, r in records)), ""
    )
    kept, texts, spans = [], [], []
    for line, record in records:
        text = record.get(usual if usual in record or text_name else text_key(record, []) or "")
        if not isinstance(text, str):
            raise source.error(line, f"{usual!r} must be a string. Add the text.")
        if all(record.get(key) is None for key in keys):
            if stamp and not record.get(stamp):
                source.note("tasks that are not annotated, skipped", line, repr(text[:60]))
                continue
            if not stamp and "answer" not in record:
                what = f"records without {keys[0]!r}, read as having no entities"
                source.note(what, line, repr(text[:60]))
        kept.append((line, record))
        texts.append(text)
        spans.append(_spans(source, line, record, order))
    for (line, record), text, own in zip(kept, texts, as_lists(texts, spans), strict=True):
        if (text.strip() or own) and (passage := judged(source, line, record, text, own)):
            known = "id" in record and "_input_hash" not in record
            yield record, passage._replace(task=str(record["id"]) if known else None)
