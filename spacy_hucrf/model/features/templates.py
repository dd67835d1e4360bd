"""The template language of the config. docs/features.md describes it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...base.errors import HucrfError
from ...kernels._features import BAG_VIEW, MENTION_VIEW, OFFSET_VIEW
from .template_sets import TEMPLATE_SETS
from .token_attributes import is_token_attribute

MAX_OFFSET = 50
MAX_TEMPLATES = 1000

_PART = re.compile(r"([\w:.-]+)\[([^\]]+)\]")
_PLACE = re.compile(r"(mention)?([+-]?\d{1,9})?(?:\.\.([+-]?\d{1,9}))?")


class View(NamedTuple):
    """Which words a token looks at: one offset, a bag of offsets, or around its other mentions."""

    kind: int
    low: int
    high: int

    @property
    def is_offset(self) -> bool:
        return self.kind == OFFSET_VIEW

    def __str__(self) -> str:
        if self.kind == BAG_VIEW:
            return f"{self.low}..{self.high}"
        if self.kind == MENTION_VIEW:
            return f"mention{self.low:+d}" if self.low else "mention"
        return str(self.low)


class Part(NamedTuple):
    attribute: str
    view: View


class Template(tuple[Part, ...]):
    """One part, or a conjunction of parts. Its text is its identity in saved models."""

    def __str__(self) -> str:
        return "&".join(f"{attribute}[{view}]" for attribute, view in self)

    @property
    def of_one_word(self) -> bool:
        return len(self) == 1 and not is_token_attribute(self[0].attribute)


def attributes_of(templates: Iterable[Template]) -> list[str]:
    return list(dict.fromkeys(part.attribute for template in templates for part in template))


def is_word_table_attribute(name: str) -> bool:
    return re.fullmatch(r"(cluster|brown)\d+|casing|vector", name) is not None


def parse_templates(lines: Iterable[str]) -> list[Template]:
    """Expand named sets and lists of places, and apply removals ("-...")."""
    templates: dict[Template, None] = {}
    for line in lines:
        if not isinstance(line, str):
            raise HucrfError(f"The template {line!r} is not a string. Put it in quotes.")
        text = line.replace(" ", "")
        if text in TEMPLATE_SETS:
            templates.update(dict.fromkeys(parse_templates(TEMPLATE_SETS[text])))
        elif text.startswith("-"):
            for template in _matching(text[1:], list(templates)):
                del templates[template]
        else:
            templates.update(dict.fromkeys(_parse(text)))
    if not 0 < len(templates) <= MAX_TEMPLATES:
        raise HucrfError(f"Give between 1 and {MAX_TEMPLATES} templates, not {len(templates)}.")
    return list(templates)


def _matching(text: str, templates: list[Template]) -> list[Template]:
    """The templates that `text` spells out, or whose attribute or view starts with it."""
    if "[" in text:
        spelled = set(_parse(text))
        found = [template for template in templates if template in spelled]
    else:
        found = [t for t in templates if any(str(x).startswith(text) for p in t for x in p)]
    if not found:
        raise HucrfError(f"The template '-{text}' removes nothing. Check its spelling and order.")
    return found


def _parse(text: str) -> Iterator[Template]:
    matches = [_PART.fullmatch(piece) for piece in text.split("&")]
    parts = [
        [Part(match[1], _parse_view(place, text)) for place in match[2].split(",")]
        for match in matches
        if match
    ]
    if len(parts) < len(matches):
        raise HucrfError(
            f"Cannot read the template '{text}'. Write it like 'lower[-1]' or "
            f"'shape[-1]&shape[0]', or name a set: {', '.join(TEMPLATE_SETS)}."
        )
    if len(parts) == 1:
        templates = [Template([part]) for part in parts[0]]
    elif all(len(places) == 1 for places in parts):
        templates = [Template(places[0] for places in parts)]
    else:
        raise HucrfError(f"Each part of the conjunction '{text}' takes one offset.")
    for template in templates:
        if not template.of_one_word and not all(view.is_offset for _, view in template):
            raise HucrfError(
                f"In '{text}': conjunctions, lexicons and a token's own attributes take plain "
                "offsets only."
            )
        yield template


def _parse_view(place: str, text: str) -> View:
    match = _PLACE.fullmatch(place)
    if match and (match[1] or match[2]) and not (match[1] and match[3]):
        low = int(match[2] or 0)
        high = int(match[3] or low)
        if -MAX_OFFSET <= low <= high <= MAX_OFFSET:
            kind = MENTION_VIEW if match[1] else BAG_VIEW if match[3] else OFFSET_VIEW
            return View(kind, low, high)
    raise HucrfError(
        f"Cannot read '{place}' in the template '{text}'. Write an offset (-1), a bag (-5..-1) "
        f"or 'mention' with an offset (mention+1), within {MAX_OFFSET} words."
    )
