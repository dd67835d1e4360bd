"""What a tagger can be trained to set, and all that differs from one such target to another.

Every spaCy command imports this, and so do workers that have no use for spaCy, so it stays light.
"""

import copy
import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..base.checks import one_of
from .nesting import in_layers

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.training import Example

NO_FEATURES = "_"  # the morph label of a word that has none
_UPOS = "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SPACE SYM VERB X"
UPOS = frozenset(_UPOS.split())
# In a reference's user data: the only labels that it is annotated for.
ANNOTATED_LABELS = "hucrf_annotated_labels"
# There too: the only labels that it is evidence on, where rules have others. Its O still trains.
SCORED_LABELS = "hucrf_scored_labels"
Tags = list[str | None]  # one a token, in IOB2 for entities. None is unknown.
Run = tuple[int, int, int, int, int]  # a Mark with its label's key, its first token and its stop
Extent = tuple[int, int, str]  # the first token, the stop and the label
# A reference's span group for the tokens at which it is not known what lies within its entities.
UNKNOWN_WITHIN = "hucrf_unknown_within"


class Mark(NamedTuple):
    """An entity or a tagged token, by its characters, which no tokenizer changes."""

    start: int
    end: int
    label: str


class Target(str):
    """A label for each token. A target is also its name, as configs and files spell it."""

    spans = False  # whether a label covers a run of tokens, and leaves others outside
    nests = False  # whether such runs may overlap
    key: str | None = None  # of the span group that holds them, if one does
    templates = "pos.v1"  # the default set
    preset = "pos"  # the default file in configs/
    measure = "accuracy"
    counted = ("token", "tokens")  # what a score is over
    found = "tags"
    space_label = "_SP"  # for white space
    unknown_tag = "_"  # how a file says that a token is not labelled
    no_label = "O for no entity"  # and that there is nothing to mark

    @property
    def sets_tokens(self) -> bool:
        """Whether its labels stand on the tokens, or else in a span group alone."""
        return self.nests or not self.key

    @property
    def attribute(self) -> str:
        """Of a token, as templates name it."""
        return str(self)

    @property
    def columns(self) -> Any:
        """For `Doc.to_array`. The first is 0 where nothing is known, and the last is the label."""
        return [self.upper()]

    @property
    def score(self) -> str:
        """spaCy's key for the main one."""
        return f"{self}_acc"

    def score_weights(self) -> dict[str, float | None]:
        return {self.score: 1.0}

    def scores(self, examples: Iterable["Example"]) -> dict[str, Any]:
        """As spaCy's own component for this target gives them."""
        from spacy.scorer import Scorer

        return Scorer.score_token_attr(examples, self)

    def assigns(self) -> list[str]:
        return [f"token.{self}"]

    def fault(self, label: str) -> str | None:
        """Why spaCy cannot hold this label, if it cannot."""
        return None

    def spelt(self, label: str, vocab: Any) -> str:
        """The label as spaCy gives it back."""
        return label

    def n_tags(self, n_labels: int) -> int:
        return n_labels

    def labels_in(self, tags: Iterable[str | None]) -> set[str]:
        return {tag for tag in tags if tag}

    def runs(self, doc: "Doc") -> list[Run]:
        """What is labelled, in order. White space is left out."""
        columns: Any = ["IDX", "LENGTH", *self.columns, "IS_SPACE"]
        return [
            (at, at + length, label, i, i + 1)
            for i, (at, length, label, is_space) in enumerate(doc.to_array(columns).tolist())
            if label and not is_space
        ]

    def marks(self, doc: "Doc") -> list[Mark]:
        strings = doc.vocab.strings
        return [Mark(start, end, strings[label]) for start, end, label, _, _ in self.runs(doc)]

    def unknown(self, doc: "Doc") -> np.ndarray:
        """For each token of a reference: whether it is not labelled."""
        return doc.to_array(self.columns[0]) == 0

    def unmark(self, doc: "Doc", runs: Collection[Run]) -> None:
        """Remove these of its `runs`."""
        self.forget(doc, [first for *_, first, _ in runs])

    def forget(self, doc: "Doc", tokens: Any) -> "Doc":
        """Make the labels of some tokens unknown. tokens: indices, or a mask"""
        values: Any = doc.to_array(self.columns)
        values[tokens] = 0
        return doc.from_array(self.columns, values)

    def read(self, doc: "Doc") -> Tags:
        strings = doc.vocab.strings
        return [strings[key] or None for key in doc.to_array(self.upper()).tolist()]

    def write(self, doc: "Doc", tags: Sequence[str | None]) -> "Doc":
        ids = {tag: self._add(tag, doc.vocab) if tag else 0 for tag in set(tags)}
        values: Any = np.array([ids[tag] for tag in tags], np.uint64)
        return doc.from_array(self.columns, values)

    def _add(self, label: str, vocab: Any) -> int:
        return vocab.strings.add(label)

    def shown(self, doc: "Doc") -> str:
        return " ".join(f"{token}/{tag}" for token, tag in zip(doc, self.read(doc), strict=True))


