"""Picks the sentences most worth labelling: doubted ones that are unlike each other."""

import heapq
import itertools
import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import IO

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...base import progress
from ...corpus import junk
from ...corpus.raw import Record, read_docs
from ...corpus.sentences import sentences
from ...learning.teach.run import GOLD
from ...model.intents import intent_of
from ...pipeline import confidence
from ..bulk.tagging import Tagged, Tagging, batches
from .pool import MAX_TOKENS, NEAR, Candidate, Pool, likeness_key, word_pairs
from .start import worth_of_words

MAX_SUGGESTIONS = 100_000
_SHORTLIST, _MIN_SHORTLIST = 10, 2000  # candidates for each suggestion, and in all
_REPEAT = 0.5  # what is left of a word's worth, each time that it has been chosen for its doubt
_DOUBTED = 0.1
_NO_MODEL = "It has matches, names or other words that the sentences before it lack."


class Seen:
    """Sentences, indexed by their pairs of neighbouring words."""

    def __init__(self) -> None:
        self._holders: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._sizes: list[int] = []

    def add(self, words: np.ndarray) -> None:
        self._sizes.append(len(pairs := word_pairs(words)))  # first, as another thread may read
        for pair in pairs:
            self._holders[pair].append(len(self._sizes) - 1)

    def is_near(self, words: np.ndarray) -> bool:
        pairs = word_pairs(words)
        shared = Counter(itertools.chain.from_iterable(self._holders.get(x, ()) for x in pairs))
        return any(2 * n >= NEAR * (len(pairs) + self._sizes[i]) for i, n in shared.items())


class Done:
    """What is labelled already."""

    def __init__(self, docs: Iterable[Doc] = ()) -> None:
        self.keys, self.seen = set[str](), Seen()
        for doc in docs:
            self.add(doc)

    def add(self, doc: Doc) -> None:
        words, spaces = doc.to_array(["LOWER", "IS_SPACE"]).T  # type: ignore[arg-type]
        # A short record of several lines is offered whole.
        for span in [*sentences(doc), *[doc[:]] * (len(doc) <= 2 * MAX_TOKENS)]:
            if (key := likeness_key(span.text)) not in self.keys:
                self.keys.add(key)
                self.seen.add(words[span.start : span.end][spaces[span.start : span.end] == 0])


def suggest(
    tagging: Tagging, records: Iterable[Record], n: int, labelled: Sequence[Doc] = ()
) -> list[Tagged]:
    """Up to n sentences, best first. If `tagging` asks for no confidences, it is untrained."""
    done = Done(labelled)
    name, split_lines = attrgetter("name", "split_lines")(tagging.pipeline().tagger)
    doubts = partial(doubts_of, name=name) if tagging.confidence else worth_of_words
    with tempfile.TemporaryFile() as spool:  # the input may be a pipe, and is needed twice
        sample = junk.sample(_spooled_lines(records, spool))
        pool = Pool(max(_SHORTLIST * n, _MIN_SHORTLIST), done.keys, junk.Junk(sample), split_lines)
        read = ((batch, list(tagging.pipeline().docs(batch))) for batch in _read_back(spool))
        for batch, docs in progress.count(read, "Reading", lambda x: sum(map(len, x[1])), "words"):
            pool.add(batch, docs, np.concatenate(list(map(doubts, docs))))
    chosen = list(itertools.islice(varied(list(pool), done), n))
    progress.say(f"Chose {len(chosen):,} of {pool.n_sentences:,} sentences")
    if len(chosen) < n:
        progress.say("The rest are junk, too long, labelled already or too like those.")
    alone = [
        x.record._replace(fields={"score": round(worth, 4), "meta": x.record.fields})
        for worth, x in chosen
    ]
    found = []
    for batch in batches(alone):
        for record, doc in zip(batch, tagging.pipeline().docs(batch), strict=True):
            record.fields["reason"] = _reason(doc, name) if tagging.confidence else _NO_MODEL
        found += tagging.tag(batch)
    return found


def _spooled_lines(records: Iterable[Record], spool: IO[bytes]) -> Iterator[str]:
    for batch in progress.count(batches(records), "Sampling", len, "texts"):
        pickle.dump(batch, spool)
        yield from (line for record in batch for line in record.text.splitlines() if line)


def _read_back(spool: IO[bytes]) -> Iterator[list[Record]]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _confidences(doc: Doc, name: str) -> confidence.Confidences:
    found = confidence.read(doc, name)
    assert found, "Confidences were not asked for"
    return found


def doubts_of(doc: Doc, name: str) -> np.ndarray:
    """For each token. An entity's tokens share one, or long names would crowd the list.

    So do all the tokens the intent's.
    """
    own = _confidences(doc, name)
    doubts = 1 - own.tokens
    if len(own.spans) != len(doc) or (own.ends - own.starts > 1).any():
        found = list(zip(*(x.tolist() for x in (own.starts, own.ends, own.spans)), strict=True))
        for start, end, _ in found:
            doubts[start:end] = 0
        for start, end, whole in found:
            doubts[start:end] += (1 - whole) / (end - start)
    return doubts + (1 - max(doc.cats.values(), default=1)) / max(len(doc), 1)


def varied(candidates: list[Candidate], done: Done) -> Iterator[tuple[float, Candidate]]:
    """Greedily, by a worth that falls as the same doubtful words are chosen elsewhere."""
    times, seen = Counter[int](), Seen()
    heap = [(-candidate.worth, i) for i, candidate in enumerate(candidates)]
    while heap:
        candidate = candidates[i := heapq.heappop(heap)[1]]
        words, doubts = candidate.words.tolist(), candidate.doubts
        left = doubts @ [_REPEAT ** times[word] for word in words] / max(doubts.sum(), 1e-9)
        worth = float(candidate.worth * left)
        if heap and (-worth, i) > heap[0]:
            heapq.heappush(heap, (-worth, i))
        elif not (done.seen.is_near(candidate.words) or seen.is_near(candidate.words)):
            seen.add(candidate.words)
            times.update(set(itertools.compress(words, doubts > _DOUBTED)))
            yield worth, candidate


def _reason(doc: Doc, name: str) -> str:
    confidences = _confidences(doc, name).tokens
    worst = [i for i in np.argsort(confidences)[:3].tolist() if confidences[i] < 1 - _DOUBTED]
    doubted = [f"{doc[i].text!r} ({confidences[i]:.0%})" for i in sorted(worst)]
    if (intent := intent_of(doc)) and doc.cats[intent] < 1 - _DOUBTED:
        doubted.append(f"the intent {intent} ({doc.cats[intent]:.0%})")
    if not doubted:
        return "The model is fairly sure of this sentence, but of no other less."
    return f"The model is unsure of {', '.join(doubted)}."


def training_files(nlp: Language) -> list[Path]:
    """The labelled files that a pipeline's config names, if they are still there."""
    paths = nlp.config.get("paths", {})
    train, dev = (Path(paths.get(part) or "\0") for part in ("train", "dev"))
    # In the workflow, paths start at the folder that holds training/NAME/model-best.
    for root in [Path(), *(Path(nlp.path).absolute().parents[2:3] if nlp.path else ())]:
        named = [root / x for x in (train, train / GOLD, dev, dev.with_name("test.spacy"))]
        if found := [path for path in named if path.is_file() and any(read_docs(path))]:
            return list(dict.fromkeys(found))
    return []
