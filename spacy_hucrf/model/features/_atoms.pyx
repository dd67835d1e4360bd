"""Cuts text into atoms, and hashes them. lexicon.py says what for."""

from libc.stdint cimport uint64_t

import numpy as np

from ...kernels._table cimport mix

cdef enum:
    SPACE, ALONE, DIGIT, LETTER

cdef uint64_t _BASE = 0x9E3779B97F4A7C15ULL
BASE = np.uint64(_BASE)


cdef inline int kind_of(Py_UCS4 character) noexcept:
    cdef unsigned int code = character
    if character.isdecimal():
        return DIGIT
    if not character.isalnum():
        return SPACE if character.isspace() else ALONE
    # Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces to show their words.
    if code >= 0x0e00 and (
        code <= 0x109f or 0x1780 <= code <= 0x17ff or 0x3040 <= code <= 0x9fff
        or 0xf900 <= code <= 0xfaff or 0x20000 <= code <= 0x3ffff
    ):
        return ALONE
    return LETTER


def hash_atoms(list texts):
    """The hash of each text up to each of its atoms, and how many atoms each has."""
    hashes = np.empty(sum(map(len, texts)), np.uint64)
    counts = np.zeros(len(texts), np.intp)
    cdef uint64_t[::1] prefixes = hashes
    cdef Py_ssize_t[::1] lengths = counts
    cdef Py_ssize_t i, at, start, stop, n = 0
    cdef uint64_t atom, prefix
    cdef int kind
    cdef str text
    for i in range(len(texts)):
        text, start, prefix = texts[i], 0, 0
        while start < len(text):
            kind, stop = kind_of(text[start]), start + 1
            while kind != ALONE and stop < len(text) and kind_of(text[stop]) == kind:
                stop += 1
            if kind != SPACE:
                atom = mix(1, stop - start)
                for at in range(start, stop):
                    atom = mix(atom, <uint64_t><Py_UCS4>text[at])
                prefixes[n] = prefix = prefix * _BASE + atom
                lengths[i] += 1
                n += 1
            start = stop
    return hashes[:n], counts
