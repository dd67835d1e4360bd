"""Columns that are kept beside the tags, for templates to read."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ...errors import HucrfError
from ...features.token_attributes import EXTENSION, write_extension
from .source import ReadOptions, Sentence, Source
from .tags import check_tags, unknown_tag, write_tags

# The attributes that a Doc has a place for, and their columns in CoNLL-U.
BUILT_IN = {"tag": "XPOS", "pos": "UPOS", "lemma": "LEMMA", "morph": "FEATS", "dep": "DEPREL"}
LABELS_AS_FEATURE = (
    "--features names the column of the tags. Correct it, or name the tags' column with "
    "--tag-column."
)


def feature_columns(options: ReadOptions, target: str) -> dict[str, str]:
    """Each attribute, as templates name it, with its column. Any new name is an extension."""
    columns = {}
    for item in options.features:
        name, _, column = (part.strip() for part in item.partition("="))
        own = name.removeprefix(EXTENSION)
        attribute = name if name in BUILT_IN else EXTENSION + own
        if not own.isidentifier() or attribute in columns:
            raise HucrfError(
                f"Cannot use {item!r} in --features. Give each column a name of its own, as in "
                '"tag=2,chunk=3".'
            )
        if name == "ent_type":
            raise HucrfError("--features cannot fill `ent_type`. Give that column another name.")
        if name == target:
            raise HucrfError(
                f"--features cannot fill `{name}`, which is the target. Give that column another "
                f"name, such as other_{name}."
            )
        columns[attribute] = column or own
    return columns


def check_features(source: Source, sentences: Sequence[Sentence]) -> None:
    for name in ("pos", "morph"):
        if name in (sentences[0].features or ()):
            values = [s._replace(tags=s.features[name]) for s in sentences if s.features]
            cure = "For other values, give the column another name in --features."
            check_tags(source, values, name, cure)


def write_features(doc: Doc, sentences: Sequence[Sentence]) -> None:
    for name in sentences[0].features or ():
        values = [value for s in sentences if s.features for value in s.features[name]]
        if name in ("pos", "morph"):
            unknown = ("-", unknown_tag(name))
            write_tags(doc, name, [None if value in unknown else value for value in values])
        elif name in BUILT_IN:
            write_tags(doc, name, values)
        else:
            write_extension(doc, name, values)
