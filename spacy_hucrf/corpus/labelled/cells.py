"""Lists in the cells of a table, as JSON, Python and NumPy write them."""

import ast
import json
import re
import warnings
from typing import Any

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# NumPy, and so `datasets`, puts no commas between items. Python would join such strings.
_PIECE = re.compile(
    rf"""({_STRING}|-?\d+|\}})(\s+(?=['"{{\d-]))?|, dtype=[^)]*(?=\))|\barray(?=\()|['"].*""",
    re.DOTALL,
)
_OPENING = re.compile(r"""(array\()?\[\s*(['"\[{(\]\d-]|null|None)|\{\s*['"]""")


def looks_listed(cell: str) -> bool:
    return bool(_OPENING.match(cell)) and cell.endswith(("]", "}", ")"))


def parse_cell(cell: str) -> Any:
    """The list or mapping that `cell` spells, or None."""
    if not looks_listed(cell):
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        python = _PIECE.sub(lambda match: (match[1] or "") + ("," if match[2] else ""), cell)
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            value = ast.literal_eval(python)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list | dict) else None
