"""Pseudo-labels from a teacher in place of clusters: a spaCy pipeline, or an annotated DocBin."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
import spacy
from spacy.attrs import ENT_IOB, ENT_TYPE, MORPH, ORTH, POS, SENT_START, TAG
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .. import progress, storage
from ..clusters.labels import INDEX, PseudoLabels, write_given_labels
from ..corpus.shards import Shards, write_shards
from ..errors import HucrfError
from ..model.scheme import MAX_TAGS

SHARD_TOKENS = 1_000_000
_COLUMNS = {"ents": [ENT_IOB, ENT_TYPE], "tag": [TAG], "pos": [POS], "morph": [MORPH]}


class _Classes:
    """Numbers the distinct annotations of tokens. An entity's first token is a class of its own."""

    def __init__(self, teacher: str, target: str) -> None:
        if target not in _COLUMNS:
            raise HucrfError(f"--teacher-target must be ents, tag, pos or morph, not {target!r}.")
        self.teacher, self.target = teacher, target
        self.numbers: dict[tuple[int, ...], int] = defaultdict(count().__next__)

    def read(self, doc: Doc) -> np.ndarray:
        return doc.to_array(_COLUMNS[self.target]).reshape(len(doc), -1)  # type: ignore[arg-type]

    def number(self, annotations: list[np.ndarray]) -> np.ndarray:
        """The class of each token of some Docs, or -1 where it has no annotation."""
        kinds, places = np.unique(np.concatenate(annotations), axis=0, return_inverse=True)
        classes = [self.numbers[tuple(kind)] if kind[0] else -1 for kind in kinds.tolist()]
        if not 2 <= len(self.numbers) <= MAX_TAGS:
            raise HucrfError(
                f"The teacher {self.teacher} gives {len(self.numbers)} kinds of {self.target} "
                f"label, and pre-training needs from 2 to {MAX_TAGS}. Check --teacher-target."
            )
        return np.array(classes, np.int16)[places.ravel()]


def teach(teacher: str, target: str, shards: Shards, folder: Path) -> tuple[Shards, PseudoLabels]:
    """The text to learn from and its labels, kept in `folder` for a run that resumes.

    A pipeline labels the lines of `shards`. A `.spacy` file brings its own text.
    """
    classes, path = _Classes(teacher, target), Path(teacher)
    files = sorted(path.rglob("*")) if path.is_dir() else [path] if path.exists() else []
    versions = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    method = repr(["teacher", teacher, versions, target, shards.fingerprint])
    own_text = path.suffix == ".spacy"
    if not (folder / INDEX).exists() or PseudoLabels(folder).method != method:
        with storage.atomic(folder) as draft:
            if own_text:
                labels = _from_docbin(path, classes, shards.lang, draft / "shards")
            else:
                labels = _from_pipeline(teacher, classes, shards)
            write_given_labels(
                draft, Shards(draft / "shards") if own_text else shards, labels, method
            )
    return Shards(folder / "shards") if own_text else shards, PseudoLabels(folder)


def _from_pipeline(name: str, classes: _Classes, shards: Shards) -> Iterator[np.ndarray]:
    try:
        nlp = spacy.load(name)
    except (OSError, ValueError) as error:
        raise HucrfError(
            f"Cannot load the teacher {name}. Give a spaCy pipeline or a .spacy file. {error}"
        ) from None
    words = np.array(shards.words, object)
    for shard in progress.track(range(len(shards)), "Asking the teacher", len(shards)):
        ids = shards.ids(shard)
        lines = np.split(ids, np.flatnonzero(ids == 0)[:-1] + 1)
        docs = (Doc(nlp.vocab, words[line[:-1]].tolist()) for line in lines if len(line) > 1)
        found = classes.number([classes.read(doc) for doc in nlp.pipe(docs)])
        if len(found) != np.count_nonzero(ids):
            raise HucrfError(
                f"The teacher {name} merges or splits tokens. Remove that component, or apply the "
                "pipeline yourself and give the result as a .spacy file."
            )
        labels = np.full(len(ids), -1, np.int16)
        labels[ids != 0] = found
        yield labels


def _from_docbin(path: Path, classes: _Classes, lang: str, out: Path) -> Iterable[np.ndarray]:
    vocab = Vocab()
    try:
        docs = [
            (doc.to_array([ORTH, SENT_START]), classes.read(doc))
            for doc in DocBin().from_disk(path).get_docs(vocab)
            if len(doc)
        ]
    except (OSError, ValueError, KeyError) as error:
        raise HucrfError(f"Cannot read the teacher {path} as a DocBin: {error}") from None
    if not docs:
        raise HucrfError(f"The teacher {path} has no text. Give a DocBin with annotated Docs.")
    for tokens, _ in docs:
        tokens[0, 1] = 1
    keys, starts = np.concatenate([tokens for tokens, _ in docs]).T
    types, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    ends = np.append(np.flatnonzero(starts == 1)[1:], len(keys))
    ids = np.insert(1 + np.argsort(order)[places], ends, 0).astype(np.uint32)
    labels = np.insert(classes.number([annotation for _, annotation in docs]), ends, -1)
    line_ends = np.flatnonzero(ids == 0) + 1
    cuts = line_ends[np.searchsorted(line_ends, np.arange(SHARD_TOKENS, len(ids), SHARD_TOKENS))]
    cuts = np.unique(cuts[cuts < len(ids)])
    words = ["", *(vocab.strings[key] for key in types[order].tolist())]
    write_shards(out, lang, words, np.append(len(ends), counts[order]), np.split(ids, cuts))
    return np.split(labels, cuts)
