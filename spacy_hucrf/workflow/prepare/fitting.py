"""The target, the preset and the tokenizer that suit a run's training part."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from spacy.tokens import Doc

from ...base import progress
from ...base.batches import batched
from ...base.errors import HucrfError
from ...base.records import read_record, write_record
from ...corpus.language import Tokenizing, blank
from ...corpus.raw import read_docs, read_documents
from ...corpus.sentences import sentences
from ...learning.recipe import PRESETS
from ...learning.teach.choose import Sieve
from ...model.targets import SPANS, TARGETS
from ...model.text import fit
from ...model.text.absent import takes_text
from ..settings import TOKENIZERS, Settings
from . import data

_FOR_REQUESTS = "slots"
_REQUEST = 20  # tokens, which nine in ten requests do not pass
_RAW_TOKENS = 20_000  # that stand for the data, if none is labelled
_FITS = 0.9  # of the data's tokens: a tokenizer that gives so many is not replaced
_BETTER = 0.05  # by which another must beat it


def options(s: Settings) -> list[object]:
    """All that the choice depends on, besides the data."""
    return [
        [(x.preset, x.tokenizing) for x in _presets(s)],
        bool(find_spec("jieba")),
        s.target_is_open,
    ]


def prepare(s: Settings) -> None:
    """Write the labelled data, and what suits it."""
    s = data.prepare(s)
    docs = [doc for doc in read_docs(s.part("train")) if len(doc)]
    suited = _FOR_REQUESTS if _are_requests(docs or _first_raw_docs(s)) else s.target.preset
    chosen = next((other for other in _presets(s) if other.preset == suited), s)
    chosen = _with_tokenizer(chosen, fit.Sample(docs)) if docs else chosen
    if chosen.tokenizing != s.tokenizing:  # which cuts any part that has no tokens of its own
        with progress.shown(False):
            data.prepare(chosen)
    record = {"preset": chosen.preset, "tokenizer": chosen.tokenizer, "target": chosen.target}
    write_record(record, s.fitted)


def fitted(s: Settings) -> Settings:
    record = read_record(s.fitted)
    return replace(s, target=TARGETS[record.pop("target")], **record)


def _presets(s: Settings) -> list[Settings]:
    """The one in force, and those for requests and for spans if they may take its place.

    A user who has changed the default's file means it to be used.
    """
    if s.preset_is_open and s.target.spans:
        ours, theirs = (path.read_bytes() for path in (PRESETS / s.preset_file.name, s.preset_file))
        if ours.split() == theirs.split():
            others = (replace(s, preset=name) for name in (_FOR_REQUESTS, SPANS.preset))
            return [s, *(other for other in others if other.preset_file.is_file())]
    return [s]


def _first_raw_docs(s: Settings) -> list[Doc]:
    sieve = Sieve(blank(s.tokenizing), [], [])
    docs = filter(len, map(sieve.tokenised, read_documents(s.raw_text, s.raw_encoding)))
    if not (first := next(batched(docs, len, _RAW_TOKENS), None)):
        raise HucrfError(f"{s.raw} holds no text. Check --vars.raw.")
    return first


def _are_requests(docs: list[Doc]) -> bool:
    """Whether nearly all the sentences are short, and each is a text of its own."""
    lengths = [[len(span) for span in sentences(doc)] for doc in docs]
    longest = np.quantile(np.concatenate(lengths), 0.9)
    return bool(longest <= _REQUEST and np.median(list(map(sum, lengths))) <= _REQUEST)


def _with_tokenizer(s: Settings, sample: fit.Sample) -> Settings:
    def agreement(settings: Settings) -> float:
        return sample.agreement(blank(settings.tokenizing).tokenizer)

    if not takes_text(blank(s.tokenizing)) or (own := agreement(s)) >= _FITS:
        return s
    found, is_open = {s: own}, s.tokenizing == Tokenizing(s.lang)
    for name in TOKENIZERS if is_open else ():
        if name != "jieba" or (sample.is_chinese and find_spec("jieba")):
            other = replace(s, tokenizer=name)
            found[other] = agreement(other)
    best = max(found, key=lambda x: found[x] - _BETTER * (x is not s))
    if found[best] < fit.ENOUGH:
        cure = "For Chinese words, run `pip install jieba`, and then the same command again."
        lacks_jieba = is_open and sample.is_chinese and not find_spec("jieba")
        error = fit.refusal(own, cure * lacks_jieba)
        raise HucrfError(f"{error} The config is {s.preset_file}, and --vars.lang is {s.lang}.")
    return best
