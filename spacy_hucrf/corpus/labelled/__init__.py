"""Labelled files to `Doc`s.

`formats.py` lists the readers, and `foreign.py` the formats that are refused by name. A reader
yields `Sentence`s (tokens and tags) or `Passage`s (text and spans). `sentences.py` and
`passages.py` turn those into `Doc`s, and `plausible.py` refuses what is not labelled text.
"""

from .docbin import write_docs
from .formats import files_read
from .read import Labelled, read_labelled
from .source import ReadOptions
from .split import split_docs

__all__ = ["Labelled", "ReadOptions", "files_read", "read_labelled", "split_docs", "write_docs"]
