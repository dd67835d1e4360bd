"""The same verbs as `python -m spacy hucrf <verb>`. spaCy finds this through an entry point."""

from spacy.cli import app as spacy_app

from ._app import app

spacy_app.add_typer(app, name="hucrf")
