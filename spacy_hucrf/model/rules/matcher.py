"""Finds what a set of rules matches. Terms are kept only as hashes."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...base.contents import ANY, Contents, names, require
from ...base.storage import Arrays, Meta
from ...kernels._table import Table
from ..features._atoms import hash_atoms
from ..features.featurizer import Tokens
from ..features.lexicon import folded, spellings, steps_of
from ..features.patterns import RunningText, for_running_text
from ..features.token_attributes import SPACE, read_given, spell_from
from ._matches import EXACT_SALT, find_terms, winners
from .checks import fault_of
from .rule import CAPITAL, EXACT, PATTERN, REGEX, TERM, Rule
from .words import Words, exact

if TYPE_CHECKING:
    from spacy.tokens import Doc

LONGEST_MATCH = 300  # characters, of a regular expression
SILENT = -1  # in place of a label: the model decides


class Matches(NamedTuple):
    """In order, and apart. Tokens are counted through all the texts."""

    first: np.ndarray
    stop: np.ndarray
    rule: np.ndarray
    label: np.ndarray  # an index into the rules' labels, or SILENT
    key: np.ndarray  # the same for the same words, in any case

    def where(self, kept: np.ndarray) -> Matches:
        return Matches(*(column[kept] for column in self))


class Rules:
    """meta: the `labels`, and the `others`: the number, kind and value of each rule but the terms

    arrays: `label_of` each rule; the keys of the `terms`, each with its `rule_of` and whether it
        `wants_capital`; the keys of their `beginnings`; and those of matches that are `overruled`
    vocab: for token patterns to read the Docs of a bare Vocab in, which knows nothing of its words
    """

    def __init__(self, meta: Meta, arrays: Arrays, vocab: Any = None) -> None:
        self.meta, self.arrays, self._vocab = meta, arrays, vocab
        self.labels: list[str] = meta["labels"]
        self._tables = Table(arrays["beginnings"]), Table(arrays["terms"])
        self._overruled = Table(arrays["overruled"])
        others = meta["others"]
        self._regexes = [(i, for_running_text(x)) for i, kind, x in others if kind == REGEX]
        self._patterns = [(i, x) for i, kind, x in others if kind == PATTERN]
        self._words, self._lock = Words(), threading.Lock()
        self._matcher: Any = None

    @classmethod
    def compiled(cls, rules: Sequence[Rule], tokenizer: Callable[[str], Doc]) -> Rules:
        """A term that has two labels is SILENT."""
        labels = sorted({rule.label for rule in rules})
        label_of = np.searchsorted(labels, [rule.label for rule in rules]).astype(np.int32)
        keys, numbers, beginnings = _hash_terms(rules, tokenizer)
        terms, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        rule_of = numbers[firsts]
        clashes = np.isin(places, places[label_of[numbers] != label_of[rule_of[places]]])
        label_of[numbers[clashes]] = SILENT
        in_any_case = places[[rules[i].case != CAPITAL for i in numbers]]
        arrays = {
            "label_of": label_of,
            "terms": terms,
            "rule_of": rule_of,
            "wants_capital": (np.bincount(in_any_case, minlength=len(terms)) == 0).view(np.uint8),
            "beginnings": beginnings,
            "overruled": np.empty(0, np.uint64),
        }
        others = [[i, rule.kind, rule.value] for i, rule in enumerate(rules) if rule.kind != TERM]
        vocab = tokenizer("").vocab if any(rule.kind == PATTERN for rule in rules) else None
        return cls({"labels": labels, "others": others}, arrays, vocab)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, (self.meta, self.arrays)

    @property
    def needs_docs(self) -> bool:
        return bool(self._patterns)

    @property
    def needs_spaces(self) -> bool:
        return bool(self._regexes)

    def silenced(self, keys: np.ndarray, rules: np.ndarray) -> Rules:
        """A copy that leaves to the model the matches with these keys, and those of these rules."""
        label_of = self.arrays["label_of"].copy()
        label_of[rules] = SILENT
        overruled = np.union1d(self.arrays["overruled"], keys)
        arrays = self.arrays | {"label_of": label_of, "overruled": overruled}
        return Rules(self.meta, arrays, self._vocab)

    def tokens_of(self, docs: Sequence[Doc]) -> Tokens:
        rows = np.concatenate([doc.to_array(["ORTH", "SENT_START"]).reshape(-1, 2) for doc in docs])  # type: ignore[arg-type]
        return Tokens(rows, list(map(len, docs)), partial(spell_from, docs))

    def find_in(self, docs: Sequence[Doc]) -> Matches:
        return self.find(self.tokens_of(docs), docs)

    def find(self, tokens: Tokens, docs: Sequence[Doc] = ()) -> Matches:
        """Of matches that overlap, the leftmost wins, then the longest, then the earliest rule.

        docs: those that the tokens are from, if there are any
        """
        with self._lock:
            types, starts, found = self._candidates(tokens, docs)
            order = np.lexsort((found[:, 2], -found[:, 1], found[:, 0]))
            kept, keys = winners(self._words.rows, types, starts, found[order])
        labels = self.arrays["label_of"][kept[:, 2]]
        if self._overruled.size:
            labels[self._overruled.find(keys) >= 0] = SILENT
        return Matches(kept[:, 0], kept[:, 1], kept[:, 2], labels, keys)

    def every_match(self, docs: Sequence[Doc]) -> np.ndarray:
        """Rows of a first token, a stop and a rule, also for the matches that others hide."""
        with self._lock:
            return np.unique(self._candidates(self.tokens_of(docs), docs)[2], axis=0)

    def _candidates(self, tokens: Tokens, docs: Sequence[Doc]) -> tuple[np.ndarray, ...]:
        types, edges = self._words.types_of(tokens), np.cumsum([0, *tokens.lengths])
        starts = np.append(tokens.rows[:, 1] == 1, False).view(np.uint8)
        starts[edges] = True
        terms = *self._tables, self.arrays["rule_of"], self.arrays["wants_capital"]
        found: list[Any] = [find_terms(self._words.rows, types, starts, *terms)]
        if self._regexes:
            spaces = read_given(docs, [SPACE])[:, 0] if docs else tokens.spaces
            for text in RunningText.both_ways(self._words.texts[types], spaces, tokens.lengths):
                for number, pattern in self._regexes:
                    first, last = text.matches(pattern, LONGEST_MATCH)
                    found.append(np.column_stack([first, last + 1, np.full(len(first), number)]))
        if self._patterns and docs:
            if self._vocab is not None and not docs[0].vocab.lex_attr_getters:  # type: ignore[attr-defined]
                docs = [type(doc)(self._vocab).from_bytes(doc.to_bytes()) for doc in docs]
            matcher = self._matcher_for(docs[0])
            for doc, edge in zip(docs, edges.tolist(), strict=False):
                found += [[(a + edge, b + edge, rule - 1) for rule, a, b in matcher(doc)]]
        rows = [np.reshape(own, (-1, 3)) for own in found]
        return types, starts, np.concatenate(rows, dtype=np.int32, casting="unsafe")

    def _matcher_for(self, doc: Doc) -> Any:
        from spacy.matcher import Matcher

        if self._matcher is None or self._matcher.vocab is not doc.vocab:
            self._matcher = Matcher(doc.vocab)
            for number, pattern in self._patterns:
                self._matcher.add(number + 1, [pattern])
        return self._matcher


def term_keys(rules: Sequence[Rule], texts: list[str]) -> np.ndarray:
    """For a spelling of each of some terms."""
    is_exact = [rule.case_in_force == EXACT for rule in rules]
    of_exact = steps_of(*hash_atoms(list(map(exact, texts))))[:, 1] + np.uint64(EXACT_SALT)
    return np.where(is_exact, of_exact, steps_of(*hash_atoms(folded(texts)))[:, 1])


def _hash_terms(rules: Sequence[Rule], tokenizer: Callable[[str], Doc]) -> tuple[np.ndarray, ...]:
    """The key of each spelling of each term, its rule's number, and the keys of all beginnings."""
    terms = [(i, rule) for i, rule in enumerate(rules) if rule.kind == TERM]
    spelt = [(i, text) for i, rule in terms for text in spellings(rule.value, tokenizer)]
    numbers, texts = np.array([i for i, _ in spelt], np.int32), [text for _, text in spelt]
    beginnings = np.unique(hash_atoms(folded(texts))[0])
    return term_keys([rules[i] for i in numbers], texts), numbers, beginnings


def declare_rules(file: Contents) -> list[str]:
    """Returns their labels."""
    labels = file.value("rules.labels", names)
    n_rules = len(file.array("rules/label_of", "i4", ANY, within=(SILENT, len(labels) - 1)))
    n_terms = file.keys("rules/terms", ANY)
    file.array("rules/rule_of", "i4", n_terms, within=(0, n_rules - 1))
    file.array("rules/wants_capital", "u1", n_terms)
    file.keys("rules/beginnings", ANY)
    file.keys("rules/overruled", ANY)
    for other in file.value("rules.others", lambda value: isinstance(value, list)):
        sound = isinstance(other, list) and len(other) == 3 and other[1] in (REGEX, PATTERN)
        sound = sound and type(other[0]) is int and 0 <= other[0] < n_rules
        require(sound and not fault_of(*other[1:]), f"{other!r:.60} cannot be a rule")
    return labels
