"""`hucrf cluster`"""

from dataclasses import fields
from pathlib import Path

import typer

from ..base.progress import say
from ..clusters.settings import ClusterSettings as Settings
from ._app import command, typed_flags
from ._options import SCHEDULER, SHARDS, WORKERS


@command("cluster")
def cluster_command(
    context: typer.Context,
    shards: Path = SHARDS,
    out: Path = typer.Argument(..., help="The folder of clusters to write."),
    method: str = typer.Option(
        "cca-multisense", help="cca-multisense, cca, brown, mssg, np-mssg or vectors."
    ),
    config: Path | None = typer.Option(
        None, help="A config whose section hucrf.cluster replaces the defaults below."
    ),
    n_clusters: int = typer.Option(Settings.n_clusters, help="The number of pseudo-labels."),
    rank: int = typer.Option(Settings.rank, help="Dimensions behind the pseudo-labels."),
    max_senses: int = typer.Option(Settings.max_senses, help="The most senses a word may have."),
    sense_test: str = typer.Option(
        Settings.sense_test, help="How senses are counted: classes, bic, gap or threshold."
    ),
    split: str = typer.Option(
        Settings.split, help="The words that may have senses: all, content or capitalised."
    ),
    decay: int = typer.Option(Settings.decay, help="A neighbour weighs 1 / distance ** decay."),
    window: int = typer.Option(Settings.window, help="CCA's context words on each side."),
    min_count: int = typer.Option(Settings.min_count, help="Rarer words count as their shape."),
    max_words: int = typer.Option(Settings.max_words, help="The most word types to cluster."),
    max_contexts: int = typer.Option(
        Settings.max_contexts, help="The most word types to tell apart as contexts."
    ),
    brown_clusters: int = typer.Option(Settings.brown_clusters, help="Leaves of the Brown tree."),
    paths: Path | None = typer.Option(None, help="A ready Brown tree, as a `paths` file."),
    vectors: str = typer.Option("", help="A pipeline whose word vectors replace CCA's."),
    seed: int = typer.Option(Settings.seed, help="The seed of every random choice."),
    workers: int = WORKERS,
    scheduler: str = SCHEDULER,
) -> None:
    """Give each token a pseudo-label for `pretrain`, and each word clusters and a vector."""
    from ..clusters.build import cluster
    from ..executor import open_executor
    from ..learning.sections import Section

    given = typed_flags(context, (field.name for field in fields(Settings)))
    given["paths"] = paths
    settings = Section.read(config).cluster(method, None, **given) if config else Settings(**given)
    with open_executor(workers, scheduler) as executor:
        labels = cluster(shards, out, method, settings, executor)
    say(f"Wrote {labels.n_labels} {method} clusters to {out}")
