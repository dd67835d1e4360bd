"""Skips work whose inputs and outputs are as it last left them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from . import progress
from .folders import digest
from .inputs import own_output
from .outputs import withdrawn
from .records import read_record, write_record


@dataclass(frozen=True)
class Stamps:
    """A file NAME.done in `folder` for each step that has ended. With no folder, all steps run."""

    folder: Path | None = None
    force: bool = False

    def run(
        self,
        name: str,
        action: Callable[[], object],
        *,
        values: object = None,
        inputs: Sequence[Path | None],
        outputs: Sequence[Path],
    ) -> bool:
        """Run `action` unless it has already made `outputs` from these `values` and `inputs`.

        Returns whether it ran. The stamp is written last, so a killed step never counts as done.
        """
        if self.folder is None:
            action()
            return True
        stamp, read = self.folder / f"{name}.done", list(filter(None, inputs))
        given = {"version": version("spacy-hucrf"), "values": repr(values), "read": _digests(read)}

        def state() -> dict[str, Any]:
            with own_output():
                return given | {"wrote": _digests(outputs)}

        if not self.force and read_record(stamp) == state():
            progress.say(f"Skipping '{name}': nothing changed")
            return False
        with self.guarding(name, read, outputs), withdrawn(stamp):
            action()
            write_record(state(), stamp)
        return True

    def guarding(
        self, name: str, inputs: Sequence[Path], outputs: Sequence[Path]
    ) -> AbstractContextManager:
        """For a subclass: what surrounds a step that runs."""
        return nullcontext()

    def has_read(self, name: str, path: Path) -> bool:
        """Whether the step has ended, and `path` as it now is was among its inputs."""
        stamp = read_record(self.folder / f"{name}.done") if self.folder else {}
        return path.exists() and digest(path) in stamp.get("read", ())


def _digests(paths: Sequence[Path]) -> list[str | None]:
    return [digest(path) if path.exists() else None for path in paths]
