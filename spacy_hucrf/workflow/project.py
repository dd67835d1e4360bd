"""Writes a new project from the variables, the steps and the template in this package.

`python -m spacy_hucrf.workflow.project > project.yml` renews the checkout's copy.
"""

import json
import sys
import textwrap
from dataclasses import fields
from pathlib import Path

from ..base.errors import HucrfError
from ..base.outputs import atomic
from ..learning.recipe import PRESETS
from .steps import STEPS
from .steps.preparing import corpus
from .variables import Variables

TEMPLATE = Path(__file__).parent / "template"
_COMMAND = """
  - name: {name}
    help: "{help}"
    script:
      - python -m spacy hucrf step {name} --corpus=${{vars.corpus}} --name=${{vars.name}}
"""


def project_yml() -> str:
    lines, arguments = [], []
    for variable in fields(Variables):
        lines += _wrapped(variable.metadata["comment"], "  # ")
        lines.append(f"  {variable.name}: {json.dumps(variable.default)}")
        arguments.append(f'"{variable.name}=${{vars.{variable.name}}}"')
    text = (TEMPLATE / "project.yml.in").read_text("utf-8")
    commands = (_COMMAND.format(name=name, help=step.__doc__) for name, step in STEPS.items())
    for mark, part in {
        "@VARIABLES@": "\n".join(lines),
        "@HELP@": str(corpus.__doc__),
        "@ARGUMENTS@": "\n".join(_wrapped(" ".join(arguments), " " * 8)),
        "@COMMANDS@": "".join(commands),
    }.items():
        text = text.replace(mark, part)
    return text


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def init_project(folder: Path) -> list[Path]:
    """Write the files that `folder` lacks, and return them. A changed file stops all writing."""
    files = {folder / "project.yml": project_yml().encode()}
    for source in sorted(PRESETS.glob("*.cfg")):
        files[folder / "configs" / source.name] = source.read_bytes()
    changed = [path for path, data in files.items() if path.exists() and path.read_bytes() != data]
    if changed:
        raise HucrfError(
            f"Nothing was written, since that would overwrite {', '.join(map(str, changed))}. "
            "Move the changed files away, or choose another folder."
        )
    missing = [path for path in files if not path.exists()]
    for path in missing:
        with atomic(path) as draft:
            draft.write_bytes(files[path])
    return missing


if __name__ == "__main__":
    sys.stdout.buffer.write(project_yml().encode())
