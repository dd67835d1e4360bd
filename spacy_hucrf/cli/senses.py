"""`hucrf senses` and `hucrf members`"""

from pathlib import Path

import typer

from ..base.progress import printable, say
from ._app import command
from ._options import CLUSTERS


def _show(line: str) -> None:
    say(printable(line).rstrip())


@command("senses")
def senses_command(
    clusters: Path = CLUSTERS,
    shards: Path = typer.Argument(..., help="The shards that were clustered."),
    word: str = typer.Argument(..., help="A word, in the case that the text has."),
    examples: int = typer.Option(3, min=0, help="Example contexts for each sense."),
) -> None:
    """Show a word's senses, each with its cluster and example contexts."""
    from ..clusters.browse import Clusters
    from ..corpus.shards import Shards

    model = Clusters(clusters)
    contexts_by_sense = model.examples(Shards(shards), word, examples)
    for sense, contexts in zip(model.senses(word), contexts_by_sense, strict=True):
        cluster = "no cluster"
        if sense.cluster >= 0:
            members = " ".join(map(str, model.members(sense.cluster, 6)))
            cluster = f"cluster {sense.cluster} ({members})"
        _show(f"{sense}: {sense.count:,} tokens, {cluster}")
        for before, token, after in contexts:
            _show(f"  {before[-40:]:>40} [{token}] {after[:40]}")


@command("members")
def members_command(
    clusters: Path = CLUSTERS,
    cluster: int | None = typer.Argument(None, help="A cluster's number. All, if left out."),
    limit: int = typer.Option(12, min=1, help="Members to show for each cluster."),
) -> None:
    """Show the most frequent words and senses of a cluster."""
    from ..clusters.browse import Clusters

    model = Clusters(clusters)
    sizes = model.sizes()
    for number in range(len(sizes)) if cluster is None else [cluster]:
        members = " ".join(map(str, model.members(number, limit)))
        _show(f"{number:>3} {sizes[number]:>11,} tokens  {members}")
