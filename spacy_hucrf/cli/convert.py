"""`hucrf convert`: a labelled file to a DocBin."""

from pathlib import Path

import typer

from ..base.errors import HucrfError
from ._app import command
from ._options import TARGET

_COLUMN = "a number from 1, a header name or a JSON key"
_FORMATS = (
    "columns, rows, inline, conllu, seq, json, label-studio, snips, brat, rasa-yaml or docbin"
)


@command("convert")
def convert(
    context: typer.Context,
    source: Path = typer.Argument(..., help="A labelled file, folder, .gz or .zip"),
    output: Path = typer.Argument(..., help="The .spacy file to write"),
    target: str = TARGET,
    lang: str = typer.Option("en", help="The language, whose tokenizer splits untokenised text"),
    format: str | None = typer.Option(None, help=_FORMATS),
    encoding: str = typer.Option("utf-8", help="The file's encoding, such as cp1252 or utf-16"),
    scheme: str | None = typer.Option(None, help="io, iob1, iob2, bioes, biluo or bmes"),
    token_column: str | None = typer.Option(None, help=f"The tokens or text: {_COLUMN}"),
    tag_column: str | None = typer.Option(
        None, help=f"The tags or spans: {_COLUMN}. For layers, several: 2,3"
    ),
    intent_column: str | None = typer.Option(None, help=f"The intents: {_COLUMN}, or none"),
    sentence_column: str | None = typer.Option(None, help="The column that numbers the sentences"),
    delimiter: str | None = typer.Option(None, help="tab, space, comma, semicolon or pipe"),
    header: bool | None = typer.Option(None, help="Whether the first row names the columns"),
    labels: str = typer.Option("", help="Names for tags stored as numbers: O,B-PER,I-PER"),
    features: str = typer.Option("", help="Columns to keep for templates, by name: tag=2,chunk=3"),
    offsets: str | None = typer.Option(
        None, help="What offsets count: characters or utf-16, with -lf if CRLF counts as one"
    ),
) -> None:
    """Convert a labelled file to a DocBin and print what was understood. Flags override that."""
    from ..corpus.labelled import read_labelled, write_docs
    from ..corpus.labelled.options import options_of

    if output.suffix != ".spacy":
        raise HucrfError(f"The output {output} must end in .spacy, or spaCy will not read it.")
    labelled = read_labelled(source, target, lang, options_of(context.params))
    typer.echo(labelled.report)
    write_docs(labelled.docs, output)
    typer.echo(f"Wrote {output}")
