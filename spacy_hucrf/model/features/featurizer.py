"""A model's templates with all that they read, and the bounded cache of words."""

import copy
import threading
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

import numpy as np

from ...base.checks import FLAG, whole
from ...base.contents import ANY, SOME, Contents, mapping, names, require, text
from ...base.errors import HucrfError
from ...base.storage import Arrays, Meta, section
from ...kernels._features import Batch, Words
from ...kernels._table import Table, hash_strings
from ..spelling import normalise
from ._describe import Describer, Kind
from .attributes import MATCHED, Computed, Reading, spelling_attribute
from .compiling import DENSE, PHRASE, compile_templates, lexicon_tables
from .lexicon import phrase_steps
from .patterns import SpanningPatterns
from .subwords import SubwordTable, declare_subword_table
from .templates import Template, attributes_of, is_word_table_attribute, parse_templates
from .token_attributes import LINE_START, SPACE, is_given, is_token_attribute, read_given
from .vectors import N_SOURCE_COLUMNS, PipelineVectors
from .words import WordTable, declare_word_table

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

CACHE_BYTES = 192 << 20

Spell = Callable[[list[int]], list[str]]


class Tokens(NamedTuple):
    """Some texts, as arrays.

    rows: uint64: a word's key and a sentence-start flag, and last the values of the featurizer's
        `given` attributes. A key must mean the same word for ever, as spaCy's string hashes do.
    spell: gives the words of new keys
    spaces: whether one follows each token, if that is known. Only patterns read it.
    """

    rows: np.ndarray
    lengths: list[int]
    spell: Spell
    vocab: "Vocab | None" = None
    spaces: np.ndarray | None = None

    @classmethod
    def of_words(cls, sentences: Sequence[Sequence[str]], vocab: "Vocab | None") -> "Tokens":
        words = list(chain.from_iterable(sentences))
        rows = np.zeros((len(words), 2), np.uint64)
        rows[:, 0] = hash_strings(words)

        def spell(keys: list[int]) -> list[str]:
            return list(map(dict(zip(rows[:, 0].tolist(), words, strict=True)).__getitem__, keys))

        return cls(rows, list(map(len, sentences)), spell, vocab)


