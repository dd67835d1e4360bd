"""What a teacher says of a Doc."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from ...corpus.labelled.groups import write_layers
from ...corpus.labelled.layers import as_tags
from ...model.features.token_attributes import unannotated
from ...model.intents import intent_of
from ...model.targets import Nested, Tags, Target


class Said(NamedTuple):
    """tags: a label for each token. Of spans that overlap, they are the outermost's.

    inner: the same for each further layer, if the teacher can mark spans within spans
    """

    tags: Tags
    inner: Sequence[Tags] = ()
    intent: str | None = None

    @classmethod
    def of(cls, doc: Doc, target: Target) -> "Said":
        """What a Doc is labelled with."""
        inner = []
        if isinstance(target, Nested) and target.key in doc.spans:
            inner = [as_tags(layer, len(doc)) for layer in target.layers(doc)[1:] or [[]]]
        return cls(target.read(doc), inner, intent_of(doc) if target.spans else None)

    def written(self, doc: Doc, target: Target) -> Doc:
        """A copy of `doc` that has these labels. Entity tags must be in IOB2."""
        copy = target.write(unannotated(doc), self.tags)
        copy.cats = {self.intent: 1.0} if self.intent else {}
        if not (target.nests and self.inner):
            return copy
        return write_layers(copy, [self.tags, *self.inner], target)
