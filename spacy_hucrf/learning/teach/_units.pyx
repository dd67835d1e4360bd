"""Cuts text into words, marks, and the characters of scripts without spaces.

All the raw text is read this way, so no tokenizer is. Each digit counts as 0.
"""

from libc.stdint cimport uint32_t, uint64_t

from ...kernels._table cimport Table, mix

import numpy as np


cdef inline bint joins(Py_UCS4 character) noexcept:
    cdef uint32_t code = character
    if code < 128:
        return 97 <= code | 32 <= 122 or 48 <= code <= 57 or code == 95
    return character.isalnum() and not (0x0e00 <= code <= 0x0eff or 0x3040 <= code <= 0x9fff)


cdef inline bint read_unit(str text, Py_ssize_t* at, uint64_t* key) noexcept:
    """Hash the next unit, if there is one, and move past it."""
    cdef Py_ssize_t i = at[0], size = len(text)
    cdef uint32_t code
    while i < size and text[i].isspace():
        i += 1
    if i == size:
        return False
    cdef bint is_word = joins(text[i])
    key[0] = 0
    while True:
        code = <Py_UCS4>text[i]
        key[0] = mix(key[0], 48 if 48 <= code <= 57 else code)
        i += 1
        if not (is_word and i < size and joins(text[i])):
            at[0] = i
            return True


def unit_keys(str text not None):
    result = np.empty(len(text), np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t at = 0, n = 0
    cdef uint64_t key = 0
    while read_unit(text, &at, &key):
        keys[n] = key
        n += 1
    return result[:n]


cdef class Weights:
    """A weight for each of some distinct keys, and one for all other units."""

    cdef Table table
    cdef const double[::1] weights

    def __init__(self, keys, weights, double otherwise):
        self.table, self.weights = Table(keys), np.append(otherwise, weights)
        if self.table.size != len(weights):
            raise ValueError("Each key needs one weight")

    def total(self, str text not None):
        """The sum over its units, and their number."""
        cdef Py_ssize_t at = 0, n = 0
        cdef uint64_t key = 0
        cdef double total = 0
        while read_unit(text, &at, &key):
            total += self.weights[self.table.get(key) + 1]
            n += 1
        return total, n
