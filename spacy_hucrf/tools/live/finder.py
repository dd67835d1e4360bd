"""Finds passages in the raw text: the doubted, a random draw, those of a label or with a word."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...base.batches import batched
from ...corpus.junk import Junk
from ...corpus.raw import Record
from ...corpus.sentences import sentences
from ..bulk.tagging import batches
from ..labelling.pool import Pool, Sentences
from ..labelling.start import worth_of_words
from ..labelling.suggest import Done, doubts_of, varied
from .learner import Model
from .texts import Excerpt, Texts

_SHORTLIST = 300  # candidates, which are judged again beside each new batch of text
_LABEL_BATCHES = 5  # in which a label is sought
_DRAW = 30_000  # characters, among which a few passages are drawn
_JUNK_SAMPLE = 400_000  # characters
_UNSPACED = "\u0e00"  # from here on, scripts may have no spaces between words


def _size(record: Record) -> int:
    return len(record.text)


def _spaced(text: str) -> str:
    return " ".join(text.split())


class Finder:
    def __init__(self, texts: Texts, nlp: Language, split_lines: bool) -> None:
        self._texts, self._nlp, self._split_lines = texts, nlp, split_lines
        self._rng, self._done = np.random.default_rng(0), Done()
        self._junk = Junk(self.sample(_JUNK_SAMPLE))
        self._shortlist: list[Record] = []
        self._exact: set[str] = set()

    def _shuffled(self) -> Iterator[Record]:
        return self._texts.records(self._rng.spawn(1)[0])

    def sample(self, characters: int) -> list[str]:
        return [record.text for record in next(batched(self._shuffled(), _size, characters))]

    def pass_over(self, text: str) -> None:
        """From now on, find no copy of it. A near copy is only kept from being chosen."""
        self._done.add(doc := self._nlp.make_doc(text))
        self._exact.update(_spaced(span.text) for span in [doc[:], *sentences(doc)])

    def is_done(self, passage: Excerpt) -> bool:
        return _spaced(passage.text) in self._exact

    def doubted(self, model: Model, n: int) -> list[Excerpt]:
        """What `suggest` picks from a new batch of text and the best of all earlier ones."""
        doubts = partial(doubts_of, name=model.tagger.name) if model.is_trained else worth_of_words
        read = [next(batches(self._shuffled())), self._shortlist]
        pool = self._pool(model, filter(None, read), lambda docs: map(doubts, docs))
        self._shortlist = [Excerpt.of(candidate.record).as_record() for candidate in pool]
        return self._best(pool, n)

    def likely(self, model: Model, labels: list[int], n: int) -> list[Excerpt]:
        """Those that most probably have one of the model's labels, by their numbers."""

        def chances(docs: list[Doc]) -> list[np.ndarray]:
            bare = [model.nlp.make_doc(doc.text) if doc.ents else doc for doc in docs]
            prediction = model.tagger.predict(bare).prediction
            scheme, found = prediction.predictor.scheme, np.zeros(sum(map(len, docs)))
            wanted = np.isin(scheme.label_of, labels) & scheme.opens
            found[prediction.batch.origins] = prediction.marginals()[:, wanted].sum(axis=1)
            return [found]

        read = islice(batches(self._shuffled()), _LABEL_BATCHES)
        return self._best(self._pool(model, read, chances), n)

    def _pool(
        self,
        model: Model,
        read: Iterable[list[Record]],
        worths: Callable[[list[Doc]], Iterable[np.ndarray]],
    ) -> Pool:
        pool = Pool(_SHORTLIST, self._done.keys, self._junk, self._split_lines)
        for records in read:
            docs = model.docs([record.text for record in records])
            pool.add(records, docs, np.concatenate(list(worths(docs))))
        return pool

    def _best(self, pool: Pool, n: int) -> list[Excerpt]:
        return [Excerpt.of(x.record) for _, x in islice(varied(list(pool), self._done), n)]

    def drawn(self, n: int) -> list[Excerpt]:
        """At random, among all that is not junk. None only if there are no more."""
        for records in batched(self._shuffled(), _size, _DRAW):
            found = [x for x in self._passages(records) if not self._junk.is_debris(x.text)]
            kept = np.flatnonzero(~self._junk.is_random([x.text for x in found]))
            if len(kept):
                return [found[i] for i in self._rng.permutation(kept)[:n]]
        return []

    def containing(self, words: str, n: int) -> list[Excerpt]:
        """In any case, at the start of a word. Here junk counts too, since the user has asked."""
        pattern = pattern_for(words)
        holders = (record for record in self._shuffled() if pattern.search(record.text))
        passages = chain.from_iterable(map(self._passages, batched(holders, _size, _DRAW // 10)))
        found: dict[str, Excerpt] = {}
        for passage in passages:
            if pattern.search(passage.text):
                found.setdefault(_spaced(passage.text), passage)
            if len(found) == n:
                break
        return list(found.values())

    def _passages(self, records: list[Record]) -> list[Excerpt]:
        docs = [self._nlp.make_doc(record.text) for record in records]
        every = Sentences(records, docs, self._split_lines)
        found = (Excerpt.of(x.as_record()) for x in every.take(np.flatnonzero(every.sizes)))
        return [passage for passage in found if not self.is_done(passage)]


def pattern_for(words: str) -> re.Pattern[str]:
    forms = {unicodedata.normalize(form, words.strip()) for form in ("NFC", "NFD")}
    spelt = "|".join(r"\s+".join(map(re.escape, form.split())) for form in forms)
    starts_a_word = words.strip()[:1].isalnum() and words.strip() < _UNSPACED
    return re.compile(f"{'(?<![0-9a-zà-ɏͰ-ӿ])' * starts_a_word}(?:{spelt})", re.IGNORECASE)
