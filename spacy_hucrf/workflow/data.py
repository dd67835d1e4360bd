"""The labelled data of a run, as DocBins in one folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from .. import progress, storage
from ..corpus import starter
from ..corpus.labelled import Labelled, files_read, read_labelled, split_docs, write_docs
from ..corpus.named import CORPORA, PARTS, load_named
from ..corpus.raw import read_docs
from ..errors import HucrfError
from ..features.token_attributes import read_given
from ..model.scheme import check_size
from ..pipeline.reader import unannotated
from .cautions import cautions, label_counts
from .settings import Settings
from .variables import MINE

DOWNLOADS = Path("assets")
FEW_TOKENS = 50_000  # labelled ones, under which the defaults are those for few labels


class Summary(NamedTuple):
    """What the config and the clusters need to know of the training part."""

    lengths: list[int]  # of each Doc
    labels: list[str]
    cautions: Sequence[str] = ()

    @staticmethod
    def path(settings: Settings) -> Path:
        return settings.part("train").with_suffix(".json")

    @classmethod
    def read(cls, settings: Settings) -> "Summary":
        if not cls.path(settings).is_file():
            raise HucrfError(f"{cls.path(settings)} is missing. Run the step `corpus`, or `all`.")
        return cls(**json.loads(cls.path(settings).read_bytes()))


def sources(settings: Settings) -> list[Path]:
    """The user's files that `prepare` reads. Downloads are pinned, so they do not count."""
    if settings.corpus == MINE:
        given = [Path(path) for part in PARTS if (path := getattr(settings, part))]
        return [file for path in given for file in files_read(path)]
    if not settings.data_dir:
        return []
    corpus = CORPORA[settings.corpus]
    folders = [Path(settings.data_dir, corpus.folder), Path(settings.data_dir)]
    return [path for folder in folders for f in corpus.files if (path := folder / f).exists()]


def own_text(settings: Settings) -> list[Path]:
    """The unlabeled text that comes with the corpus. It never includes dev or test."""
    text = settings.part("text")
    return [text, text.with_suffix(".txt")] if settings.corpus == "starter" else [text]


def check_annotation(settings: Settings, names: list[str]) -> None:
    """Refuse data that lacks attributes that the templates read."""
    for part in PARTS if names else ():
        try:
            read_given(list(read_docs(settings.part(part))), names)
        except HucrfError as error:
            raise HucrfError(
                f"In the {part} part: {error}\nTo keep a column of the file as such an attribute, "
                'pass --vars.convert "features=NAME=COLUMN".'
            ) from None


def prepare(settings: Settings) -> None:
    parts = _read(settings)
    labels = sorted(label_counts(parts["train"], settings.target))
    if not labels:
        raise HucrfError(
            f"The training part has no {settings.target} labels. Check --vars.target, label more "
            "data, or name the column with --vars.convert tag-column=N."
        )
    check_size(len(labels), settings.target == "ents")
    summary = Summary(
        [len(doc) for doc in parts["train"]], labels, cautions(parts, settings.target)
    )
    # The text is kept apart from its labels, so that new labels leave the clusters as they are.
    parts["text"] = [unannotated(doc) for doc in parts["train"]]
    with storage.atomic(settings.part("train").parent) as draft:
        for part, docs in parts.items():
            write_docs(docs, draft / settings.part(part).name)
        (draft / Summary.path(settings).name).write_text(json.dumps(summary._asdict()))
        if settings.corpus == "starter":
            text = "\n".join(starter.raw_lines())  # read together with the user's raw text
            (draft / own_text(settings)[1].name).write_text(text, settings.raw_encoding, "replace")


def _read(settings: Settings) -> dict[str, list[Doc]]:
    if settings.corpus == MINE:
        read = {part: _read_own(settings, part) for part in PARTS if getattr(settings, part)}
    else:
        progress.say(CORPORA[settings.corpus].credit)
        data_dir = Path(settings.data_dir) if settings.data_dir else None
        read = load_named(settings.corpus, data_dir, DOWNLOADS)
    for labelled in read.values():
        progress.say(str(labelled.report))
    parts = {part: labelled.docs for part, labelled in read.items()}
    if missing := [part for part in PARTS if part not in parts]:
        split = split_docs(parts["train"], settings.seed, missing)
        sizes = ", ".join(f"{part} {sum(map(len, docs)):,}" for part, docs in split.items())
        progress.say(f"Split {settings.train} with seed {settings.seed}. Tokens: {sizes}")
        parts |= split
    return parts


def _read_own(settings: Settings, part: str) -> Labelled:
    options = settings.read_options()
    try:
        return read_labelled(getattr(settings, part), settings.target, settings.lang, options)
    except HucrfError as error:
        raise HucrfError(
            f"{error}\nIn the workflow, --target and --lang are --vars.target and --vars.lang. "
            'Other flags go in one variable: --vars.convert "encoding=cp1252 tag-column=2".'
        ) from None
