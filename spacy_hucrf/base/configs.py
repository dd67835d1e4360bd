"""Reads and writes spaCy's config files without changing a `$`.

spaCy doubles every `$` when it saves a config, and does not halve it on loading. It also takes
`${2}` for a variable. So files get JSON's other spelling of the sign, and patterns never hold `${`.
"""

import configparser
import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from spacy import util
from thinc.api import Config

from .errors import HucrfError
from .outputs import atomic

_VARIABLE = re.compile(r"(?<!\\)\$\{[A-Za-z_]\w*([.:]\w+)+\}")


def read_config(path: Path, *, interpolate: bool = True) -> Config:
    try:
        config = util.load_config(path)
        for block in config.get("components", {}).values():
            if block.get("factory") == "hucrf_tagger" and isinstance(block.get("patterns"), dict):
                block["patterns"] = for_config(block["patterns"])
        return config.interpolate() if interpolate else config
    except (ValueError, configparser.Error) as error:
        raise HucrfError(f"{path} is not a spaCy config: {error}") from None


def files_named(path: Path, but: Collection[str] = ()) -> list[Path]:
    """The files and pipelines that a config names. but: the keys of settings to pass over"""

    def strings(value: Any) -> list[str]:
        if isinstance(value, dict):
            value = [x for key, x in value.items() if key not in but]
        if isinstance(value, list):
            return [text for x in value for text in strings(x)]
        return [value] if isinstance(value, str) else []

    named = map(Path, filter(os.path.exists, strings(read_config(path))))
    return [x for x in named if x.is_file() or (x.name and (x / "meta.json").is_file())]


def for_config(patterns: dict[str, Any]) -> dict[str, Any]:
    return {name: _safe(pattern) for name, pattern in patterns.items()}


def _safe(pattern: Any) -> Any:
    """The same regular expression, with nothing that looks like a variable and is not one."""
    if not isinstance(pattern, str) or "${" not in _VARIABLE.sub("", pattern):
        return pattern
    if re.fullmatch(r'".*\$\{[\w.:]+\}.*"', pattern):  # spaCy has left it unparsed
        pattern = json.loads(pattern)
    pattern = re.sub(r"\\\$(?=\{)|(\\.)", lambda match: match[1] or r"\x24", pattern)
    return pattern.replace("${", r"$\{")


def save_config(config: Config, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_text(config.to_str(interpolate=False).replace("$$", r"\u0024"), "utf-8")
