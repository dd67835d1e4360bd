"""Marked text as HTML, through displaCy."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from spacy import displacy

from ..model.nesting import in_layers


def drawn(text: str, marks: Sequence[dict[str, Any]], writing_system: Mapping[str, Any]) -> str:
    """marks: as displaCy's entities. It cannot overlap those, so each further layer is drawn
    below, on the words that it marks."""
    extents = ((mark["start"], mark["end"], mark["label"], i) for i, mark in enumerate(marks))
    parts = []
    for depth, layer in enumerate(in_layers(extents)):
        # displaCy escapes text, but not labels.
        ents = [marks[i] | {"label": escape(label)} for _, _, label, i in layer]
        parsed = {"text": _inner(text, ents) if depth else text, "ents": ents}
        parts.append(
            displacy.render(
                parsed | {"settings": writing_system}, style="ent", manual=True, jupyter=False
            )
        )
    return "\n".join(parts)


def _inner(text: str, ents: list[dict[str, Any]]) -> str:
    """The text of these alone, to which it moves their offsets."""
    shown = "↳"
    for ent in ents:
        words = text[ent["start"] : ent["end"]]
        shown += f" {words}"
        ent |= {"start": len(shown) - len(words), "end": len(shown)}
    return shown
