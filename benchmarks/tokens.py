"""Checks that our tokenizer gives spaCy's tokens, offsets and norms on all the raw text.

python benchmarks/tokens.py DATA_DIR
"""

import numpy as np
import spacy
from bench import Bench, heading, row
from spacy.util import minibatch

from spacy_hucrf.corpus.raw import list_files, read_lines
from spacy_hucrf.model.text.tokenizer import accelerated

COLUMNS = ["ORTH", "IDX", "SPACY", "NORM"]


def raw_text(bench: Bench) -> None:
    heading("File", "Tokens", "Documents that differ")
    n_wrong = 0
    for path in list_files([bench.data / "raw"]):
        plain = spacy.blank("en").tokenizer
        fast, n_tokens, before = accelerated(plain), 0, n_wrong
        for text in map("\n".join, minibatch(read_lines(path, "utf-8"), 10)):
            expected = plain(text).to_array(COLUMNS)
            n_wrong += not np.array_equal(fast(text).to_array(COLUMNS), expected)
            n_tokens += len(expected)
        row(path.name, f"{n_tokens:,}", n_wrong - before)
    if n_wrong:
        raise SystemExit("The tokens differ")


if __name__ == "__main__":
    Bench.main(__doc__, raw_text)