class Featurizer:
    """Templates with all that they read. Those whose clusters or vectors are absent are dropped.

    pipeline_width: the width of the pipeline's own vectors, or 0.
    normalises: whether words are read in their normal spelling. Models of format 1 do not.
    marks_phrases: whether a pattern may match several tokens, and a lexicon is silent outside its
        matches. Formats 1 and 2 have neither.
    """

    def __init__(
        self,
        templates: Sequence[Template],
        patterns: Mapping[str, str],
        words: WordTable | None = None,
        lexicons: Mapping[str, Arrays] | None = None,
        pipeline_width: int = 0,
        subwords: SubwordTable | None = None,
        normalises: bool = True,
        marks_phrases: bool = True,
    ) -> None:
        def available(name: str) -> bool:
            if is_word_table_attribute(name):
                if words is not None and name not in words.arrays:
                    there = ", ".join(filter(is_word_table_attribute, words.arrays))
                    raise HucrfError(
                        f"A template uses {name}, and the clusters have only: {there}. For Brown "
                        "prefixes, run `hucrf cluster` with --method brown or --paths."
                    )
                return words is not None
            if name == "subword_vector":
                return subwords is not None
            return name != "pipeline_vector" or pipeline_width > 0

        self.templates = [t for t in templates if all(available(name) for name, _ in t)]
        if not self.templates:
            raise HucrfError("Every template needs clusters or vectors, and there are none.")
        # What tagging reads at every token comes first, so that it shares a cache line.
        by_length = sorted(self.templates, key=len, reverse=True)
        names = dict.fromkeys(["lower", *attributes_of(by_length)])
        self.patterns = dict(patterns)
        if marks_phrases:  # words are read with composed accents
            patterns = {
                k: normalize("NFC", x) if isinstance(x, str) else x for k, x in patterns.items()
            }
        self.lexicons = dict(lexicons or {})
        self.pipeline_width = pipeline_width if "pipeline_vector" in names else 0
        self._pipeline = PipelineVectors(self.pipeline_width, normalises)
        self.normalises, self.marks_phrases = normalises, marks_phrases
        self.subwords = subwords if "subword_vector" in names else None
        self.words = None
        if words is not None and any(map(is_word_table_attribute, names)):
            self.words = words.only(set(names))
        listed = self.words.columns if self.words else []
        attributes = {
            name: Reading(Kind.LISTED, listed.index(name))
            if name in listed
            else spelling_attribute(name, patterns)
            for name in names
            if not (name in DENSE or is_token_attribute(name))
        }
        regexes = {name: patterns[name[6:]] for name in names if name.startswith("regex:")}
        self.spanning = SpanningPatterns(regexes) if regexes and marks_phrases else None
        if self.lexicons:
            attributes[PHRASE] = Computed(phrase_steps, 2)
        # Each attribute's columns in the cache's `attributes` or `vectors`.
        widths = {name: attribute.width for name, attribute in attributes.items()}
        sources = {"pipeline_vector": N_SOURCE_COLUMNS} if self.pipeline_width else {}
        self.columns = _lay_out(widths | sources)
        self._computed = {k: x for k, x in attributes.items() if isinstance(x, Computed)}
        readings = [
            (int(x.kind), x.size, self.columns[name].start, x.width)
            for name, x in attributes.items()
            if isinstance(x, Reading)
        ]
        listing = self.words.listing if self.words else None
        self._describer = Describer(readings, listing)
        self.vector_columns = _lay_out(
            {
                "vector": listing.width if listing else 0,
                "pipeline_vector": self.pipeline_width,
                "subword_vector": self.subwords.width if self.subwords else 0,
            }
        )
        self.given = [name for name in names if is_given(name)]
        flagged = (LINE_START, "lexicon:") if marks_phrases else LINE_START
        # These give a feature only where they are true, so that other text pays nothing for them.
        self.flags = {
            t for t in self.templates if len(t) == 1 and t[0].attribute.startswith(flagged)
        }
        self.by_view, self.token_templates, self.dense_rows, self.extractor = compile_templates(
            self.templates, self.flags, self.columns, self.vector_columns, self.lexicons, self.given
        )
        self._lock = threading.Lock()
        self._cache: Words | None = None

    def set_lexicon(self, name: str, lexicon: Arrays) -> None:
        self.lexicons[name] = lexicon
        self.extractor.lexicons = lexicon_tables(self.lexicons)

    def with_own_cache(self) -> "Featurizer":
        other = copy.copy(self)
        other._lock, other._cache = threading.Lock(), None
        return other

    def tokens_of(
        self, docs: Sequence["Doc"], rows: np.ndarray, lengths: list[int], spell: Spell
    ) -> Tokens:
        """These rows, with whatever else the templates read in the Docs."""
        if self.given:
            rows = np.column_stack([rows, read_given(docs, self.given)])
        spaces = read_given(docs, [SPACE])[:, 0] if self.spanning else None
        return Tokens(rows, lengths, spell, docs[0].vocab, spaces)

    def batch(self, given: Tokens, width: int) -> Batch:
        """Lay out documents for a model with rows of `width` floats."""
        tokens, lengths, spell, vocab, spaces = given
        matched: dict[str, np.ndarray] = {}
        if self.spanning:
            types, places = np.unique(tokens[:, 0], return_inverse=True)
            words = np.array(self._normal(spell(types.tolist())), object)[places]
            marks = self.spanning.find(words, spaces, lengths)
            tokens, spell, matched = _keyed_apart(tokens, spell, marks)
        cache = self._cache
        batch = None if cache is None else self.extractor.batch(cache, tokens, lengths)
        if batch is not None and self._has_current_vectors(batch, vocab):
            return batch
        with self._lock:
            for _ in range(2):
                cache = self._learn(tokens, spell, matched, width, vocab)
                batch = self.extractor.batch(cache, tokens, lengths)
                if batch and self._has_current_vectors(batch, vocab):
                    break
                self._cache = None
        assert batch is not None
        return batch

    def _has_current_vectors(self, batch: Batch, vocab: "Vocab | None") -> bool:
        if not self.pipeline_width:
            return True
        span = self.columns["pipeline_vector"]
        return self._pipeline.are_current(vocab, batch.distinct_attributes(span.start, span.stop))

    def _normal(self, texts: list[str]) -> list[str]:
        is_normal = not self.normalises or "".join(texts).isascii()
        return texts if is_normal else list(map(normalise, texts))

    def _learn(
        self,
        tokens: np.ndarray,
        spell: Spell,
        matched: Mapping[str, np.ndarray],
        width: int,
        vocab: "Vocab | None",
    ) -> Words:
        """A cache with all the words. A full one is replaced; batches in flight keep theirs."""
        cache = self._cache
        new = [] if cache is None else cache.table.lacking(tokens)
        if cache is None or cache.table.size + len(new) > cache.table.capacity:
            new = Table().lacking(tokens)
            n_views = self.extractor.n_views
            n_columns = sum(map(len, self.columns.values()))
            n_dense = sum(map(len, self.vector_columns.values()))
            # Subword vectors come on top: they make a word dearer to learn again, not rarer.
            counted = n_dense - len(self.vector_columns["subword_vector"])
            capacity = CACHE_BYTES // (2 * n_views * width + 8 * n_columns + 4 * counted + 100)
            cache = Words(max(capacity, len(new) + 1), n_columns, n_dense, n_views, width)
            self._cache = cache if len(new) < capacity else None
        # Entries are filled before their keys are added, as other threads read without the lock.
        start = cache.table.size
        for first in range(0, len(new), 10_000):
            texts = self._normal(spell(new[first : first + 10_000]))
            self._describer.describe(cache, start + first, texts)
            if self._computed or self.pipeline_width or self.subwords:
                self._compute(texts, cache, start + first, vocab)
        keys = np.array(new, np.uint64)
        for name, own in matched.items():
            rows = start + np.flatnonzero(np.isin(keys, own))
            np.asarray(cache.attributes)[rows, self.columns[name].start] = hash_strings([MATCHED])
        cache.table.find(keys, add=True)
        return cache

    def _compute(self, texts: list[str], cache: Words, start: int, vocab: "Vocab | None") -> None:
        """What the describer cannot give."""

        def part(array: Any, span: range) -> np.ndarray:
            return np.asarray(array)[start : start + len(texts), span.start : span.stop]

        for name, attribute in self._computed.items():
            values = attribute.compute(texts).reshape(len(texts), attribute.width)
            part(cache.attributes, self.columns[name])[:] = values
        if self.pipeline_width:
            sources = part(cache.attributes, self.columns["pipeline_vector"])
            found = _unit_rows(self._pipeline.find(texts, vocab, sources))
            part(cache.vectors, self.vector_columns["pipeline_vector"])[:] = found
        if self.subwords:
            self.subwords.fill(texts, part(cache.vectors, self.vector_columns["subword_vector"]))

    def dump(self) -> tuple[Meta, Arrays]:
        meta = {
            "templates": [str(template) for template in self.templates],
            "patterns": self.patterns,
            "lexicons": list(self.lexicons),
            "pipeline_width": self.pipeline_width,
            "normalises": self.normalises,
            "marks_phrases": self.marks_phrases,
        }
        arrays = {f"words/{k}": v for k, v in (self.words.arrays if self.words else {}).items()}
        if self.subwords:
            arrays |= {f"subwords/{k}": v for k, v in self.subwords.arrays.items()}
        for i, lexicon in enumerate(self.lexicons.values()):
            arrays |= {f"lexicon{i}/{k}": v for k, v in lexicon.items()}
        return meta, arrays

    @classmethod
    def load(cls, meta: Meta, arrays: Arrays) -> "Featurizer":
        words, subwords = section(arrays, "words"), section(arrays, "subwords")
        return cls(
            parse_templates(meta["templates"]),
            meta["patterns"],
            WordTable(words) if words else None,
            {name: section(arrays, f"lexicon{i}") for i, name in enumerate(meta["lexicons"])},
            meta["pipeline_width"],
            SubwordTable(subwords) if subwords else None,
            meta.get("normalises", False),
            meta.get("marks_phrases", False),
        )


