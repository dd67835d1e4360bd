"""Whether what a reader made of a file looks like labelled text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from .passages import CUT, MISSED
from .schemes import BRACKETED, PREFIXED, UNKNOWN
from .source import Item, Passage, Sentence, Source, items_of

_LONG, _ENDLESS = 500, 5000  # tokens in a sentence
_MOST_BRANDS = 100
_TOKEN_TAG = re.compile("O|[BI]-.+")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/-]*(e[-+]?\d+)?%?")
_DATA = re.compile(r"""[\[{(]+\s*["'{]\S|["']\w+["']\s*:|.*["'][\]}]+,?$|<\w+ \w+=""")
_JOINED = re.compile(r"\S+[|/]([BI]-\S+|O|[A-Z]{3,})")
_SEVERAL = re.compile(r"(O|[BI]-\S+) (O( |$)|[BI]-)")
_WIDE = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")
_COLUMNS = (
    "If other columns hold the tokens and tags, name them with --token-column and --tag-column"
)


def check_sentences(source: Source, sentences: Sequence[Sentence]) -> None:
    items = list(items_of(sentences))
    _check_tokens(source, items)
    _check_labels(source, [item for item in items if item.label not in UNKNOWN])
    _check_first_row(source, items)
    _check_lengths(source, sentences)


def check_passages(source: Source, passages: Sequence[Passage]) -> None:
    """Run once the spans have been laid over the tokens."""
    items = [Item(p.text[m.start : m.end], m.label, p.line) for p in passages for m in p.mentions]
    astray = [example for what in (CUT, MISSED) for example in source.report.notes.get(what, ())]
    all_missed = 1 < len(items) == len(source.report.notes.get(MISSED, ()))
    if all_missed or (len(astray) >= 5 and len(astray) > 0.6 * len(items)):
        raise source.error(
            items[0].line,
            f"{len(astray):,} of {len(items):,} spans do not fit the words ({astray[0]}). Offsets "
            "must count characters from 0, not tokens or bytes, and exclude the end. If they do, "
            "give the text's language with --lang.",
        )
    if item := _most(items, "label", _NUMBER.fullmatch, 0.5):
        source.note("labels that are numbers, kept as names", item.line, item.label)
    tag = _most(items, "label", _TOKEN_TAG.fullmatch, 0.5)
    if tag and any(item.label == "O" or item.label.startswith("I-") for item in items):
        raise source.error(
            tag.line,
            f"the spans have the tags of single tokens, such as {tag.label!r:.60}. Give each "
            'entity one span with a plain label, as `aggregation_strategy="first"` does in '
            "transformers, or give lists of tokens and tags.",
        )
    # A few labels may well be their own text, as brands are.
    copies = {item.label for item in items if item.label == item.word}
    if len(copies) > max(len(items) / 2, 2) or len(copies) > _MOST_BRANDS:
        raise source.error(
            items[0].line,
            f"the labels are words, such as {items[0].label!r:.60}. Write each span as "
            '{"text": "Oslo", "label": "LOC"}, with the kind of entity as its label.',
        )


def _most(items: list[Item], part: str, test: Callable[[str], object], share: float) -> Item | None:
    """The first item whose word or label passes `test`, if over `share` of the items do."""
    counts = Counter(getattr(item, part) for item in items)
    passed = {value for value in counts if test(value[:300])}
    if sum(counts[value] for value in passed) <= share * len(items):
        return None
    return next(item for item in items if getattr(item, part) in passed)


def _is_sentence(text: str) -> bool:
    return text.count(" ") >= 2 or (len(text) >= 8 and len(_WIDE.findall(text)) >= 8)


def _is_text(label: str) -> bool:
    return bool(_DATA.match(label)) or label.count(" ") > 4


def _check_tokens(source: Source, items: list[Item]) -> None:
    if item := _most(items, "word", _DATA.match, 0.3):
        raise source.error(
            item.line,
            f"the tokens are pieces of JSON or markup, such as {item.word!r:.60}. Leave out "
            "--format and --delimiter, or export the data as JSONL.",
        )
    judged = len(items) >= 4 and not source.options.token_column
    spaced = _most(items, "word", lambda word: " " in word, 0.75) if judged else None
    if item := _most(items, "word", _is_sentence, 0.45) or spaced:
        raise source.error(
            item.line,
            f"the tokens are whole sentences, such as {item.word!r:.60}. A tagger needs a tag for "
            "each token, or spans: if the file has those, leave out --format and --delimiter. If "
            "it has one label for each text, name that column with --intent-column.",
        )
    if item := _most(items, "word", _JOINED.fullmatch, 0.5):
        raise source.error(
            item.line,
            f"the tokens hold tags, as {item.word!r:.60} does. Give every word a tag, O where it "
            "is no entity, and pass --format inline.",
        )
    for test, what in ((_NUMBER.fullmatch, "numbers"), (_TOKEN_TAG.fullmatch, "tags")):
        if len(items) >= 3 and (item := _most(items, "word", test, 0.95)):
            if what == "tags" and source.target.spans:
                raise source.error(item.line, f"the tokens are tags. {_COLUMNS}.")
            source.note(f"the tokens are {what}: check --token-column", item.line, item.word)


def _are_words(items: list[Item], entities: bool) -> bool:
    """Whether the labels repeat the tokens, or new ones come as often as in running text."""
    labels, lettered = {item.label for item in items}, [x for x in items if x.word.isalpha()]
    if sum(x.word.lower() == x.label.lower() for x in lettered) > max(len(lettered) / 2, 2):
        return True
    if "O" in labels:
        return False
    # With no O and hardly a label used twice, even a few rows are not entities.
    if (
        entities
        and len(labels) > 0.8 * len(items)
        and sum(map(str.isupper, labels)) < len(labels) / 2
    ):
        return True
    words = sum(w.isalpha() and w == w.lower() and (len(w) > 3 or not w.isascii()) for w in labels)
    return len(items) >= 25 and words > 0.4 * len(labels) > 0.5 * len(items) ** 0.8


def _check_labels(source: Source, items: list[Item]) -> None:
    if not items:
        return
    entities = source.target.spans
    marked = [item for item in items if item.label not in ("O", "*")]
    if entities and (item := _most(marked, "label", BRACKETED.fullmatch, 0.25)):
        raise source.error(
            item.line,
            f"entities in brackets, such as {item.label!r:.60}, are not read. Rewrite the column "
            "as B-PER, I-PER and O, or export the data as CoNLL 2002.",
        )
    if odd := _most(marked, "label", _is_text, 0.3) or _most(marked, "label", _SEVERAL.match, 0):
        raise source.error(
            odd.line,
            f"the tags are lists or text, such as {odd.label!r:.60}. Give each token one tag, and "
            "leave out --format and --delimiter.",
        )
    labels = {item.label for item in items}
    prefixed = entities and any(map(PREFIXED.fullmatch, labels - set("BIESLUM")))
    if source.options.labels or prefixed:
        return
    problem = ""
    if item := _most(marked, "label", _NUMBER.fullmatch, 0.8):
        classes = all(label.removeprefix("-").isdecimal() for label in labels)
        if not classes or (len(labels) > 20 and len(labels) > len(items) / 2):
            problem = "numbers"
        elif source.target == "tag":
            source.note("tags that are numbers, kept (--labels names them)", item.line, item.label)
    elif _are_words(items, entities and not source.options.scheme):
        problem = "words"
    example = (marked or items)[0]
    if problem and source.target == "tag" and source.options.tag_column:
        source.note(f"tags that look like {problem}", example.line, example.label)
    elif problem:
        raise source.error(
            example.line,
            f"the tags are {problem}, such as {example.label!r:.60}, so this is not labelled "
            f"text. {_COLUMNS}.",
        )


def _check_first_row(source: Source, items: list[Item]) -> None:
    first, *rest = items
    if source.options.header is not None or len(rest) < 3 or rest[0].line <= first.line:
        return
    others = {item.label for item in rest}
    unique = first.label not in others and all(first.word != item.word for item in rest)
    are_tags = "O" in others or len(others) <= len(rest) / 2
    if unique and are_tags and not PREFIXED.fullmatch(first.label):
        what = "a first row like no other, read as a token (--header skips it)"
        source.note(what, first.line, f"{first.word} {first.label}")


def _check_lengths(source: Source, sentences: Sequence[Sentence]) -> None:
    cure = "Put a blank line after each sentence, or name the column that numbers them"
    if len(sentences) == 1 and len(sentences[0].words) > _ENDLESS:
        raise source.error(
            sentences[0].lines[0],
            f"all {len(sentences[0].words):,} tokens are one sentence. {cure} with "
            "--sentence-column.",
        )
    for sentence in sentences:
        rows = len(set(sentence.lines)) if len(sentences) == 1 else 0
        if len(sentence.words) > _LONG or rows > 60:
            example = f"{len(sentence.words):,} tokens"
            source.note("very long sentences: check the blank lines", sentence.lines[0], example)
    if len(sentences) >= 5 and all(len(sentence.words) == 1 for sentence in sentences):
        first = sentences[0]
        source.note(
            "every sentence is one token: check the blank lines", first.lines[0], first.words[0]
        )
