"""What a tagger can be trained to set, and all that differs from one such target to another.

Every spaCy command imports this, and so do workers that have no use for spaCy, so it stays light.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..base.checks import one_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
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


class Mark(NamedTuple):
    """An entity or a tagged token, by its characters, which no tokenizer changes."""

    start: int
    end: int
    label: str


class Target(str):
    """A label for each token. A target is also its name, as configs and files spell it."""

    spans = False  # whether a label covers a run of tokens, and leaves others outside
    templates = "pos.v1"  # the default set
    preset = "pos"  # the default file in configs/
    measure = "accuracy"
    counted = ("token", "tokens")  # what a score is over
    found = "tags"
    space_label = "_SP"  # for white space
    unknown_tag = "_"  # how a file says that a token is not labelled
    no_label = "O for no entity"  # and that there is nothing to mark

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

    def score_weights(self, spans_key: str | None = None) -> dict[str, float | None]:
        return {self.score: 1.0}

    def scores(self, examples: Iterable["Example"], spans_key: str | None = None) -> dict[str, Any]:
        """As spaCy's own component for this target gives them."""
        from spacy.scorer import Scorer

        return Scorer.score_token_attr(examples, self)

    def assigns(self, spans_key: str | None = None) -> list[str]:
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

    def runs(self, doc: "Doc", spans_key: str | None = None) -> list[Run]:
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

    def unmark(self, doc: "Doc", firsts: Collection[int], spans_key: str | None = None) -> None:
        """Remove the labels that start at these tokens."""
        self.forget(doc, list(firsts))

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

    def score_weights(self, spans_key: str | None = None) -> dict[str, float | None]:
        return super().score_weights() | {"morph_per_feat": None}

    def scores(self, examples: Iterable["Example"], spans_key: str | None = None) -> dict[str, Any]:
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
    score = "ents_f"

    @property
    def columns(self) -> Any:
        return ["ENT_IOB", "ENT_TYPE"]

    def score_weights(self, spans_key: str | None = None) -> dict[str, float | None]:
        kind = f"spans_{spans_key}" if spans_key else "ents"
        return {f"{kind}_f": 1.0, f"{kind}_p": 0.0, f"{kind}_r": 0.0, f"{kind}_per_type": None}

    def scores(self, examples: Iterable["Example"], spans_key: str | None = None) -> dict[str, Any]:
        from spacy.scorer import Scorer, get_ner_prf

        if spans_key is None:
            return get_ner_prf(examples)
        return Scorer.score_spans(
            examples,
            f"spans_{spans_key}",
            getter=lambda doc, _: doc.spans.get(spans_key, doc.ents),
            has_annotation=lambda doc: spans_key in doc.spans or doc.has_annotation("ENT_IOB"),
            allow_overlap=True,
        )

    def assigns(self, spans_key: str | None = None) -> list[str]:
        return ["doc.spans"] if spans_key else ["token.ent_type", "doc.ents", "token.ent_iob"]

    def n_tags(self, n_labels: int) -> int:
        return 2 * n_labels + 1

    def labels_in(self, tags: Iterable[str | None]) -> set[str]:
        return {tag[2:] for tag in super().labels_in(tags) - {"O"}}

    def runs(self, doc: "Doc", spans_key: str | None = None) -> list[Run]:
        spans = doc.spans.get(spans_key, ()) if spans_key else doc.ents
        return sorted((s.start_char, s.end_char, s.label, s.start, s.end) for s in spans)

    def unmark(self, doc: "Doc", firsts: Collection[int], spans_key: str | None = None) -> None:
        if spans_key:
            doc.spans[spans_key] = [s for s in doc.spans[spans_key] if s.start not in firsts]
        else:
            outside = [ent for ent in doc.ents if ent.start in firsts]
            doc.set_ents([], outside=outside, default="unmodified")

    def read(self, doc: "Doc") -> Tags:
        return [
            f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" if t.ent_iob else None for t in doc
        ]

    def write(self, doc: "Doc", tags: Sequence[str | None]) -> "Doc":
        tagged = type(doc)(doc.vocab, [token.text for token in doc], ents=list(tags))  # type: ignore[arg-type]
        return doc.from_array(self.columns, tagged.to_array(self.columns))  # type: ignore[arg-type]

    def shown(self, doc: "Doc") -> str:
        words = [token.text for token in doc]
        for ent in doc.ents:
            words[ent.start] = f"[{words[ent.start]}"
            words[ent.end - 1] += f"]{ent.label_}"
        return " ".join(words)


ENTS, TAG, POS, MORPH = Entities("ents"), Target("tag"), UniversalPos("pos"), Morphology("morph")
TARGETS = {str(target): target for target in (ENTS, TAG, POS, MORPH)}
LABEL_COLUMNS = [name for target in TARGETS.values() for name in target.columns]  # ENT_IOB first


def target_named(name: str, setting: str = "--target") -> Target:
    one_of(TARGETS).check(setting, name)
    return TARGETS[name]
