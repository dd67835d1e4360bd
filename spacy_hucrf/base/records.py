"""Small JSON files in which work is recorded, and which can be made again."""

import json
from pathlib import Path
from typing import Any

from .outputs import atomic


def read_record(path: Path) -> dict[str, Any]:
    """Nothing, if it is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_record(record: dict[str, Any], path: Path) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(record, indent=2) + "\n")
