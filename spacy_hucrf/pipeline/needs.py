"""What a pipeline's taggers need on a Doc, and how spaCy hears of it."""

import dataclasses
from functools import partial
from typing import Any

from spacy.language import FactoryMeta, Language

from ..features.token_attributes import is_computed
from ..targets import TARGETS
from .tagger import HucrfTagger


def given_annotation(nlp: Language) -> list[str]:
    """What templates read and no earlier component says it sets, so that the data must bring it.

    A tagger's own target is never among them: that would be its answer.
    """
    assigned: set[str] = set()
    needed: dict[str, None] = {}
    for name, pipe in nlp.pipeline:
        if isinstance(pipe, HucrfTagger):
            own = f"token.{TARGETS[pipe.target].attribute}"
            needed |= dict.fromkeys(x for x in pipe.requires if x not in assigned and x != own)
            assigned.add(own)
        else:
            assigned.update(nlp.get_pipe_meta(name).assigns)
            assigned.update(["token.ent_type"] if "doc.ents" in assigned else [])
    names = (name.removeprefix("token.") for name in needed)
    return [name for name in names if not is_computed(name)]


def declare(nlp: Language, tagger: HucrfTagger) -> None:
    """spaCy keeps `requires` and the score weights by factory, and ours vary by tagger."""
    if tagger.requires or tagger.target == "morph":
        nlp.get_pipe_meta = partial(_pipe_meta, nlp)  # type: ignore[method-assign]


def _pipe_meta(nlp: Language, name: str) -> FactoryMeta:
    meta, pipe = type(nlp).get_pipe_meta(nlp, name), dict(nlp.components).get(name)
    if not isinstance(pipe, HucrfTagger):
        return meta
    changes: dict[str, Any] = {"requires": pipe.requires}
    if pipe.target == "morph":
        weights = {"morph_acc": 1.0, "morph_per_feat": None}
        changes |= {
            "assigns": ["token.morph"],
            "default_score_weights": weights,
            "scores": [*weights],
        }
    return dataclasses.replace(meta, **changes)
