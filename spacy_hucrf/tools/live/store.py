"""The file of answers. Each change replaces it whole, so no fault leaves half of one."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from spacy.language import Language

from ...base.errors import HucrfError, advising
from ...base.outputs import atomic
from ...corpus.labelled.answers import INTENT_KEY, LABEL_SET, intent_in, is_answer, marks_in
from ...corpus.labelled.json_file import is_json
from ...corpus.labelled.read import AUTO
from ...corpus.labelled.source import ANNOTATED_KEY, Record, Source
from ...model.nesting import in_layers
from .importing import imported
from .labels import Labels
from .texts import Excerpt

_ESCAPED = re.compile(
    "[\x85\u2028\u2029\ud800-\udfff]"
)  # some programs end a line at the first three
LABELS, INTENTS = "labels", "intents"  # the two kinds of name, as fields of `Saved`
_CURE = "If it is labelled data, `hucrf convert` has flags to read it. Else name a new file."


class Conflict(HucrfError):
    """Another tab has answered otherwise. version: of its answer"""

    def __init__(self, version: str | None) -> None:
        super().__init__(
            "This passage has been answered elsewhere since you opened it. To replace that "
            "answer with yours, try again."
        )
        self.version = version


class Answer(NamedTuple):
    record: Record
    line: bytes

    @classmethod
    def of(cls, record: Record) -> "Answer":
        line = json.dumps(record, ensure_ascii=False)
        return cls(record, _ESCAPED.sub(lambda x: f"\\u{ord(x[0]):04x}", line).encode() + b"\n")

    @property
    def passage(self) -> Excerpt:
        return Excerpt(self.record["text"], self.record["meta"])

    @property
    def version(self) -> str:
        return str(self.record.get("updated", ""))


class Saved(NamedTuple):
    """What is on disk. It is never changed, so any thread may read it."""

    answers: dict[str, Answer]
    labels: Labels
    revision: int = 0
    intents: Labels = Labels()

    @property
    def has_marks(self) -> bool:
        """Or intents."""
        return any(marks_in(x.record) or intent_in(x.record) for x in self.answers.values())

    @property
    def overlaps(self) -> bool:
        marks = (marks_in(answer.record) for answer in self.answers.values())
        return any(in_layers((x["start"], x["end"], x["label"]) for x in own)[1:] for own in marks)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system frees the lock, however the process ends."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(real.with_name(f".{real.name}.lock"), timeout=0).acquire()
    except Timeout:
        raise HucrfError(
            f"Another `hucrf label` is using {path}. Go to the address that it printed, stop it, "
            "or name another file."
        ) from None
    with held:
        yield


class Store:
    """One thread at a time may change it.

    original: where a file that another tool wrote is to be copied, before it is first changed
    target: as which such a file is read
    """

    def __init__(self, path: Path, nlp: Language, target: str = AUTO) -> None:
        self.path, self._nlp, self._target = path, nlp, target
        self.saved = Saved({}, Labels())
        self.original: Path | None = None
        self._stamp: tuple[int, ...] | None = None
        self.refresh()

    def _stamp_now(self) -> tuple[int, ...] | None:
        found = self.path.stat() if self.path.exists() else None
        return found and (found.st_ino, found.st_size, found.st_mtime_ns)

    def refresh(self) -> None:
        """Take in what another program has written. A file that has gone is written again."""
        if (stamp := self._stamp_now()) in (None, self._stamp):
            return
        with advising(_CURE):
            records = self._read() if self.path.read_bytes().strip(b"\xef\xbb\xbf \t\r\n") else []
        sets = [x for record in records if (x := record.pop(LABEL_SET, None))]
        labels = Labels.from_record(sets[0]) if sets else self.saved.labels
        listed = (x for r in records for x in (*r[ANNOTATED_KEY], *_marked(r)))
        labels = labels._replace(names=tuple(dict.fromkeys([*labels.names, *listed])))
        intents = (
            Labels.from_record(sets[0].get(INTENTS))
            if sets and type(sets[0]) is dict
            else self.saved.intents
        )
        used = filter(None, map(intent_in, records))
        intents = intents._replace(names=tuple(dict.fromkeys([*intents.names, *used])))
        answers: dict[str, Answer] = {}
        for answer in map(Answer.of, records):
            key = answer.passage.key
            answers[f"{key}-{len(answers)}" if key in answers else key] = answer
        self.saved, self._stamp = Saved(answers, labels, self.saved.revision + 1, intents), stamp

    def _read(self) -> list[Record]:
        source = Source(self.path, encoding_flag="")
        values = source.json if is_json(source) else []
        own = [(line, value) for line, value in values if is_answer(value)]
        if values and len(own) == len(values):
            return [record for _, record in own]
        own += imported(self.path, dict(values), self._nlp, self._target)
        names = (f"{self.path.stem}.original{n or ''}{self.path.suffix}" for n in count())
        self.original = next(x for x in map(self.path.with_name, names) if not x.exists())
        return [record for _, record in sorted(own, key=lambda pair: pair[0])]

    def _write(self, **changes: Any) -> None:
        saved = self.saved._replace(revision=self.saved.revision + 1, **changes)
        lines = [answer.line for answer in saved.answers.values()]
        if first := next(iter(saved.answers.values()), None):
            intents = {INTENTS: saved.intents._asdict()} if any(saved.intents) else {}
            lines[0] = Answer.of({LABEL_SET: saved.labels._asdict() | intents} | first.record).line
        try:
            if self.original and self.path.exists():
                with atomic(self.original) as draft:
                    shutil.copy2(self.path, draft)
                self.original = None
            with atomic(self.path) as draft:
                draft.write_bytes(b"".join(lines))
        except OSError as error:
            raise HucrfError(
                f"Cannot write {self.path}: {error.strerror or error}. Earlier answers are safe. "
                "Make room on the disk or check the folder's permissions, and try again."
            ) from None
        self.saved, self._stamp = saved, self._stamp_now()

    def include(self, names: Iterable[str], kind: str = LABELS) -> None:
        """Labels from elsewhere. They are saved with the next change."""
        self.saved = self.saved._replace(**{kind: getattr(self.saved, kind).including(names)})

    def put(self, key: str, record: Record | None, base: str | None) -> str | None:
        """Add or replace an answer, or with None take it back. Returns its version.

        base: the version that the user saw, or None if there was no answer
        """
        answers, old = dict(self.saved.answers), self.saved.answers.get(key)
        if old and old.version != base and _said(old.record) != (record and _said(record)):
            raise Conflict(old.version)
        if record:
            kept = {k: x for k, x in old.record.items() if k != INTENT_KEY} if old else {}
            stamp = {"updated": datetime.now(UTC).isoformat()}
            answers[key] = Answer.of(stamp | kept | record | stamp)
        else:
            answers.pop(key, None)
        self._write(answers=answers)
        return answers[key].version if record else None

    def change_label(self, old: str, new: str, kind: str = LABELS) -> None:
        """As `Labels.changed`. The marks of a label that is removed go with it."""
        names, answers = getattr(self.saved, kind).changed(old, new), self.saved.answers
        if old:
            renamed = _renamed if kind == LABELS else _with_intent_renamed
            answers = {key: Answer.of(renamed(x.record, old, new)) for key, x in answers.items()}
        self._write(answers=answers, **{kind: names})


def _marked(record: Record) -> Iterator[str]:
    return (span["label"] for span in marks_in(record))


def _said(record: Record) -> Sequence[object]:
    return record["answer"], record["spans"], intent_in(record)


def _with_intent_renamed(record: Record, old: str, new: str) -> Record:
    return record | {INTENT_KEY: new or None} if record.get(INTENT_KEY) == old else record


def _renamed(record: Record, old: str, new: str) -> Record:
    spans = [x | {"label": new} if x["label"] == old else x for x in record["spans"]]
    names = filter(None, (new if name == old else name for name in record[ANNOTATED_KEY]))
    return record | {ANNOTATED_KEY: list(names), "spans": [x for x in spans if x["label"]]}
