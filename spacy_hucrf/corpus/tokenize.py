"""Raw text to shards: tokenise batches of lines in workers, then number and shuffle the whole."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, compress, count
from pathlib import Path
from typing import Any

import numpy as np
from spacy.util import minibatch

from ..base import progress
from ..base.batches import batched
from ..base.errors import HucrfError
from ..base.outputs import atomic, check_replaceable
from ..executor import Executor
from ..kernels._table import Table
from ..model.spelling import normalise
from ..model.text._splitter import Splitter
from ..model.text.patterns import Patterns
from ..model.text.tokenizer import CachingTokenizer
from . import raw
from .known import Withheld
from .language import Tokenizing, blank
from .sentences import given_sentences
from .shards import INDEX, Shards, write_shards

_BATCH_CHARACTERS = 3_000_000
_FILES_SHOWN = 12
_BATCH_SENTENCES = 20_000
_APART = " \0"  # between given tokens, which may hold spaces
_LONGEST_CHUNK = 500  # spaCy's affix rules take quadratic time, so longer ones stay whole.

# A batch's distinct tokens, and its text as indices into them. The token "" ends a line.
_Piece = tuple[list[str], np.ndarray]


def tokenize(
    sources: Sequence[Path],
    out: Path,
    lang: str | Tokenizing = "en",
    *,
    encoding: str = "utf-8",
    columns: Sequence[str] = (),
    max_tokens: int = 0,
    shard_tokens: int = 1_000_000,
    withheld: Withheld | None = None,
    executor: Executor | None = None,
) -> Shards:
    """Write the text in `sources` to the folder `out`, as shards of shuffled lines.

    DocBins keep their own tokens and are read first. With `max_tokens`, reading stops at the end
    of the line that reaches it. The sentences that are `withheld` are left out.
    """
    if max_tokens < 0 or shard_tokens < 1:
        raise HucrfError("--max-tokens must be 0 (no limit) or more, and a shard needs a token.")
    out = out.resolve()
    check_replaceable(out, INDEX)
    files = [path for path in raw.list_files(sources) if out not in path.resolve().parents]
    lang = Tokenizing(lang) if isinstance(lang, str) else lang
    _tokenizer.cache_clear()  # its code or its files may have changed
    _tokenizer(lang)
    docbins = [path for path in files if path.suffix == ".spacy"]
    texts = [path for path in files if path.suffix != ".spacy"]
    sentences = minibatch(filter(None, _sentences_in(docbins)), _BATCH_SENTENCES)
    lines = (line for path in texts for line in raw.read_lines(path, encoding, columns) if line)
    jobs = batched(lines, len, _BATCH_CHARACTERS)
    pieces = chain(
        map(partial(_given_sentences, withheld), sentences),
        (executor or Executor()).map(partial(_tokenize_lines, lang, withheld), jobs),
    )
    with atomic(out) as draft:
        draft.mkdir()
        spool = draft / "spool"
        words, counts, ends = _spool(progress.track(pieces, "Tokenising"), spool, max_tokens)
        if len(words) == 1:
            names = ", ".join(map(str, sources))
            raise HucrfError(f"There is no text in {names}. Give files with a sentence a line.")
        by_count = np.concatenate([[0], 1 + np.argsort(-counts[1:], kind="stable")])
        new_id = np.argsort(by_count).astype(np.uint32)
        shards = (new_id[ids] for ids in _shuffled(spool, ends, shard_tokens))
        write_shards(draft, lang.lang, [words[i] for i in by_count], counts[by_count], shards)
        spool.unlink()
    shown = ", ".join(path.name for path in files[:_FILES_SHOWN])
    more = f" and {len(files) - _FILES_SHOWN:,} more" if len(files) > _FILES_SHOWN else ""
    read = f"Read {counts[1:].sum():,} words from {len(files):,} file(s): {shown}{more}"
    progress.say(progress.printable(read))
    return Shards(out)


def _sentences_in(docbins: list[Path]) -> Iterator[list[str]]:
    for doc in chain.from_iterable(map(raw.read_docs, docbins)):
        for sentence in given_sentences(doc):
            yield [token.text for token in sentence if token.text.strip()]


@lru_cache(maxsize=1)
def _tokenizer(lang: Tokenizing) -> Any:
    nlp = blank(lang)
    if type(nlp.tokenizer) is CachingTokenizer:
        return Splitter(Patterns.of(nlp.tokenizer), longest=_LONGEST_CHUNK)
    nlp.vocab.lex_attr_getters = {}  # type: ignore[attr-defined]  # Only the tokens' text is needed.
    return nlp.tokenizer


def _tokenize_lines(lang: Tokenizing, withheld: Withheld | None, lines: list[str]) -> _Piece:
    tokenizer, lines = _tokenizer(lang), list(map(normalise, lines))
    if withheld and not (lines := withheld.without(lines)):
        return _number([])
    if not isinstance(tokenizer, Splitter):
        return _number([token.text for token in tokenizer(line)] for line in lines)
    tokens = tokenizer.split(lines)
    distinct = Table(None, len(tokens.keys))
    ids = distinct.find(tokens.keys, add=True)
    words = list(map(normalise, tokens.spell(distinct.keys().tolist())))
    kept = np.array([True, *(not word.isspace() for word in words)])
    ids = np.insert(ids + 1, np.cumsum(tokens.lengths), 0)
    return list(compress(["", *words], kept)), (np.cumsum(kept) - 1)[ids[kept[ids]]].astype("u4")


def _given_sentences(withheld: Withheld | None, sentences: list[list[str]]) -> _Piece:
    if withheld:
        lines = withheld.without([normalise(_APART.join(words)) for words in sentences])
        sentences = [line.split(_APART) for line in lines]
    return _number(sentences)


def _number(sentences: Iterable[list[str]]) -> _Piece:
    """The tokens as a tagger reads them: in their normal spelling, and less the blank ones."""
    lines = ([*filter(str.strip, map(normalise, tokens)), ""] for tokens in sentences)
    index: dict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(index.__getitem__, chain.from_iterable(lines)), np.uint32)
    return list(index), ids


def _runs(values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`values[start : start + length]` for each run, end to end."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    return values[np.repeat(shifts, lengths) + np.arange(lengths.sum())]


def _spool(
    pieces: Iterable[_Piece], path: Path, max_tokens: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Write all pieces to one file of ids. Return the words, their counts and the lines' ends."""
    index: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    counts = np.zeros(1, np.int64)
    ends = [np.zeros(0, np.int64)]
    with path.open("wb") as file:
        for words, local_ids in pieces:
            ids = np.fromiter(map(index.__getitem__, words), np.uint32)[local_ids]
            ids = ids[(ids != 0) | np.append(False, ids[:-1] != 0)]  # no empty lines
            line_ends = np.flatnonzero(ids == 0) + 1
            if max_tokens and len(ids):
                totals = counts[1:].sum() + line_ends - np.arange(1, len(line_ends) + 1)
                line_ends = line_ends[: np.searchsorted(totals, max_tokens) + 1]
                ids = ids[: line_ends[-1]]
            ends.append(counts.sum() + line_ends)
            counts = np.pad(counts, (0, len(index) - len(counts)))
            counts += np.bincount(ids, minlength=len(index))
            file.write(ids.data)
            if max_tokens and counts[1:].sum() >= max_tokens:
                break
    # Words are numbered as they appear, so those past the cut come last.
    n_words = max(1, int(np.count_nonzero(counts)))
    return list(index)[:n_words], counts[:n_words], np.concatenate(ends)


def _shuffled(spool: Path, ends: np.ndarray, shard_tokens: int) -> Iterator[np.ndarray]:
    ids = np.memmap(spool, np.uint32, "r")
    lengths = np.diff(ends, prepend=0)
    n_shards = min(len(ends), max(1, round((len(ids) - len(ends)) / shard_tokens)))
    order = np.random.default_rng(0).permutation(len(ends))
    for lines in progress.track(np.array_split(order, n_shards), "Writing shards", n_shards):
        yield _runs(ids, ends[lines] - lengths[lines], lengths[lines])
