"""What `./run` does once it has an environment: `spacy project run all`, made safe to type.

`./run label` is `hucrf label`. Each first installs the extras that it needs.
"""

import os
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import metadata
from typing import Any

import yaml
from packaging.requirements import Requirement

from ..base.errors import HucrfError
from .typed import FLAG, declared, escaped, parse

_SPACY = [sys.executable, "-m", "spacy"]
_EXTRAS = {"teacher": "teacher", "vectors": "subwords"}  # by the variable that names a model


def extras_for(variables: Mapping[str, Any]) -> list[str]:
    return [x for name, x in _EXTRAS.items() if str(variables.get(name)).startswith("hf:")]


def lacking(extras: Collection[str]) -> Iterator[str]:
    """Their requirements, where those are not met."""
    for needed in map(Requirement, metadata.requires("spacy-hucrf") or ()):
        if needed.marker and any(needed.marker.evaluate({"extra": extra}) for extra in extras):
            found = [dist.version for dist in metadata.distributions(name=needed.name)]
            if not (found and needed.specifier.contains(found[0], prereleases=True)):
                yield f"{needed.name}{needed.specifier}"


def workflow_command(variables: Mapping[str, str], others: Sequence[str] = ()) -> list[str]:
    """To be run in the project's folder."""
    flags = [word for name, value in variables.items() for word in (FLAG + name, escaped(value))]
    return [*_SPACY, "project", "run", "all", ".", *others, *flags]


def _plan(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The extras, and the command."""
    if [*arguments[:1]] == ["label"]:
        has_teacher = any(word.partition("=")[0] == "--teacher" for word in arguments)
        return ["label", *["teacher"] * has_teacher], [*_SPACY, "hucrf", *arguments]
    try:
        defaults = declared()
        variables, others = parse(arguments, defaults)
    except (HucrfError, yaml.YAMLError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    return extras_for(defaults | variables), workflow_command(variables, others)


def main(arguments: Sequence[str]) -> None:
    extras, command = _plan(arguments)
    if needed := sorted(set(lacking(extras))):
        print(f"Installing {', '.join(needed)}", flush=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        if status := subprocess.call([*pip, *needed]):
            sys.exit(status)
    if os.name == "nt":  # where `exec` would return to the prompt at once
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


if __name__ == "__main__":
    main(sys.argv[1:])
