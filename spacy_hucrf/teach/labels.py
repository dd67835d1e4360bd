"""A teacher's labels, a string for each token, and their way to the user's."""

import re
from collections.abc import Collection, Iterable

from spacy.tokens import Doc

from ..corpus.labelled.tags import read_tags, write_tags
from ..errors import HucrfError
from ..pipeline.gold import ANNOTATED_LABELS
from ..pipeline.reader import unannotated

Tags = list[str | None]  # IOB2 for entities. None is unknown.


def tags_of(doc: Doc, target: str) -> Tags:
    if target != "ents":
        return read_tags(doc, target)
    return [
        f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O" if token.ent_iob else None
        for token in doc
    ]


def labels_in(tags: Iterable[str | None], target: str) -> set[str]:
    known = {tag for tag in tags if tag}
    return {tag[2:] for tag in known - {"O"}} if target == "ents" else known


def with_tags(doc: Doc, tags: Tags, target: str) -> Doc:
    """The tokens and sentences of `doc`, with this annotation."""
    tagged = unannotated(doc)
    if target == "ents":
        words = [token.text for token in doc]
        attrs, source = ["ENT_IOB", "ENT_TYPE"], Doc(doc.vocab, words, ents=tags)  # type: ignore[arg-type]
        return tagged.from_array(attrs, source.to_array(attrs))  # type: ignore[arg-type]
    return write_tags(tagged, target, tags)


class LabelMap:
    """From a teacher's labels to the user's: as `given`, or else by name, whatever the case.

    What the teacher marks with any other label is unknown, since it may be one of the user's.
    """

    def __init__(
        self, teacher: str, theirs: Collection[str], ours: Collection[str], given: str, target: str
    ) -> None:
        self.target = target
        by_case = {label.casefold(): label for label in ours}
        self.names = {
            label: label if label in ours else by_case[label.casefold()]
            for label in sorted(theirs)
            if label.casefold() in by_case
        }
        both = f"The teacher has: {_listed(theirs)}. The training part has: {_listed(ours)}."
        for pair in filter(str.strip, re.split(",(?!=)", given)):
            source, _, name = (part.strip() for part in pair.partition("="))
            if source not in theirs or not (name in ours or (name == "O" and target == "ents")):
                raise HucrfError(
                    f"Cannot use {pair.strip()!r} in --teacher-labels. Write the teacher's label, "
                    f'= and yours, as in "PERSON=PER,GPE=LOC". {both}'
                )
            self.names[source] = name
        self.taught = sorted(set(self.names.values()) & set(ours))
        self.untaught = sorted(set(ours) - set(self.taught))
        self.unused = sorted(set(theirs) - set(self.names))
        if not self.taught:
            raise HucrfError(
                f"The teacher {teacher} shares no {target} label with the training part. Map its "
                f'labels to yours, as in --teacher-labels "PERSON=PER,GPE=LOC". {both}'
            )

    def notes(self) -> list[str]:
        notes = []
        if self.untaught:
            notes.append(f"Only your own data teaches: {_listed(self.untaught)}.")
        if self.unused:
            notes.append(
                f"Left unknown, since they are not mapped to your labels: {_listed(self.unused)}."
            )
        return notes

    def apply(self, doc: Doc, tags: Tags) -> Doc:
        """A copy of `doc` with the teacher's `tags`, in the user's names."""
        renamed = {tag: self._rename(tag) for tag in set(tags)}
        tagged = with_tags(doc, [renamed[tag] for tag in tags], self.target)
        marked = doc.user_data.get(ANNOTATED_LABELS)  # in a teacher's own Doc
        if self.target == "ents" and (self.untaught or marked):
            said = set(map(self.names.get, marked or self.names))
            tagged.user_data[ANNOTATED_LABELS] = [label for label in self.taught if label in said]
        return tagged

    def _rename(self, tag: str | None) -> str | None:
        if tag is None or self.target != "ents":
            return self.names.get(tag or "")
        name = "O" if tag == "O" else self.names.get(tag[2:])
        return name if name in (None, "O") else f"{tag[:2]}{name}"


def _listed(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels)[:40]) + ", ..." * (len(labels) > 40) or "none"
