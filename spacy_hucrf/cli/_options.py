"""The arguments and options that several verbs take."""

import typer

MODEL = typer.Argument(..., help="A trained pipeline: a folder or an installed package.")
SHARDS = typer.Argument(..., help="The folder from `hucrf tokenize`.")
CLUSTERS = typer.Argument(..., help="The folder from `hucrf cluster`.")
CODE = typer.Option(None, help="A Python file that registers word attributes.")
COMPONENT = typer.Option("", help="The tagger's name, if the pipeline has several.")
WORKERS = typer.Option(0, help="Worker processes. 0 starts one a core.")
SCHEDULER = typer.Option("", help="The address of a Dask scheduler to work on.")

# How raw text is read
SOURCES = typer.Argument(
    ..., help="Plain, gzip, JSONL, CSV, e-mail or .spacy files, folders, or - for standard input."
)
COLUMN = typer.Option(
    ["text"], help="The CSV column or JSON key that holds the text. May be repeated."
)
INPUT_FORMAT = typer.Option(
    "", help="text, jsonl, csv, eml or mbox. By default, from each file's suffix."
)
ENCODING = typer.Option("utf-8", "--encoding", "--raw-encoding", help="The input's encoding.")
EACH = typer.Option(
    "",
    help="What one text is in a plain file: line or file. By default, file if there are several.",
)
SPLIT_LINES = typer.Option(False, "--split-lines", help="Let no entity run over a line break.")
TARGET = typer.Option(
    "auto",
    help="ents (entities, slots, chunks), spans (which may overlap), tag, pos or morph. auto is "
    "ents, or spans if the data overlaps.",
)
