"""Columns that are kept beside the tags, for templates to read."""

from ...base.errors import HucrfError
from ...model.features.token_attributes import EXTENSION
from ...model.targets import Target
from .source import ReadOptions

# The attributes that a Doc has a place for, and their columns in CoNLL-U.
BUILT_IN = {"tag": "XPOS", "pos": "UPOS", "lemma": "LEMMA", "morph": "FEATS", "dep": "DEPREL"}
LABELS_AS_FEATURE = (
    "--features names the column of the tags. Correct it, or name the tags' column with "
    "--tag-column."
)


def feature_columns(options: ReadOptions, target: Target) -> dict[str, str]:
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
