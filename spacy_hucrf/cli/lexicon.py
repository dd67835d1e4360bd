"""`hucrf set-lexicon`"""

from pathlib import Path

import typer

from ..errors import HucrfError
from ._app import command


@command("set-lexicon")
def set_lexicon_command(
    model: Path = typer.Argument(..., help="The folder of a trained pipeline, changed in place."),
    name: str = typer.Argument(..., help="The NAME in its templates' lexicon:NAME."),
    entries: Path = typer.Argument(..., help="A file with an entry a line, or Rasa's data."),
    code: Path | None = typer.Option(None, help="A Python file that registers word attributes."),
    component: str = typer.Option("", help="The tagger's name, if the pipeline has several."),
) -> None:
    """Replace a lexicon of a trained tagger, without training it again."""
    from ..features.lexicon_file import read_entries
    from ..workflow import models

    if not (model / "config.cfg").is_file():
        raise HucrfError(f"{model} is not a pipeline. Give one such as training/NAME/model-best.")
    texts = read_entries(entries, name)
    _, tagger = models.load(model, code, component)
    tagger.set_lexicon(name, texts)
    tagger.to_disk(model / tagger.name)
    typer.echo(f"The lexicon '{name}' of {model} now has the {len(texts):,} entries of {entries}")
