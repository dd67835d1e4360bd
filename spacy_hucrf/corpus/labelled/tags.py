"""One label a token, for the targets besides entities: checking, writing and reading it."""

from collections.abc import Sequence

import numpy as np
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc

from ...targets import is_features
from .schemes import UNKNOWN, first_line
from .source import Sentence, Source

UPOS = frozenset(IDS) - {"", "EOL"}
ANY_TAGS = "For any other tag set, use --target tag."


def unknown_tag(target: str) -> str:
    """How a file says that a token is not labelled."""
    return "-" if target == "morph" else "_"


def tag_fault(tag: str, attribute: str) -> str | None:
    if attribute == "pos" and tag not in UPOS:
        return f"{tag!r} is not a Universal POS tag (NOUN, VERB, ...), as `pos` requires."
    if attribute == "morph" and not is_features(tag):
        return f"{tag!r} is not a set of features (Case=Nom|Number=Sing), as `morph` requires."
    return None


def check_tags(source: Source, sentences: Sequence[Sentence], attribute: str, cure: str) -> None:
    tags = {tag for sentence in sentences for tag in sentence.tags} - UNKNOWN
    if foreign := {tag for tag in tags if tag_fault(tag, attribute)}:
        line, tag = first_line(sentences, foreign)
        raise source.error(line, f"{tag_fault(tag, attribute)} {cure}")


def write_tags(doc: Doc, attribute: str, tags: Sequence[str | None]) -> Doc:
    """None is unknown."""
    add = doc.vocab.morphology.add if attribute == "morph" else doc.vocab.strings.add
    ids = {tag: add(tag) if tag else 0 for tag in set(tags)}
    values = np.array([ids[tag] for tag in tags], np.uint64)
    return doc.from_array([attribute.upper()], values)  # type: ignore[arg-type]


def read_tags(doc: Doc, attribute: str) -> list[str | None]:
    strings = doc.vocab.strings
    return [strings[key] or None for key in doc.to_array(attribute.upper()).tolist()]
