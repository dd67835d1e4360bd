"""The variables as their user typed them.

spaCy's command line ignores a misspelt variable, and reads each value as JSON and then as a shell
would, so that 1.10 becomes 1.1. So a step reads the arguments of the command that started it.
"""

import difflib
import json
import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import psutil
import yaml

from ..base.errors import HucrfError
from .lock import runner

FLAG = "--vars."
PROJECT = Path("project.yml")
UPGRADE = (
    "Move project.yml and configs/ away, run `hucrf init .`, and make your changes "
    "again in the new files."
)
_ONE_PATH = ("train", "dev", "test", "raw", "rules")


def declared() -> dict[str, str]:
    """The variables that project.yml uses, each as it is spelt there."""
    data = PROJECT.read_bytes()
    variables = yaml.load(data, yaml.BaseLoader).get("vars", {})
    used = set(re.findall(r"\$\{vars[.:](\w+)", data.decode(errors="replace")))
    return {name: value for name, value in variables.items() if name in used}


def parse(arguments: Sequence[str], known: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that are given, and the other arguments."""
    variables, others, queue = dict[str, str](), [], list(arguments)
    while queue:
        argument = queue.pop(0)
        if argument in ("--force", "-F"):  # the steps skip themselves, so spaCy's flag does nothing
            variables["force"] = "true"
        elif argument.startswith(FLAG):
            name, equals, value = argument.removeprefix(FLAG).partition("=")
            if (name := name.replace("-", "_")).partition(".")[0] not in known:
                meant = difflib.get_close_matches(name, known, 1)
                cure = f"Did you mean {FLAG}{meant[0]}?" if meant else "Check its spelling."
                raise HucrfError(f"{PROJECT} has no variable {name!r}. {cure}")
            if not equals:
                value = "true" if not queue or _is_flag(queue[0]) else queue.pop(0)
            if name in _ONE_PATH and variables.get(name, value) != value:
                raise HucrfError(
                    f"{FLAG}{name} is given twice, and takes one path. Join the files, or give a "
                    "folder that holds them."
                )
            variables[name] = value
        else:
            others.append(argument)
    return variables, others


def _is_flag(argument: str) -> bool:
    return argument == "-F" or (argument.startswith("--") and " " not in argument)


def escaped(value: str) -> str:
    """spaCy pastes a value into JSON, and then splits it like a shell, escaping for neither."""
    for_shell = value if os.name == "nt" else value.replace("\\", "\\\\").replace('"', '\\"')
    return (
        json.dumps(for_shell, ensure_ascii=False)[1:-1]
        .replace("$", "\\u0024")
        .replace("--", "\\u002d-")
    )


def overrides() -> dict[str, str] | None:
    """What was given to the `spacy project run` that started this process, if one did."""
    for process in runner(psutil.Process()) if PROJECT.is_file() else ():
        ambient = shlex.split(os.environ.get("WEASEL_CONFIG_OVERRIDES", ""))
        return parse(process.cmdline(), declared())[0] | parse(ambient, declared())[0]
    return None


def as_typed(passed: Mapping[str, str]) -> dict[str, str]:
    """The variables that spaCy has passed to this step, less what it did to them."""
    if (given := overrides()) is None:
        return dict(passed)
    typed, text = declared() | given, PROJECT.read_text("utf-8")
    return {
        name: value
        if f"{name}=${{vars.{name}}}" not in text or spells(typed[name], value)
        else typed[name]
        for name, value in passed.items()
    }


def typed_rules() -> str:
    """--vars.rules, for a step to which spaCy does not pass it."""
    return "" if (given := overrides()) is None else (declared() | given).get("rules", "")


def spells(typed: str, value: str) -> bool:
    """Whether `typed` may stand for `value`: as it is, escaped, quoted or through a reference."""
    spellings = value, escaped(value), json.dumps(value, ensure_ascii=False)
    return typed in spellings or bool(re.search(r"\$\{(vars|env)[.:]", typed))


def refuse_old_project() -> None:
    if PROJECT.is_file() and not {"teacher", "folds"} <= declared().keys():
        raise HucrfError(
            f"{PROJECT} lacks the variables teacher and folds, as one from version 0.1 does. "
            f"{UPGRADE}"
        )
