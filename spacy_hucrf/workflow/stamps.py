"""Skips a step whose inputs and outputs are as it last left them."""

import json
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from .. import progress, storage
from ..errors import HucrfError
from ..folders import digest
from .settings import Settings


def run_step(
    settings: Settings,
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
    paths = [path for path in inputs if path]
    for path in paths:
        if not path.exists():
            raise HucrfError(
                f"The step `{name}` needs {path}, which is missing. Run `all`, which makes it or "
                "says what is wrong."
            )
    given = [version("spacy-hucrf"), repr(values), *map(digest, paths)]

    def state() -> bytes:
        made = {str(path): path.exists() and digest(path) for path in outputs}
        return json.dumps({"inputs": given, "outputs": made}, indent=2).encode()

    stamp = settings.work / f"{name}.done"
    if not settings.force and stamp.is_file() and stamp.read_bytes() == state():
        progress.say(f"Skipping '{name}': nothing changed")
        return False
    stamp.unlink(missing_ok=True)
    action()
    with storage.atomic(stamp) as draft:
        draft.write_bytes(state())
    return True
