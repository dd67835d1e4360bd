"""Tokenised sentences to `Doc`s."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...targets import NO_FEATURES
from .feature_columns import check_features, write_features
from .schemes import UNKNOWN, first_line, to_iob2
from .source import Sentence, Source
from .tags import ANY_TAGS, check_tags, unknown_tag, write_tags

_IGNORED = "-100"  # PyTorch's number for a token that is not scored


def docs_from_sentences(source: Source, sentences: Sequence[Sentence], vocab: Vocab) -> list[Doc]:
    """One `Doc` a document if the file marks any, else one a sentence."""
    sentences = _name_numbered_tags(source, sentences)
    tags = _values(source, sentences)
    check_features(source, sentences)
    marked = any(sentence.starts_document for sentence in sentences)
    starts = [i for i, s in enumerate(sentences) if s.starts_document or i == 0 or not marked]
    docs = []
    for start, end in pairwise([*starts, len(sentences)]):
        group = sentences[start:end]
        spaces = [space for sentence in group for space in sentence.spaces or ()]
        own = list(chain.from_iterable(tags[start:end]))
        doc = Doc(
            vocab,
            words=[word for sentence in group for word in sentence.words],
            spaces=spaces or None,
            sent_starts=[i == 0 for sentence in group for i in range(len(sentence.words))],
            ents=own if source.target == "ents" else None,
        )
        if source.target != "ents":
            write_tags(doc, source.target, own)
        write_features(doc, group)
        docs.append(doc)
    return docs


def _values(source: Source, sentences: Sequence[Sentence]) -> list[list[Any]]:
    if source.target == "ents":
        return to_iob2(source, sentences)
    if source.target == "tag":  # here "-" may be the tag of a hyphen
        return [[None if tag == "_" else tag for tag in s.tags] for s in sentences]
    check_tags(source, sentences, source.target, ANY_TAGS)
    unknown = UNKNOWN - {NO_FEATURES} if source.target == "morph" else UNKNOWN
    return [[None if tag in unknown else tag for tag in s.tags] for s in sentences]


def _name_numbered_tags(source: Source, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    tags = {tag for sentence in sentences for tag in sentence.tags} - UNKNOWN - {_IGNORED}
    names = {str(number): name for number, name in enumerate(source.options.labels)}
    numbered = source.target != "tag" and all(tag.isdecimal() for tag in tags)
    if not names and not numbered:
        return sentences
    if unnamed := tags - names.keys():
        line, tag = first_line(sentences, unnamed)
        raise source.error(
            line,
            f"the tag {tag} has no name. When tags are numbers, list all their names in order "
            "from 0, as in --labels O,B-PER,I-PER.",
        )
    names[_IGNORED] = unknown_tag(source.target)
    return [s._replace(tags=[names.get(tag, tag) for tag in s.tags]) for s in sentences]
