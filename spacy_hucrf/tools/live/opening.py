"""From the flags of `hucrf label` to a desk at work. All that can be refused is refused here."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...base import progress
from ...base.checks import one_of
from ...base.errors import HucrfError, HucrfWarning
from ...base.extras import require
from ...base.inputs import refuse_overlap
from ...corpus.labelled.read import AUTO
from ...corpus.raw import Input
from ...corpus.rules import read_rules
from ...model.hub.model import PREFIX
from ...model.targets import ENTS, SPANS
from .desk import Desk
from .labels import checked_name
from .learner import Learner
from .store import INTENTS, Store, locked
from .texts import Texts


class Start(NamedTuple):
    source: Input
    answers: Path
    labels: str = ""
    rules: Path | None = None
    teacher: str = ""
    model: str = ""
    lang: str = "en"
    split_lines: bool = False
    code: Path | None = None
    component: str = ""
    intents: str = ""
    target: str = AUTO


def _check_answers(path: Path, inputs: list[Path]) -> None:
    is_special = path.exists() and not path.is_file()
    if path.suffix.lower() not in (".jsonl", ".ndjson") or is_special:
        raise HucrfError(
            f"The last argument is the JSONL file for your answers, such as labels.jsonl, and not "
            f"{path}. To go on from labels in another format, copy that file to such a name."
        )
    refuse_overlap(inputs, [path])
    for folder in filter(Path.is_dir, inputs):
        if path.resolve().is_relative_to(folder.resolve()):
            raise HucrfError(
                f"{path} would be read as part of {folder}. Keep it outside that folder."
            )


def _check_teacher(name: str) -> None:
    if not name.startswith(PREFIX):
        raise HucrfError(
            f"--teacher takes an encoder, such as {PREFIX}FacebookAI/roberta-base, and not "
            f"{name!r}. To start from a trained tagger, give it as --model."
        )
    require("teacher", name)
    from ...learning.teach.transformer import checked_model

    checked_model(name)


@contextmanager
def open_desk(start: Start) -> Iterator[Desk]:
    names, intents = (
        [checked_name(name) for name in own.split(",") if name.strip()]
        for own in (start.labels, start.intents)
    )
    one_of([AUTO, ENTS, SPANS]).check("--target", start.target)
    _check_answers(start.answers, [*start.source.sources, *filter(None, [start.rules])])
    with locked(start.answers), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if start.teacher:
            _check_teacher(start.teacher)
        learner = Learner(start.lang, start.teacher, start.model, start.code, start.component)
        store = Store(start.answers, learner.nlp, SPANS if learner.target.nests else start.target)
        if start.target == ENTS and (store.saved.overlaps or learner.target.nests):
            raise HucrfError("Your answers or your model have marks that overlap. Drop --target.")
        if start.target == SPANS or store.saved.overlaps:
            learner.nest()
        store.include(names)
        store.include([*intents, *(learner.given.tagger.intents if learner.given else ())], INTENTS)
        if store.saved.intents.names:
            learner.check_intents()
        if start.rules:
            learner.rules = read_rules(start.rules, store.saved.labels.names)
        store.include(rule.label for rule in learner.rules)
        store.include(learner.given.tagger.labels if learner.given else ())
        desk = Desk(Texts(start.source), store, learner, Path(scratch), start.split_lines)
        if answers := store.saved.answers:
            progress.say(f"Going on from the {len(answers):,} answers in {store.path}")
        if store.original:
            progress.say(
                f"Another tool wrote that file. It will first be copied to {store.original}"
            )
        with warnings.catch_warnings(action="ignore", category=HucrfWarning):
            try:
                desk.start()
                yield desk
            finally:
                desk.stop()