def declare_features(file: Contents) -> int:
    """Returns the width of the dense input that the templates make."""
    templates = parse_templates(file.value("features.templates", names))
    file.value("features.patterns", mapping(text))
    file.value("features.normalises", FLAG, default=False)
    file.value("features.marks_phrases", FLAG, default=False)
    for i in range(len(file.value("features.lexicons", names))):
        by_atoms = f"lexicon{i}/phrases" in file.arrays
        entries, prefixes = ("phrases", "beginnings") if by_atoms else ("entries", "prefixes")
        n_entries = file.keys(f"lexicon{i}/{entries}", ANY)
        file.keys(f"lexicon{i}/{prefixes}", SOME if n_entries else range(1))
    widths = {
        "vector": declare_word_table(file),
        "pipeline_vector": file.value("features.pipeline_width", whole(0)),
        "subword_vector": declare_subword_table(file),
    }
    attributes = [part.attribute for template in templates for part in template]
    for name in attributes:
        lacking = is_word_table_attribute(name) and f"words/{name}" not in file.arrays
        require(not lacking and widths.get(name) != 0, f"it lacks the `{name}` of its templates")
    return sum(widths.get(name, 0) for name in attributes)


def _keyed_apart(
    tokens: np.ndarray, spell: Spell, marks: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, Spell, dict[str, np.ndarray]]:
    """Give a word within a pattern's match another key, so that it is cached as a word that
    matches. Returns those tokens, their speller, and each pattern's new keys."""
    keyed = tokens.copy()
    for salt, marked in zip(hash_strings(list(marks)), marks.values(), strict=True):
        keyed[marked, 0] += salt
    changed = keyed[:, 0] != tokens[:, 0]
    plain = dict(zip(keyed[changed, 0].tolist(), tokens[changed, 0].tolist(), strict=True))
    matched = {name: keyed[marked, 0] for name, marked in marks.items()}
    return keyed, lambda keys: spell(list(map(plain.get, keys, keys))), matched


def _lay_out(widths: Mapping[str, int]) -> dict[str, range]:
    ends = np.cumsum(list(widths.values())).tolist()
    return {name: range(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
