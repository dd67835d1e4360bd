"""What a tagger can be trained to set. Every spaCy command imports this, so it stays light."""

import re
from typing import NamedTuple


class TargetInfo(NamedTuple):
    attribute: str  # of a token, as templates name it
    score: str  # spaCy's key for the main one
    templates: str  # the default set
    preset: str  # the default file in configs/


TARGETS = {
    "ents": TargetInfo("ent_type", "ents_f", "ner.v2", "ner"),
    "tag": TargetInfo("tag", "tag_acc", "pos.v1", "pos"),
    "pos": TargetInfo("pos", "pos_acc", "pos.v1", "pos"),
    "morph": TargetInfo("morph", "morph_acc", "pos.v1", "pos"),
}
NO_FEATURES = "_"  # the morph label of a word that has none


def is_features(label: str) -> bool:
    """Whether it is written as in CoNLL-U's FEATS."""
    return re.fullmatch(r"_|[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*", label) is not None
