"""Keeps what a teacher has said, so that no text is labelled twice, even after a kill."""

import json
import shutil
from pathlib import Path

from spacy.tokens import Doc

from .. import folders, progress, storage
from .labels import Tags
from .teacher import Teacher

CHUNK_TOKENS = 5000  # the most work that a kill loses, but for one long Doc


class Memory:
    """A folder for each teacher by name. It is emptied when that teacher changes."""

    def __init__(self, root: Path, teacher: Teacher, forget: bool = False) -> None:
        home = root / folders.digest_of(teacher.name)[:16]
        self.folder, self._teacher, self._ready = home / teacher.fingerprint[:16], teacher, False
        if home.exists() and (forget or not self.folder.exists()):
            shutil.rmtree(home)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._said: dict[str, Tags] = {}
        for path in self.folder.glob("[!.]*.json"):
            self._said |= json.loads(path.read_bytes())

    def label(self, docs: list[Doc], description: str) -> list[Tags]:
        if self._teacher.docs is not None:  # its labels are on the Docs
            return self._teacher.label(docs)
        keys = [folders.digest_of([(t.text, t.is_sent_start) for t in doc])[:24] for doc in docs]
        chunks: list[dict[str, Doc]] = []
        size = CHUNK_TOKENS
        for key, doc in dict(zip(keys, docs, strict=True)).items():
            if key not in self._said:
                if size >= CHUNK_TOKENS:
                    chunks.append({})
                    size = 0
                chunks[-1][key] = doc
                size += len(doc)
        if chunks and (done := sum(key in self._said for key in keys)):
            progress.say(f"{done:,} documents are labelled already")
        if chunks and not self._ready:
            self._teacher.prepare(self.folder)
            self._ready = True
        for chunk in progress.track(chunks, description, len(chunks)) if chunks else ():
            said = dict(zip(chunk, self._teacher.label(list(chunk.values())), strict=True))
            with storage.atomic(self.folder / f"{next(iter(chunk))}.json") as draft:
                draft.write_text(json.dumps(said))
            self._said |= said
        return [self._said[key] for key in keys]
