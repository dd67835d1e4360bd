"""What `./run` does once it has an environment: `spacy project run all`, made safe to type."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from typing import Any

import yaml
from packaging.requirements import Requirement

from ..base.errors import HucrfError
from .typed import FLAG, declared, escaped, parse

_EXTRAS = {"teacher": "teacher", "vectors": "subwords"}  # by the variable that names a model


def lacking(variables: Mapping[str, Any]) -> Iterator[str]:
    """The requirements of the extras that the variables need, where they are not met."""
    extras = [x for name, x in _EXTRAS.items() if str(variables.get(name)).startswith("hf:")]
    for needed in map(Requirement, metadata.requires("spacy-hucrf") or ()):
        if needed.marker and any(needed.marker.evaluate({"extra": extra}) for extra in extras):
            found = [dist.version for dist in metadata.distributions(name=needed.name)]
            if not (found and needed.specifier.contains(found[0], prereleases=True)):
                yield f"{needed.name}{needed.specifier}"


def main(arguments: Sequence[str]) -> None:
    try:
        defaults = declared()
        variables, others = parse(arguments, defaults)
    except (HucrfError, yaml.YAMLError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    if needed := sorted(set(lacking(defaults | variables))):
        print(f"Installing {', '.join(needed)}", flush=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        if status := subprocess.call([*pip, *needed]):
            sys.exit(status)
    flags = [word for name, value in variables.items() for word in (FLAG + name, escaped(value))]
    command = [sys.executable, "-m", "spacy", "project", "run", "all", ".", *others, *flags]
    if os.name == "nt":  # where `exec` would return to the prompt at once
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


if __name__ == "__main__":
    main(sys.argv[1:])
