"""The arguments and options that several verbs take."""

import typer

MODEL = typer.Argument(..., help="A trained pipeline: a folder or an installed package.")
SHARDS = typer.Argument(..., help="The folder from `hucrf tokenize`.")
CLUSTERS = typer.Argument(..., help="The folder from `hucrf cluster`.")
CODE = typer.Option(None, help="A Python file that registers word attributes.")
COMPONENT = typer.Option("", help="The tagger's name, if the pipeline has several.")
WORKERS = typer.Option(0, help="Worker processes. 0 starts one a core.")
SCHEDULER = typer.Option("", help="The address of a Dask scheduler to work on.")
