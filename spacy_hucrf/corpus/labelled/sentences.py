"""Tokenised sentences to `Doc`s."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...model.features.token_attributes import write_extension
from ...model.targets import MORPH, POS, TAG, TARGETS, Tags, Target
from .feature_columns import BUILT_IN
from .groups import write_layers
from .layers import other_layers, unstacked
from .places import Place
from .schemes import UNKNOWN, first_item, tags_in, to_iob2
from .source import Sentence, Source, items_of

ANY_TAGS = "For any other tag set, use --target tag."
_ANY_VALUES = "For other values, give the column another name in --features."
_IGNORED = "-100"  # PyTorch's number for a token that is not scored
_NO_LABEL = re.compile("[BIESLU]-null")  # INCEpTION's tag for a span that was given no label


def docs_from_sentences(
    source: Source, sentences: Sequence[Sentence], vocab: Vocab
) -> list[tuple[Doc, Place]]:
    """One `Doc` a document if the file marks any, else one a sentence."""
    sentences, target = _name_numbered_tags(source, sentences), source.target
    columns: dict[str, Any] = {}  # by the attribute that they fill: the values of each sentence
    if target.spans:
        sentences = unstacked(sentences)
        iob = to_iob2(source, _without_unlabelled_spans(source, sentences))
        layers = [iob, *other_layers(source, sentences, iob)]
    else:
        columns[target] = _checked(source, sentences, target, ANY_TAGS)
    for name in sentences[0].features:
        columns[name] = [s.features[name] for s in sentences]
        if name in (POS, MORPH):
            as_tags = [s._replace(tags=s.features[name]) for s in sentences]
            columns[name] = _checked(source, as_tags, TARGETS[name], _ANY_VALUES)
    marked = any(s.starts_document for s in sentences) and not any(s.intent for s in sentences)
    starts = [i for i, s in enumerate(sentences) if s.starts_document or i == 0 or not marked]
    docs = []
    for start, end in pairwise([*starts, len(sentences)]):
        group = sentences[start:end]
        doc = Doc(
            vocab,
            words=[word for sentence in group for word in sentence.words],
            spaces=[space for sentence in group for space in sentence.spaces or ()] or None,
            sent_starts=[i == 0 for sentence in group for i in range(len(sentence.words))],
            ents=list(chain(*iob[start:end])) if target.spans else None,  # type: ignore[arg-type]
        )
        doc.cats = {group[0].intent: 1.0} if group[0].intent else {}
        if target.nests:
            write_layers(doc, [list(chain(*layer[start:end])) for layer in layers], target)
        for name, column in columns.items():
            values = list(chain(*column[start:end]))
            if name in BUILT_IN:
                TARGETS.get(name, Target(name)).write(doc, values)
            else:
                write_extension(doc, name, values)
        docs.append((doc, source.place([line for sentence in group for line in sentence.lines])))
    return docs


def _checked(
    source: Source, sentences: Sequence[Sentence], target: Target, cure: str
) -> list[Tags]:
    """The tags, with None for unknown, if spaCy can hold them. A hyphen's own tag may be "-"."""
    unknown = {"", target.unknown_tag} | (set() if target == TAG else {"-"})
    if foreign := set(filter(target.fault, tags_in(sentences) - unknown)):
        item = first_item(sentences, foreign)
        raise source.error(item.line, f"{target.fault(item.label)} {cure}")
    return [[None if tag in unknown else tag for tag in s.tags] for s in sentences]


def _renamed(sentences: Sequence[Sentence], names: Mapping[str, str]) -> list[Sentence]:
    def renamed(tags: list[str]) -> list[str]:
        return [names.get(tag, tag) for tag in tags]

    return [
        s._replace(tags=renamed(s.tags), others={k: renamed(x) for k, x in s.others.items()})
        for s in sentences
    ]


def _without_unlabelled_spans(source: Source, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    if not (bare := set(filter(_NO_LABEL.fullmatch, tags_in(sentences)))):
        return sentences
    for word, tag, line in items_of(sentences):
        if tag in bare:
            source.note("tokens of spans with no label, left unknown", line, f"{word} {tag}")
    return _renamed(sentences, dict.fromkeys(bare, "_"))


def _name_numbered_tags(source: Source, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    tags = tags_in(sentences) - UNKNOWN - {_IGNORED}
    names = {str(number): name for number, name in enumerate(source.options.labels)}
    numbered = source.target != TAG and all(tag.isdecimal() for tag in tags)
    if not names and not numbered:
        return sentences
    if unnamed := tags - names.keys():
        _, tag, line = first_item(sentences, unnamed)
        raise source.error(
            line,
            f"the tag {tag} has no name. When tags are numbers, list all their names in order "
            "from 0, as in --labels O,B-PER,I-PER.",
        )
    return _renamed(sentences, names | {_IGNORED: source.target.unknown_tag})
