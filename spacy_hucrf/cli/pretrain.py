"""`hucrf pretrain`"""

from dataclasses import fields, replace
from pathlib import Path

import typer

from ..base.errors import HucrfError
from ..base.progress import say
from ..learning.pretrain.settings import PretrainSettings as Settings
from ._app import command, typed_flags
from ._options import CLUSTERS, CODE, SCHEDULER, SHARDS, WORKERS


@command("pretrain")
def pretrain_command(
    context: typer.Context,
    config: Path = typer.Argument(..., help="The training config that will use θ."),
    shards: Path = SHARDS,
    clusters: Path = CLUSTERS,
    out: Path = typer.Argument(..., help="The θ file to write."),
    component: str = typer.Option("", help="The component's name, if the config has several."),
    objective: str = typer.Option(
        Settings.objective, help="Predict `clusters`, or train an `rbm`."
    ),
    teacher: str = typer.Option("", "--teacher", "--teacher-target", hidden=True),
    max_rows: int = typer.Option(Settings.max_rows, help="The most features that θ may hold."),
    epochs: int = typer.Option(Settings.epochs, help="Passes. 0: one, or more on a small corpus."),
    transitions: bool = typer.Option(Settings.transitions, help="Learn whole label sequences."),
    subsample: float = typer.Option(
        Settings.subsample, help="Thin out words more frequent than this."
    ),
    dropout: float = typer.Option(Settings.dropout, help="The share of features hidden."),
    word_dropout: float = typer.Option(Settings.word_dropout, help="The share of words hidden."),
    replicas: int = typer.Option(
        0, help="Copies trained side by side. 0: two, or one for each Dask worker."
    ),
    seed: int = typer.Option(Settings.seed, help="The seed of every random choice."),
    code: Path | None = CODE,
    workers: int = WORKERS,
    scheduler: str = SCHEDULER,
) -> None:
    """Learn feature weights from pseudo-labelled raw text. An interrupted run resumes.

    The config's section hucrf.pretrain replaces the defaults below.
    """
    from ..base.configs import files_named
    from ..base.inputs import refuse_overlap
    from ..executor import open_executor
    from ..learning.pretrain.config import read_tagger_config
    from ..learning.pretrain.run import pretrain
    from ..learning.sections import Section

    if teacher:
        raise HucrfError(
            "--teacher and --teacher-target are gone. Leave them out, let `hucrf teach` label the "
            "raw text, and train on its output with this θ. See docs/teachers.md."
        )
    tagger = read_tagger_config(config, component, code)
    refuse_overlap(files_named(config, but=["theta"]), [out])
    given = typed_flags(context, (field.name for field in fields(Settings)))
    if not replicas:
        given.pop("replicas", None)
    settings = Section.read(config).pretrain(**given)
    with open_executor(workers, scheduler) as executor:
        if scheduler and not replicas:
            settings = replace(settings, replicas=executor.workers)
        theta = pretrain(shards, clusters, out, tagger, settings, executor)
    say(f"Wrote {len(theta.rows.keys):,} rows for {len(theta.templates)} templates to {out}")
