"""Entity tags in any scheme, to spaCy's IOB2."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

from .source import Item, Sentence, Source, items_of

# scheme: its prefixes
SCHEMES = {"io": "I", "iob1": "BI", "iob2": "BI", "bioes": "BIES", "biluo": "BILU", "bmes": "BMES"}
UNKNOWN = frozenset({"", "_", "-"})
PREFIXED = re.compile(r"([BIESLUMbieslum])[-_](.+)|([BIESLUM])")
BRACKETED = re.compile(r"\(\w[^()]*[*)]|\*\)+|.+\[\d+\]")  # OntoNotes and WebAnno
SUFFIXED = re.compile(r"(.+)[-_]([BIESLUM])")

_UNNAMED = "ENTITY"  # the label in files whose tags are just B, I and O

Parts = dict[str, tuple[str, str]]  # tag: (prefix, label)


def as_read(runs: Iterable[Sequence[str]]) -> tuple[Source, list[Sentence]]:
    """Entity tags that come from no file, as `parse_tags` and `to_iob2` take them."""
    return Source(Path("tags")), [Sentence([*tags], [*tags], [0] * len(tags)) for tags in runs]


def to_iob2(source: Source, sentences: Sequence[Sentence]) -> list[list[str | None]]:
    """Each sentence's tags as B-label, I-label, O or None, and the scheme into the report."""
    written = parse_tags(source, sentences).items()
    parts = {tag: (prefix, normalize("NFC", label)) for tag, (prefix, label) in written}
    scheme = source.options.scheme or _guess(sentences, parts)
    source.report.scheme = scheme.upper()
    if scheme == "io" and parts and not any("O" in map(str.upper, s.tags) for s in sentences):
        source.report.note("no token is tagged O", "if these are word classes, use --target tag")
    return [_decode(source, sentence, parts, scheme) for sentence in sentences]


def tags_in(sentences: Sequence[Sentence]) -> set[str]:
    return {tag for sentence in sentences for tag in sentence.tags}


def first_item(sentences: Sequence[Sentence], tags: Collection[str]) -> Item:
    return next(item for item in items_of(sentences) if item.label in tags)


def parse_tags(source: Source, sentences: Sequence[Sentence]) -> Parts:
    tags = tags_in(sentences) - UNKNOWN - {"O", "o"}
    forced = source.options.scheme
    if forced == "io":
        return {tag: ("I", re.sub("^[BI]-(?=.)", "", tag)) for tag in tags}
    parts = {
        tag: ((match[1] or match[3]).upper(), match[2] or _UNNAMED)
        for tag in tags
        if (match := PREFIXED.fullmatch(tag))
    }
    plain = tags - parts.keys()
    suffixed = {tag: (m[2], m[1]) for tag in tags if (m := SUFFIXED.fullmatch(tag))}
    if plain and len(suffixed) == len(tags):
        parts = suffixed
    elif plain and not forced and not any(tag.startswith(("B-", "I-")) for tag in parts):
        return {tag: ("I", tag) for tag in tags}
    elif plain:
        _, tag, line = first_item(sentences, plain)
        first = sentences[0].lines[0]
        raise source.error(
            line,
            f"the tag {tag!r} is neither O nor a prefix and a label, like B-PER. Correct it"
            + (", or pass --header if this row names the columns" if line == first else "")
            + (", or pass --scheme io for plain labels." if len(plain) > len(parts) else "."),
        )
    if forced and (foreign := {tag for tag in tags if parts[tag][0] not in SCHEMES[forced]}):
        _, tag, line = first_item(sentences, foreign)
        raise source.error(
            line, f"{forced.upper()} has no tag like {tag!r}. Correct it, or leave out --scheme."
        )
    return parts


def _guess(sentences: Sequence[Sentence], parts: Parts) -> str:
    prefixes = {prefix for prefix, _ in parts.values()}
    for scheme, telltale in (("bmes", "M"), ("biluo", "LU"), ("bioes", "ES")):
        if prefixes.intersection(telltale):
            return scheme
    if "B" not in prefixes:
        return "io"
    openers: Counter[str] = Counter()
    for sentence in sentences:
        previous = ""
        for tag in sentence.tags:
            prefix, label = parts.get(tag, ("", ""))
            if label != previous:
                openers[prefix] += 1
            previous = label
    return "iob1" if openers["I"] > openers["B"] else "iob2"


def _decode(source: Source, sentence: Sentence, parts: Parts, scheme: str) -> list[str | None]:
    iob: list[str | None] = []
    open_label = None
    for word, tag, line in zip(sentence.words, sentence.tags, sentence.lines, strict=True):
        if tag not in parts:
            iob.append(None if tag in UNKNOWN else "O")
            open_label = None
            continue
        prefix, label = parts[tag]
        continues = prefix in "IMEL"
        if continues and label != open_label and scheme not in ("io", "iob1"):
            if iob and iob[-1] is None:
                source.note("entity tags with no known start, left unknown", line, f"{word} {tag}")
                iob.append(None)
                continue
            source.note("entities that lack their B tag, begun anyway", line, f"{word} {tag}")
        iob.append(f"I-{label}" if continues and label == open_label else f"B-{label}")
        open_label = label if prefix in "BIM" else None
    return iob
