"""Counts what each rule matches in the raw text."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...base import progress
from ...base.batches import batched
from ...model.rules.matcher import SILENT, Rules, term_keys
from ...model.rules.rule import ANY, CAPITAL, TERM, Rule
from .text import word_types

MAX_WORDS = 5_000_000  # that are read
_KEPT_WORDS, _AROUND = 50_000, 10  # of text with matches, and on each side of one
_NAMES = 0.8  # of a label's words that are mostly capitalised, from which they are names


class Survey(NamedTuple):
    rules: list[Rule]  # with the case that suits the text
    counts: list[int]
    ambiguous: list[str]  # terms that have several labels
    n_words: int
    around: list[Doc]  # some matches with their neighbours


def survey(rules: Sequence[Rule], docs: Iterable[Doc], tokenizer: Callable[[str], Doc]) -> Survey:
    matcher, n_words = Rules.compiled(rules, tokenizer), 0
    counts, in_lower_case = np.zeros((2, len(rules)), int)
    around: list[Doc] = []
    for batch in progress.track(batched(filter(len, docs), len, 20_000), "Matching the rules"):
        found, edges = matcher.every_match(batch), np.cumsum([0, *map(len, batch)])
        words, types = word_types(batch)
        is_lower = np.fromiter(map(str.islower, words), bool)[types[found[:, 0]]]
        counts += np.bincount(found[:, 2], minlength=len(rules))
        in_lower_case += np.bincount(found[is_lower, 2], minlength=len(rules))
        for first, stop, _ in found[: _KEPT_WORDS // (2 * _AROUND) - len(around)].tolist():
            doc = batch[d := int(np.searchsorted(edges, first, "right")) - 1]
            span = doc[max(first - edges[d] - _AROUND, 0) : stop - edges[d] + _AROUND]
            around.append(Doc(doc.vocab, [token.text for token in span]))
        if (n_words := n_words + int(edges[-1])) >= MAX_WORDS:
            break
    twins = _first_twins(rules)
    counts, in_lower_case = counts[twins], in_lower_case[twins]
    names = _names(rules, counts, in_lower_case)
    cased = [x._replace(case=CAPITAL) if names[i] else x for i, x in enumerate(rules)]
    silent = np.flatnonzero(matcher.arrays["label_of"] == SILENT)
    ambiguous = list(dict.fromkeys(str(rules[i]) for i in twins[silent].tolist()))
    return Survey(cased, (counts - names * in_lower_case).tolist(), ambiguous, n_words, around)


def _first_twins(rules: Sequence[Rule]) -> np.ndarray:
    """For each rule, the first that matches the same, to which the matcher gives the matches."""
    twins = np.arange(len(rules))
    terms = np.flatnonzero([rule.kind == TERM for rule in rules])
    listed = [rule for rule in rules if rule.kind == TERM]
    keys = term_keys(listed, [rule.value for rule in listed])
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    twins[terms] = terms[firsts[places]]
    return twins


def _names(rules: Sequence[Rule], counts: np.ndarray, in_lower_case: np.ndarray) -> np.ndarray:
    """Whether each rule is a name of one word, as Apple is among companies, and Aspirin is not."""
    is_plain = np.array([x.kind == TERM and x.case_in_force == ANY for x in rules])
    may_be = is_plain & [not (x.case or " " in str(x) or str(x).islower()) for x in rules]
    labels = np.unique([rule.label for rule in rules], return_inverse=True)[1]
    seen = np.bincount(labels, is_plain & (counts > 0))
    capitalised = np.bincount(labels, is_plain & (counts > 2 * in_lower_case))
    return may_be & ((seen > 0) & (capitalised >= _NAMES * seen))[labels]