class UniversalPos(Target):
    space_label = "SPACE"

    def fault(self, label: str) -> str | None:
        if label in UPOS:
            return None
        return f"{label!r} is not a Universal POS tag (NOUN, VERB, ...), as `pos` requires."


class Morphology(Target):
    space_label = NO_FEATURES
    unknown_tag = "-"
    no_label = "_ for no features"

    def score_weights(self) -> dict[str, float | None]:
        return super().score_weights() | {"morph_per_feat": None}

    def scores(self, examples: Iterable["Example"]) -> dict[str, Any]:
        from spacy.scorer import Scorer

        def key(token: Any, _: str) -> int:
            return token.morph.key

        whole = Scorer.score_token_attr(examples := list(examples), self, getter=key)
        return whole | Scorer.score_token_attr_per_feat(examples, self, getter=key)

    def fault(self, label: str) -> str | None:
        if re.fullmatch(r"_|[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*", label):
            return None
        return f"{label!r} is not a set of features (Case=Nom|Number=Sing), as `morph` requires."

    def spelt(self, label: str, vocab: Any) -> str:
        return label if label == NO_FEATURES else vocab.morphology.normalize_features(label)

    def _add(self, label: str, vocab: Any) -> int:
        return vocab.morphology.add(label)


class Entities(Target):
    """Labelled runs of tokens that do not overlap: named entities, slots or chunks."""

    spans = True
    templates = "ner.v2"
    preset = "ner"
    measure = "F1"
    counted = ("entity", "entities")
    found = "entities"
    attribute = "ent_type"

    def under(self, key: str | None) -> "Entities":
        """The same, in the span group of a tagger's `spans_key`."""
        other = copy.copy(self)
        other.key = key or self.key
        return other

    @property
    def columns(self) -> Any:
        return ["ENT_IOB", "ENT_TYPE"]

    @property
    def score(self) -> str:
        return f"spans_{self.key}_f" if self.key else "ents_f"

    def score_weights(self) -> dict[str, float | None]:
        kind = self.score.removesuffix("_f")
        return {f"{kind}_f": 1.0, f"{kind}_p": 0.0, f"{kind}_r": 0.0, f"{kind}_per_type": None}

    def scores(self, examples: Iterable["Example"]) -> dict[str, Any]:
        from spacy.scorer import Scorer, get_ner_prf

        if self.key is None:
            return get_ner_prf(examples)
        return Scorer.score_spans(
            examples,
            f"spans_{self.key}",
            getter=lambda doc, _: self.spans_of(doc),
            has_annotation=lambda doc: self.key in doc.spans or doc.has_annotation("ENT_IOB"),
            allow_overlap=True,
        )

    def assigns(self) -> list[str]:
        ents = ["token.ent_type", "doc.ents", "token.ent_iob"]
        return ["doc.spans"] * bool(self.key) + ents * self.sets_tokens

    def n_tags(self, n_labels: int) -> int:
        return 2 * n_labels + 1

    def labels_in(self, tags: Iterable[str | None]) -> set[str]:
        return {tag[2:] for tag in super().labels_in(tags) - {"O"}}

    def spans_of(self, doc: "Doc") -> Sequence["Span"]:
        """Its group, or else its entities."""
        return doc.spans.get(self.key, doc.ents)

    def runs(self, doc: "Doc") -> list[Run]:
        """Each comes before those that it holds."""
        spans = (s for s in self.spans_of(doc) if len(s))
        found = dict.fromkeys((s.start_char, s.end_char, s.label, s.start, s.end) for s in spans)
        return sorted(found, key=lambda run: (run[0], -run[1]))

    def unknown(self, doc: "Doc") -> np.ndarray:
        """A group says all there is, unless the Doc's entities show where it does not."""
        unknown = super().unknown(doc)
        if self.key in doc.spans and (unknown.all() or not self.nests):
            unknown[:] = False
        return unknown

    def unmark(self, doc: "Doc", runs: Collection[Run]) -> None:
        gone = {run[2:] for run in runs}
        self.keep(doc, [s for s in self.spans_of(doc) if (s.label, s.start, s.end) not in gone])

    def keep(self, doc: "Doc", spans: list["Span"]) -> None:
        """Leave only these of a Doc's `spans_of`."""
        if self.key and self.key in doc.spans:
            doc.spans[self.key] = spans
        if self.sets_tokens or self.key not in doc.spans:
            outermost = outermost_of(spans)
            doc.set_ents([], outside=list(doc.ents), default="unmodified")
            doc.set_ents(outermost, default="unmodified")

    def forget(self, doc: "Doc", tokens: Any) -> "Doc":
        """With the spans that touch them, whole."""
        hidden, was_unknown = np.zeros(len(doc), bool), self.unknown(doc)
        hidden[tokens] = True
        spans = sorted(self.spans_of(doc), key=len, reverse=True)
        while touched := [s for s in spans if hidden[s.start : s.end].any()]:
            spans = [s for s in spans if not hidden[s.start : s.end].any()]
            for span in touched:
                hidden[span.start : span.end] = True
        if self.key and self.key in doc.spans:
            doc.spans[self.key] = spans
            doc.set_ents(outermost_of(spans))
            if (hidden := hidden | was_unknown).all():
                del doc.spans[self.key]
        return super().forget(doc, hidden)

    def read(self, doc: "Doc") -> Tags:
        return [
            f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" if t.ent_iob else None for t in doc
        ]

    def write(self, doc: "Doc", tags: Sequence[str | None]) -> "Doc":
        tagged = type(doc)(doc.vocab, [token.text for token in doc], ents=list(tags))  # type: ignore[arg-type]
        return doc.from_array(self.columns, tagged.to_array(self.columns))  # type: ignore[arg-type]

    def shown(self, doc: "Doc") -> str:
        words = [token.text for token in doc]
        for ent in sorted(self.spans_of(doc), key=len):
            words[ent.start] = f"[{words[ent.start]}"
            words[ent.end - 1] += f"]{ent.label_}"
        return " ".join(words)


