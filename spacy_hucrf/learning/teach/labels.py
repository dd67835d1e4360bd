"""A teacher's labels, a string for each token, and their way to the user's."""

import re
from collections.abc import Collection
from contextlib import suppress

from spacy.tokens import Doc

from ...base.errors import HucrfError
from ...corpus.labelled.schemes import (
    PREFIXED,
    SUFFIXED,
    UNKNOWN,
    Parts,
    as_read,
    parse_tags,
    to_iob2,
)
from ...corpus.sentences import sentences
from ...model.intents import INTENT
from ...model.targets import ANNOTATED_LABELS, Tags, Target
from .said import Said

GAP = ""  # for a token that a transformer cannot see, such as white space
_EXAMPLES = '"PERSON=PER,GPE=LOC" or "LABEL_0=O,LABEL_1=B-PER,LABEL_2=I-PER"'


def parts_of(tags: Collection[str]) -> Parts:
    """Each entity tag's prefix and label, as `convert` reads them."""
    marked = [tag for tag in tags if PREFIXED.fullmatch(tag) or SUFFIXED.fullmatch(tag)]
    plain = {*tags} - {*marked, "O", "o"}
    if len(plain) > len(marked):  # labels without a scheme, perhaps one such as TYPE-B among them
        with suppress(HucrfError):
            return parse_tags(*as_read([list(tags)]))
    groups = [marked, *([tag] for tag in plain)]  # classes such as [CLS] stand among the tags
    return {tag: part for own in groups for tag, part in parse_tags(*as_read([own])).items()}


class LabelMap:
    """From a teacher's labels to the user's: as `given`, or else by name, whatever the case.

    What the teacher marks with any other label is unknown, since it may be one of the user's.
    Entity tags are joined into entities after they are renamed, so `given` may name whole tags:
    on the left one of the teacher's `classes`, and on the right a label with a prefix.
    """

    def __init__(
        self,
        teacher: str,
        theirs: Collection[str],
        ours: Collection[str],
        given: str,
        target: Target,
        classes: Collection[str] = (),
        their_intents: Collection[str] = (),
        our_intents: Collection[str] = (),
    ) -> None:
        self.target, self._by_sentence = target, bool(classes)
        self.names, self.intents = _by_name(theirs, ours), _by_name(their_intents, our_intents)
        pairs = [pair.strip() for pair in re.split(",(?!=)", given) if pair.strip()]
        mapped = [[part.strip() for part in pair.partition("=")[::2]] for pair in pairs]
        # The prefix and label of each of their tags, and of each name that is ours to give.
        self._theirs: Parts = {}
        self._ours: Parts = {label: ("", label) for label in ours}
        if target.spans:
            own = {f"{prefix}-{label}": (prefix, label) for label in theirs for prefix in "BI"}
            self._theirs = parts_of(classes) if classes else own
            tags = parts_of({name for _, name in mapped if name not in ours}).items()
            self._ours |= {tag: part for tag, part in tags if part[1] in ours} | {"O": ("", "O")}
        both = f"The teacher has: {_listed(theirs)}. The training part has: {_listed(ours)}."
        for pair, (source, name) in zip(pairs, mapped, strict=True):
            if source in their_intents and name in our_intents:
                self.intents[source] = name
                continue
            if source not in {*theirs, *classes, *self._theirs} or name not in self._ours:
                raise HucrfError(
                    f"Cannot use {pair!r} in --teacher-labels. Write the teacher's label, "
                    f"= and yours, as in {_EXAMPLES}. {both}"
                )
            self.names[source] = name
        self.taught = sorted({self._ours[name][1] for name in self.names.values()} & set(ours))
        self.untaught = sorted(set(ours) - set(self.taught))
        used = {label for tag, (_, label) in self._theirs.items() if tag in self.names}
        self.unused = sorted(set(theirs) - set(self.names) - used)
        self._untaught_intents = set(our_intents) - set(self.intents.values())
        if not (self.taught or self.intents):
            raise HucrfError(
                f"The teacher {teacher} shares no {target} label with the training part. Map its "
                f"labels to yours, as in --teacher-labels {_EXAMPLES}. {both}"
            )

    @property
    def scored(self) -> Target:
        return self.target if self.taught else INTENT

    def notes(self) -> list[str]:
        notes = []
        if self.untaught:
            notes.append(f"Only your own data teaches: {_listed(self.untaught)}.")
        if self._untaught_intents:
            notes.append(
                f"Only your own data teaches the intents: {_listed(self._untaught_intents)}."
            )
        if self.unused:
            notes.append(
                f"Left unknown, since they are not mapped to your labels: {_listed(self.unused)}."
            )
        return notes

    def apply(self, doc: Doc, said: Said) -> Doc:
        """A copy of `doc` with the teacher's labels, in the user's names."""
        if not self.target.spans:
            return Said([self.names.get(tag or "") for tag in said.tags]).written(doc, self.target)
        unknown: Tags = [None] * len(doc)
        layers = (said.tags, *said.inner) if self.taught else (unknown,)
        tags, *inner = (self._entities(doc, own) for own in layers)
        tagged = Said(tags, inner, self.intents.get(said.intent or "")).written(doc, self.target)
        marked = doc.user_data.get(ANNOTATED_LABELS)  # in a teacher's own Doc
        if self.taught and (self.untaught or marked):
            given = {self._ours[y][1] for x, y in self.names.items() if not marked or x in marked}
            tagged.user_data[ANNOTATED_LABELS] = [label for label in self.taught if label in given]
        return tagged

    def _entities(self, doc: Doc, tags: Tags) -> Tags:
        """In IOB2. A gap joins the entity around it."""
        spans = sentences(doc) if self._by_sentence else [doc[:]]
        runs = [[tag for tag in tags[span.start : span.end] if tag != GAP] for span in spans]
        renamed = {tag: self._rename(tag) for tag in set(tags)}
        joined = to_iob2(*as_read([[renamed[tag] for tag in run] for run in runs]))
        seen = [tag for run in joined for tag in run]
        backwards: Tags = ["O"]
        for tag in reversed(tags):
            inside = (backwards[-1] or "O")[0] == "I"
            backwards.append(seen.pop() if tag != GAP else backwards[-1] if inside else "O")
        return backwards[:0:-1]

    def _rename(self, tag: str | None) -> str:
        """As a file would have it: O, a prefix and one of our labels, or _ for unknown."""
        if tag is None or tag in UNKNOWN:
            return "_"
        prefix, label = self._theirs.get(tag, ("B", tag))
        name = self.names.get(tag) or self.names.get(label) or ("O" if tag in ("O", "o") else None)
        if name is None:
            return "_"
        return name if name == "O" else f"{self._ours[name][0] or prefix}-{self._ours[name][1]}"


def _by_name(theirs: Collection[str], ours: Collection[str]) -> dict[str, str]:
    by_case = {label.casefold(): label for label in ours}
    shared = (label for label in sorted(theirs) if label.casefold() in by_case)
    return {label: label if label in ours else by_case[label.casefold()] for label in shared}


def _listed(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels)[:40]) + ", ..." * (len(labels) > 40) or "none"
