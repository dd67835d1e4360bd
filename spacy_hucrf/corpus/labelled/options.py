"""The flags of `hucrf convert` in one string, for commands and variables that pass them on."""

import shlex
from dataclasses import fields
from typing import Any

from ...errors import HucrfError
from .source import ReadOptions


def parse_options(text: str, origin: str) -> ReadOptions:
    """The flags need no dashes, which weasel would take for its own."""
    try:
        pairs = [word.lstrip("-").partition("=") for word in shlex.split(text)]
    except ValueError as error:
        raise HucrfError(f"Cannot read {origin}: {error}.") from None
    flags = [field.name.replace("_", "-") for field in fields(ReadOptions)]
    options: dict[str, Any] = {}
    for flag, _, value in pairs:
        name = flag.replace("-", "_")
        if name.replace("_", "-") not in flags or not value:
            raise HucrfError(
                f'Cannot read {flag!r} in {origin}. Write it like "encoding=cp1252 '
                f'tag-column=2". The flags are {", ".join(flags)}.'
            )
        if name == "header":
            if value.lower() not in ("true", "false"):
                raise HucrfError(f"{origin} header must be one of true, false, not {value!r}.")
            options[name] = value.lower() == "true"
        elif name in ("labels", "features"):
            options[name] = [label.strip() for label in value.split(",")]
        else:
            options[name] = value.lower() if name in ("format", "scheme") else value
    return ReadOptions(**options)
