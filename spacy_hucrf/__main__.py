"""`python -m spacy_hucrf` is `hucrf`, for where the environment's scripts are not on the path."""

from .cli import app

app(prog_name="hucrf")
