"""What a pipeline's taggers need on a Doc, and how spaCy hears of it."""

import dataclasses
from functools import partial

from spacy.language import FactoryMeta, Language
from spacy.pipeline import AttributeRuler

from ..base.errors import HucrfError
from ..model.features.token_attributes import is_computed
from .scoring import INTENT_WEIGHTS
from .tagger import HucrfTagger


def _assigns(nlp: Language, name: str, pipe: object) -> list[str]:
    if isinstance(pipe, HucrfTagger):
        return pipe.target.assigns() + ["doc.cats"] * pipe.learns_intents
    if isinstance(pipe, AttributeRuler):  # which declares nothing
        return ["token.tag", "token.pos", "token.lemma", "token.morph"]
    declared = list(nlp.get_pipe_meta(name).assigns)
    return declared + ["token.ent_type"] * ("doc.ents" in declared)


def given_annotation(nlp: Language) -> list[str]:
    """What templates read and no earlier component says it sets, so that the data must bring it.

    That is never what the tagger or a later component sets: it would be their answer.
    """
    assigned: set[str] = set()
    needed: dict[str, str] = {}  # with the tagger that reads it
    for name, pipe in nlp.pipeline:
        own = _assigns(nlp, name, pipe)
        if late := [x for x in own if x in needed and not isinstance(pipe, AttributeRuler)]:
            raise HucrfError(
                f"'{needed[late[0]]}' reads {late[0]}, which '{name}' sets only after it. Put "
                f"'{name}' first in the pipeline."
            )
        assigned.update(own)
        if isinstance(pipe, HucrfTagger):
            needed |= {x: name for x in pipe.requires if x not in assigned}
    names = (name.removeprefix("token.") for name in needed)
    return [name for name in names if not is_computed(name)]


def declare(nlp: Language) -> None:
    """spaCy keeps `assigns`, `requires` and score weights by factory, and ours vary by tagger."""
    nlp.get_pipe_meta = partial(_pipe_meta, nlp)  # type: ignore[method-assign]


def _pipe_meta(nlp: Language, name: str) -> FactoryMeta:
    meta, pipe = type(nlp).get_pipe_meta(nlp, name), dict(nlp.components).get(name)
    if not isinstance(pipe, HucrfTagger):
        return meta
    weights = pipe.target.score_weights() | (INTENT_WEIGHTS if pipe.learns_intents else {})
    return dataclasses.replace(
        meta,
        requires=pipe.requires,
        assigns=_assigns(nlp, name, pipe),
        default_score_weights=weights,
        scores=[*weights],
    )
