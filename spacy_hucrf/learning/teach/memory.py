"""Keeps what a teacher has said, so that no text is labelled twice, even after a kill."""

import shutil
from pathlib import Path

from spacy.tokens import Doc

from ...base import folders, progress
from ...base.batches import batched
from ...base.outputs import make_folder_for
from ...base.records import read_record, write_record
from .said import Said
from .teacher import Teacher

CHUNK_TOKENS = 5000  # the most work that a kill loses, but for one long Doc


def memory_folder(out: Path) -> Path:
    """The hidden folder beside a lesson's."""
    return out.absolute().with_name(f".{out.absolute().name}.teacher")


class Memory:
    """A folder for each teacher by name. It is emptied when that teacher changes."""

    def __init__(self, out: Path, teacher: Teacher, forget: bool = False) -> None:
        self._root = memory_folder(out)
        make_folder_for(out, self._root)
        home = self._root / folders.digest_of(teacher.name)[:16]
        self.folder, self._teacher, self._ready = home / teacher.fingerprint[:16], teacher, False
        if home.exists() and (forget or not self.folder.exists()):
            shutil.rmtree(home)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._said: dict[str, Said] = {}
        for path in self.folder.glob("[!.]*.said"):
            self._said |= {key: Said(*own) for key, own in read_record(path).items()}

    def label(self, docs: list[Doc], description: str) -> list[Said]:
        if self._teacher.docs is not None:  # its labels are on the Docs
            return self._teacher.label(docs)
        keys = [folders.digest_of([(t.text, t.is_sent_start) for t in doc])[:24] for doc in docs]
        new = {key: doc for key, doc in zip(keys, docs, strict=True) if key not in self._said}
        chunks = list(map(dict, batched(new.items(), lambda item: len(item[1]), CHUNK_TOKENS)))
        if chunks and (done := sum(key in self._said for key in keys)):
            progress.say(f"{done:,} documents are labelled already")
        if chunks and not self._ready:
            self._teacher.prepare(self._root)
            self._ready = True
        for chunk in progress.track(chunks, description, len(chunks)) if chunks else ():
            said = dict(zip(chunk, self._teacher.label(list(chunk.values())), strict=True))
            write_record(said, self.folder / f"{next(iter(chunk))}.said")
            self._said |= said
        return [self._said[key] for key in keys]