class Nested(Entities):
    """Runs that may overlap. A Doc has them all in a group, and the outermost as its entities.

    A reference without the group does not say what lies within its entities.
    """

    nests = True
    key = "sc"
    templates = "spans.v1"
    preset = "spans"
    counted = ("span", "spans")
    found = "spans"

    def spans_of(self, doc: "Doc") -> Sequence["Span"]:
        """Its group, with any entities that another component or its annotator has left out."""
        group = list(doc.spans.get(self.key, ()))
        held = {(span.start, span.end, span.label) for span in group}
        return group + [ent for ent in doc.ents if (ent.start, ent.end, ent.label) not in held]

    def layers(self, doc: "Doc") -> list[list[Extent]]:
        return in_layers((s.start, s.end, s.label_) for s in self.spans_of(doc) if len(s))


def outermost_of(spans: Iterable["Span"]) -> list["Span"]:
    by_extent = {(span.start, span.end, span.label_): span for span in spans if len(span)}
    return [by_extent[extent] for extent in in_layers(by_extent)[0]]


ENTS, TAG, POS, MORPH = Entities("ents"), Target("tag"), UniversalPos("pos"), Morphology("morph")
SPANS = Nested("spans")
TARGETS = {str(target): target for target in (ENTS, SPANS, TAG, POS, MORPH)}
LABEL_COLUMNS = [
    name for target in (ENTS, TAG, POS, MORPH) for name in target.columns
]  # ENT_IOB first


def target_named(name: str, setting: str = "--target") -> Target:
    one_of(TARGETS).check(setting, name)
    return TARGETS[name]
