"""`hucrf embed`"""

from pathlib import Path

import typer

from ..base.registry import registered
from ..clusters.settings import EmbedSettings as Settings
from ._app import command
from ._options import SHARDS


@command("embed")
def embed_command(
    shards: Path = SHARDS,
    out: Path = typer.Argument(..., help="The folder of vectors to write."),
    model: str = typer.Option(Settings.model, help="hlbl, lbl or cw (Collobert and Weston)."),
    tree: str = typer.Option(Settings.tree, help="HLBL's tree: balanced, rebuilt or random."),
    senses: str = typer.Option(
        Settings.senses, help="The sense layer: none, convolutional or recursive."
    ),
    width: int = typer.Option(Settings.width, help="Dimensions of a vector."),
    epochs: int = typer.Option(Settings.epochs, help="Passes. 0: one, or more on a small text."),
    max_tokens: int = typer.Option(Settings.max_tokens, help="Train on this many. 0: all."),
    min_count: int = typer.Option(Settings.min_count, help="Rarer words count as their shape."),
    max_words: int = typer.Option(Settings.max_words, help="The most words that get a vector."),
    seed: int = typer.Option(Settings.seed, help="The seed of every random choice."),
) -> None:
    """Train a language model, and save its word vectors for spaCy and as word2vec text."""
    settings = Settings(model, tree, senses, width, epochs, max_tokens, min_count, max_words, seed)
    registered("embed")(shards, out, settings)
