"""The starter corpus: synthetic assistant requests, generated from `grammar.yml`.

The labelled part sees only some of the grammar's phrasings and values. Dev, test and the raw text
draw on all of them, so that there is something to learn from the raw text.
"""

import random
from collections.abc import Iterator
from functools import cache

import spacy

from ...model.targets import ENTS
from ..labelled import Labelled
from ..labelled.report import Report
from ..labelled.sentences import docs_from_sentences
from ..labelled.source import Sentence, Source
from .grammar import GRAMMAR, Grammar, Request

__all__ = ["labelled_parts", "raw_lines"]

_SIZES = {"train": 600, "dev": 500, "test": 1000}  # requests
_RAW_WORDS = 400_000


@cache
def _requests() -> dict[str, list[Request]]:
    full = Grammar.load()
    seen: set[str] = set()
    parts: dict[str, list[Request]] = {}
    for part, size in _SIZES.items():
        rng = random.Random(part)
        grammar = full.narrowed(rng) if part == "train" else full
        parts[part] = []
        while len(parts[part]) < size:
            request = grammar.generate(rng)
            if request.text not in seen:
                seen.add(request.text)
                parts[part].append(request)
    return parts


def labelled_parts() -> dict[str, Labelled]:
    """Train, dev and test. No request occurs twice."""
    vocab = spacy.blank("en").vocab
    parts = {}
    for part, requests in _requests().items():
        report = Report(f"starter {part} (synthetic)", format="generated from a grammar")
        source = Source(GRAMMAR, report=report)
        sentences = [
            Sentence(words, tags, [number] * len(words))
            for number, (words, tags) in enumerate(requests, 1)
        ]
        docs = [doc for doc, _ in docs_from_sentences(source, sentences, vocab)]
        report.count(docs, ENTS)
        parts[part] = Labelled(docs, report)
    return parts


def raw_lines() -> Iterator[str]:
    """Unlabeled requests, one a line, none of them in dev or test. Always the same ones."""
    held_out = {request.text for part in ("dev", "test") for request in _requests()[part]}
    grammar, rng = Grammar.load(), random.Random("raw")
    words = 0
    while words < _RAW_WORDS:
        request = grammar.generate(rng)
        if request.text not in held_out:
            words += len(request.words)
            yield request.text
