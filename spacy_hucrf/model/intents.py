"""The intent of a whole text, and the whole request, as targets that can be scored like any other.

A Doc's intent is the single greatest of its `cats`. A reference that has none is not labelled.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from .targets import Mark, Target

if TYPE_CHECKING:
    from spacy.tokens import Doc


def likeliest(cats: Mapping[str, float]) -> str | None:
    top = max(cats.values(), default=0)
    found = [name for name, value in cats.items() if value == top]
    return found[0] if top > 0 and len(found) == 1 else None


def intent_of(doc: "Doc") -> str | None:
    return likeliest(doc.cats) if doc.cats else None


def intent_counts(docs: Iterable["Doc"]) -> Counter[str]:
    return Counter(filter(None, map(intent_of, docs)))


class Intent(Target):
    """A text has one mark, which covers it."""

    measure = "intent accuracy"
    counted = ("request", "requests")

    def marks(self, doc: "Doc") -> list[Mark]:
        intent = intent_of(doc) if len(doc) else None
        return [Mark(0, doc[-1].idx + len(doc[-1]), intent)] if intent else []

    def unknown(self, doc: "Doc") -> np.ndarray:
        return np.full(len(doc), intent_of(doc) is None)


class Request(Intent):
    """Its label is the intent with all the slots. It is unknown if any part of that is."""

    measure = "whole-request accuracy"
    slots: Target

    @classmethod
    def of(cls, slots: Target) -> "Request":
        request = cls("request")
        request.slots = slots
        return request

    def marks(self, doc: "Doc") -> list[Mark]:
        if self.unknown(doc).any():
            return []
        said = repr(sorted(self.slots.marks(doc)))
        return [mark._replace(label=mark.label + said) for mark in super().marks(doc)]

    def unknown(self, doc: "Doc") -> np.ndarray:
        return super().unknown(doc) | self.slots.unknown(doc).any()


INTENT = Intent("intent")
