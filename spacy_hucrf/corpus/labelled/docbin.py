"""spaCy's own `.spacy` files."""

from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc, DocBin

from ...base.errors import HucrfError
from ...base.outputs import atomic
from .source import Source


def is_docbin(source: Source) -> bool:
    return source.path.suffix.lower() == ".spacy"


def members(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.spacy")) if any(folder.glob("*.spacy")) else []


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    """Save `docs` as a DocBin. A failed write leaves `path` as it was."""
    if path.is_dir():
        raise HucrfError(f"{path} is a folder. Name a file, such as {path / 'train.spacy'}.")
    docs = list(docs)
    with atomic(path) as draft:  # user data is slow to read back, even if it is empty
        DocBin(docs=docs, store_user_data=any(doc.user_data for doc in docs)).to_disk(draft)
