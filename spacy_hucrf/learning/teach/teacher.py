"""What every teacher has, and how a pipeline gives its labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ...model.intents import intent_of
from ...model.nesting import in_layers
from ...model.targets import Mark, Tags, Target
from ..model_labels import mark_as_model_labelled
from ..training import tagger_of
from .said import Said


class Teacher(ABC):
    name: str
    target: Target
    labels: set[str]
    intents: Collection[str] = ()
    classes: Sequence[str] = ()  # a token classifier's tags, which it says in place of IOB2
    fingerprint: str  # changes whenever its labels might
    credit: dict[str, str] | None = None  # for the student's metadata
    docs: list[Doc] | None = None  # its own text, in place of the raw text
    is_ours = False  # whether it is trained on the user's labels and rules
    learns_from_doubt = True  # whether to ask it what the first model is least sure of

    def prepare(self, folder: Path) -> None:  # noqa: B027
        """Do what takes long, once before the first `label`. `folder` outlasts new labels."""

    @abstractmethod
    def label(self, docs: list[Doc]) -> list[Said]:
        """In the teacher's own names."""

    def on_dev(self, dev: list[Doc], label: Callable[[list[Doc]], list[Said]]) -> list[Said] | None:
        """Its labels for the dev part, if it can give them. `label` is ours, with a memory."""
        return label(dev)


def annotated(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Copies of the Docs' tokens and sentences, as the pipeline annotates them."""
    return nlp.pipe(
        Doc(
            nlp.vocab,
            [token.text for token in doc],
            [bool(token.whitespace_) for token in doc],
            sent_starts=[token.is_sent_start for token in doc],
        )
        for doc in docs
    )


def run_pipeline(nlp: Language, docs: list[Doc], target: Target) -> list[Said]:
    """Its labels on our tokens, even if it merges or splits them."""
    results = []
    for doc, theirs in zip(docs, annotated(nlp, docs), strict=True):
        if not target.spans:
            found = zip(theirs, target.read(theirs), strict=True)
            by_place = {(token.idx, len(token)): tag for token, tag in found}
            results.append(Said([by_place.get((token.idx, len(token))) for token in doc]))
            continue
        layers = in_layers(target.marks(theirs))
        nests = target.nests and target.key in theirs.spans
        tags, *inner = (_on_tokens(doc, marks) for marks in (*layers, *[[]] * nests))
        results.append(Said(tags, inner, intent_of(theirs)))
    return results


def _on_tokens(doc: Doc, marks: list[Mark]) -> Tags:
    tags: Tags = ["O"] * len(doc)
    for start, end, label in marks:
        if span := doc.char_span(start, end, alignment_mode="expand"):
            whole = [f"{'BI'[i > 0]}-{label}" for i in range(len(span))]
            fits = (span.start_char, span.end_char) == (start, end)
            tags[span.start : span.end] = whole if fits else [None] * len(span)
    return tags


def relabelled(teacher: Language, taught: list[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """Copies with the labels of a pipeline of ours, which has learned from `labelled`."""
    target = tagger_of(teacher).target
    said = run_pipeline(teacher, taught, target)
    docs = [own.written(doc, target) for doc, own in zip(taught, said, strict=True)]
    mark_as_model_labelled(docs, labelled)
    return docs
