"""Puts a run's model where its user finds it, and respects what they have done to the last one."""

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..base import progress, storage
from ..base.errors import HucrfError
from ..base.folders import files_in
from ..base.overlay import overlaid
from ..base.records import read_record, write_record
from ..pipeline.settings import COMPONENT
from ..pipeline.stored import MODEL_FILE
from .edits import keeping_edits
from .settings import Settings

_TAGGER = Path(COMPONENT, MODEL_FILE)


def publish(s: Settings, model: Path, folder: Path) -> None:
    """Make `folder` hold all of `model`'s files, unless it was made from them already.

    What else it holds stays, and so does a lexicon that the user has set.
    """
    targets = [folder / path.relative_to(model) for path in files_in(model)]
    # Its outputs are the user's to change, so only their absence counts.
    stamps = replace(s.stamps, force=s.force or not all(map(Path.exists, targets)))
    role = "-teacher" * (folder == s.teacher_model)
    overlay = partial(_overlay, s, model, folder, targets, s.work / f"published{role}.json")
    stamps.run(f"publish{role}", overlay, inputs=[model], outputs=[])


def _overlay(s: Settings, model: Path, folder: Path, targets: list[Path], record: Path) -> None:
    last = read_record(record).get("lexicons", {})
    trained = {name: _digest(lexicon) for name, lexicon in _lexicons(model).items()}
    own = {
        name: lexicon
        for name, lexicon in _lexicons(folder).items()
        if name in trained and trained[name] == last.get(name) != _digest(lexicon)
    }
    with keeping_edits(s, targets, whole=folder), overlaid(model, folder) as draft:
        if own:
            _set_lexicons(draft, own)
    write_record({"lexicons": trained}, record)
    kept = f", with the entries that you had set for {', '.join(own)}" if own else ""
    progress.say(f"Wrote {folder}{kept}")


def _lexicons(model: Path) -> dict[str, storage.Arrays]:
    try:
        meta, arrays = storage.read(model / _TAGGER, "model")
    except HucrfError:  # a missing or damaged model has none to keep
        return {}
    names = meta.get("features", {}).get("lexicons", ())
    return {name: storage.section(arrays, f"lexicon{i}") for i, name in enumerate(names)}


def _set_lexicons(model: Path, lexicons: dict[str, storage.Arrays]) -> None:
    meta, arrays = storage.read(model / _TAGGER, "model")
    for i, name in enumerate(meta["features"]["lexicons"]):
        arrays |= {f"lexicon{i}/{key}": x for key, x in lexicons.get(name, {}).items()}
    storage.write(model / _TAGGER, "model", meta, arrays)


def _digest(lexicon: storage.Arrays) -> str:
    return hashlib.sha256(b"".join(lexicon[key].tobytes() for key in sorted(lexicon))).hexdigest()
