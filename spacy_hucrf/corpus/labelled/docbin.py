"""spaCy's own `.spacy` files."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from spacy.tokens import Doc, DocBin

from ...base.errors import HucrfError
from ...base.outputs import atomic
from ...model.targets import SPANS
from .groups import write_spans
from .source import Source


def is_docbin(source: Source) -> bool:
    return source.path.suffix.lower() == ".spacy"


def members(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.spacy")) if any(folder.glob("*.spacy")) else []


def with_groups(source: Source, number: int, doc: Doc) -> Doc:
    """For the target `spans`, a Doc's entities join its group, and become the outermost of that."""
    target = source.target
    if target.nests and target.key in doc.spans:
        spans = [span for span in SPANS.spans_of(doc) if len(span)]
        if not all(span.label for span in spans):
            raise source.error(number, f"a span in {target.key!r} has no label. Give it one.")
        unknown = target.unknown(doc).nonzero()[0].tolist()
        return write_spans(doc, ((x.start, x.end, x.label_) for x in spans), unknown, target)
    if target.spans and doc.spans.get(SPANS.key):
        layers = SPANS.layers(doc)[doc.has_annotation("ENT_IOB") :]
        for start, end, label in chain.from_iterable(layers):
            source.report.overlaps += 1
            what = f"spans in {SPANS.key!r} alone, dropped (--target spans keeps them)"
            source.note(what, number, f"{label} {doc[start:end].text!r:.60}")
    return doc


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    """Save `docs` as a DocBin. A failed write leaves `path` as it was."""
    if path.is_dir():
        raise HucrfError(f"{path} is a folder. Name a file, such as {path / 'train.spacy'}.")
    docs = list(docs)
    with atomic(path) as draft:  # user data is slow to read back, even if it is empty
        DocBin(docs=docs, store_user_data=any(doc.user_data for doc in docs)).to_disk(draft)
