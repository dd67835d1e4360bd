"""The flags of `hucrf convert`, also in one string for commands and variables that pass them on."""

import shlex
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ...base.checks import one_of
from ...base.errors import HucrfError
from .source import ReadOptions

CONVERT_FIRST = "If the file needs flags, pass them to `hucrf convert`, and give its output here."


def parse_options(text: str, origin: str) -> ReadOptions:
    """The flags need no dashes, which weasel would take for its own."""
    try:
        pairs = [word.lstrip("-").partition("=") for word in shlex.split(text)]
    except ValueError as error:
        raise HucrfError(f"Cannot read {origin}: {error}.") from None
    flags = [field.name.replace("_", "-") for field in fields(ReadOptions)]
    given: dict[str, Any] = {}
    for flag, _, value in pairs:
        name = flag.replace("-", "_")
        if name.replace("_", "-") not in flags or not value:
            raise HucrfError(
                f'Cannot read {flag!r} in {origin}. Write it like "encoding=cp1252 '
                f'tag-column=2". The flags are {", ".join(flags)}.'
            )
        if name in given and name != "features":
            raise HucrfError(f"{origin} has {flag} twice, and it takes one value. Give it once.")
        given[name] = f"{given[name]},{value}" if name in given else value
    if header := given.get("header", "").lower():
        one_of(["true", "false"]).check(f"{origin} header", header)
        given["header"] = header == "true"
    return options_of(given)


def options_of(flags: Mapping[str, Any]) -> ReadOptions:
    """From the flags as they are typed. Keys that name no option are passed over."""
    options = {x.name: flags[x.name] for x in fields(ReadOptions) if flags.get(x.name) is not None}
    for name, value in options.items():
        if name in ("labels", "features"):
            options[name] = [item.strip() for item in value.split(",")] if value else ()
        elif name in ("format", "scheme", "offsets"):
            options[name] = value.lower()
    return ReadOptions(**options)
