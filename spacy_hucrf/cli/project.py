"""`hucrf init`, and the hidden verbs that project.yml runs."""

from pathlib import Path

import typer

from ..base import progress
from ..base.checks import one_of
from ..base.console import command_line
from ._app import command


@command("init", edits="folder")
def init_command(folder: Path = typer.Argument(..., help="The project's folder.")) -> None:
    """Write project.yml and configs/, ready for `spacy project run all`."""
    from ..workflow.project import init_project

    for path in init_project(folder):
        typer.echo(f"Wrote {path}")
    typer.echo(f"Run it with: python -m spacy project run all {command_line(folder)}")


@command("start", hidden=True)
def start_command(
    variables: list[str] = typer.Argument(..., help="NAME=VALUE"),
    every_step: bool = typer.Option(False, "--all", help="Go on with all the later steps."),
) -> None:
    """Record the settings of a run, and prepare its labelled data."""
    from ..workflow.lock import holding
    from ..workflow.settings import Settings
    from ..workflow.steps import STEPS, run_step
    from ..workflow.steps.preparing import corpus
    from ..workflow.typed import as_typed, refuse_old_project

    refuse_old_project()
    # On Windows, spaCy leaves on each the quotes that project.yml has.
    pairs = (word[1:-1] if word.startswith('"') else word for word in variables)
    settings = Settings.from_vars(as_typed(dict(pair.partition("=")[::2] for pair in pairs)))
    with holding(settings.work):
        if every_step:
            progress.say("== corpus ==")
        run_step(corpus, settings)
        for name, step in STEPS.items() if every_step else ():
            progress.say(f"\n== {name} ==")
            run_step(step, Settings.load(settings.name))


@command("step", hidden=True)
def step_command(step: str, corpus: str = "starter", name: str = "") -> None:
    """Run a later step with the recorded settings, unless nothing has changed."""
    from ..workflow.lock import holding
    from ..workflow.settings import Settings, check_release
    from ..workflow.steps import STEPS, run_step
    from ..workflow.typed import as_typed, overrides, typed_rules
    from ..workflow.variables import corpus_for

    one_of(STEPS).check("The step", step)
    typed = as_typed({"corpus": corpus, "name": name})
    name = typed["name"] or corpus_for(typed["corpus"], typed_rules())
    check_release(name, Settings.version, "--vars.")
    with holding(Settings(name=name).work):
        run_step(STEPS[step], Settings.load(name).for_step(overrides() or {}))
