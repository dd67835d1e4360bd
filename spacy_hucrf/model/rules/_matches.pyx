"""The loops of matching. A match is a row of int32: its first token, its stop, and its rule.

`words` has a row for each word type: the steps of its folded spelling and of its exact one, as in
`features/lexicon.py`, and its flags. `types` gives each token's row.
"""

from libc.stdint cimport int32_t, uint8_t, uint64_t

import numpy as np

from ...kernels._table cimport Table

cdef enum:
    TIMES, PLUS, EXACT_TIMES, EXACT_PLUS, FLAGS

cpdef enum:
    BLANK = 1
    LOWER_CASE = 2
    PARAGRAPH = 4
    EXACT_SALT = 0x5bd1e995  # keeps the keys of exact spellings apart


def find_terms(
    const uint64_t[:, ::1] words,
    const int32_t[::1] types,
    const uint8_t[::1] starts,
    Table beginnings,
    Table terms,
    const int32_t[::1] rule_of,
    const uint8_t[::1] wants_capital,
):
    """Every match of every term. Where an exact spelling matches, a folded one does not.

    starts: whether a text or a sentence starts at each token
    rule_of, wants_capital: for each of the `terms`
    """
    cdef Py_ssize_t first, last, n = 0
    cdef uint64_t folded, exact
    cdef const uint64_t* word
    cdef int32_t term
    found = np.empty((16, 3), np.int32)
    cdef int32_t[:, ::1] rows = found
    for first in range(types.shape[0]):
        if words[types[first], FLAGS] & BLANK:
            continue
        folded = exact = 0
        for last in range(first, types.shape[0]):
            if last > first and starts[last]:
                break
            word = &words[types[last], 0]
            if word[FLAGS] & BLANK:
                continue
            folded = folded * word[TIMES] + word[PLUS]
            if beginnings.get(folded) < 0:
                break
            exact = exact * word[EXACT_TIMES] + word[EXACT_PLUS]
            term = terms.get(exact + EXACT_SALT)
            if term < 0:
                term = terms.get(folded)
            if term < 0 or (wants_capital[term] and words[types[first], FLAGS] & LOWER_CASE):
                continue
            if n == rows.shape[0]:
                rows = found = np.concatenate([found, found])
            rows[n, 0], rows[n, 1], rows[n, 2] = first, last + 1, rule_of[term]
            n += 1
    return found[:n]


def winners(
    const uint64_t[:, ::1] words,
    const int32_t[::1] types,
    const uint8_t[::1] starts,
    const int32_t[:, ::1] matches,
):
    """Of matches in order of preference at each start: the leftmost that lie within a sentence.

    Returns them without white space at their ends, and the hash of each one's folded spelling.
    """
    kept, hashes = np.empty((matches.shape[0], 3), np.int32), np.empty(matches.shape[0], np.uint64)
    cdef int32_t[:, ::1] rows = kept
    cdef uint64_t[::1] keys = hashes
    cdef Py_ssize_t i, t, first, stop, free = 0, n = 0
    cdef uint64_t key
    for i in range(matches.shape[0]):
        first, stop, key = matches[i, 0], matches[i, 1], 0
        if first < 0 or stop > types.shape[0]:
            raise ValueError("A match lies outside the tokens")
        while first < stop and words[types[first], FLAGS] & BLANK:
            first += 1
        while first < stop and words[types[stop - 1], FLAGS] & BLANK:
            stop -= 1
        if first < free or first >= stop:
            continue
        for t in range(first, stop):
            if (t > first and starts[t]) or words[types[t], FLAGS] & PARAGRAPH:
                break
            key = key * words[types[t], TIMES] + words[types[t], PLUS]
        else:
            rows[n, 0], rows[n, 1], rows[n, 2], keys[n] = first, stop, matches[i, 2], key
            free, n = stop, n + 1
    return kept[:n], hashes[:n]
