"""Fills a new word's entry in the cache, from its spelling and the table of words.

A request nearly always has a new word or two, so this must cost little for a call as for a word.
"""

from libc.math cimport sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint64_t

from ...kernels._features cimport Words
from ...kernels._table cimport Table, hash_part, hash_string
from ._spelling cimport flags_of, hash_ngrams, last_part, shape, without_digits

import numpy as np


cpdef enum Kind:  # of a reading
    WORD, LOWER, SHAPE, PREFIX, SUFFIX, NGRAMS, LISTED


cdef struct Reading:
    int32_t kind
    int32_t size  # in characters; or, if it is LISTED, the column of `Listing.values`
    int32_t column, width  # among the word's attributes


cdef class Listing:
    """The arrays of a `WordTable`. values: (words, any), with -1 for none"""

    cdef Table exact, lower
    cdef const int32_t[::1] usual
    cdef const int16_t[:, ::1] values
    cdef const uint8_t[:, ::1] vectors
    cdef bint has_four_bits
    cdef readonly int width

    def __init__(self, keys, lower_keys, usual, values, vectors):
        if not len(keys) == len(values) == len(vectors) > np.max(usual, initial=-1):
            raise ValueError("The table's columns differ in length")
        if len(lower_keys) != len(usual):
            raise ValueError("Each lower-cased word needs a usual row")
        self.exact, self.lower = Table(keys), Table(lower_keys)
        self.usual, self.values, self.vectors = usual, values, vectors.view(np.uint8)
        self.has_four_bits = vectors.dtype == np.uint8
        self.width = vectors.shape[1] * (2 if self.has_four_bits else 1)

    cdef int find(self, str word, str lower) noexcept:
        cdef int row = self.exact.get(hash_string(word))
        if row >= 0:
            return row
        row = self.lower.get(hash_string(lower))
        return self.usual[row] if row >= 0 else -1

    cdef int row_of(self, str word, str lower) except -2:
        cdef int row = self.find(word, lower)
        if row >= 0:
            return row
        word = last_part(word)
        return self.find(word, word.lower())

    def row(self, str text not None):
        """A word's row; for an unknown compound, its last part's; else -1."""
        word = without_digits(text)
        return self.row_of(word, word.lower())

    cdef void unit_vector(self, int row, float* out) noexcept:
        """Zeros, for a word that has none."""
        cdef Py_ssize_t i, n = self.vectors.shape[1]
        cdef const uint8_t* own = &self.vectors[max(row, 0), 0]
        cdef uint8_t present = 0
        cdef float total = 0
        for i in range(n):
            present |= own[i]
            if self.has_four_bits:
                out[i], out[n + i] = (own[i] >> 4) - <float>7.5, (own[i] & 15) - <float>7.5
            else:
                out[i] = <int8_t>own[i]
        for i in range(self.width):
            total += out[i] * out[i]
        total = sqrtf(total) if present and row >= 0 else 0
        for i in range(self.width):
            out[i] = out[i] / total if total else 0


cdef class Describer:
    """readings: rows of a Reading's fields. The listing's vector is the first of a word's."""

    cdef const int32_t[:, ::1] readings
    cdef Listing listing
    cdef int n_columns

    def __init__(self, list readings, Listing listing):
        self.readings, self.listing = np.array(readings, np.int32).reshape(-1, 4), listing
        self.n_columns = max([column + width for _, _, column, width in readings], default=0)
        n_listed = 0 if listing is None else listing.values.shape[1]
        if any([kind == LISTED and not 0 <= size < n_listed for kind, size, _, _ in readings]):
            raise ValueError("A reading has no column in the listing")

    def describe(self, Words cache not None, Py_ssize_t start, list texts):
        """Into the entries from `start` on."""
        cdef int width = 0 if self.listing is None else self.listing.width
        if not (
            0 <= start <= cache.table.capacity - len(texts)
            and self.n_columns <= cache.attributes.shape[1] and width <= cache.vectors.shape[1]
        ):
            raise ValueError("The words do not fit the cache")
        cdef Py_ssize_t entry = start, k
        cdef str text, word, lower
        cdef int row = -1
        for text in texts:
            word = without_digits(text)
            lower, cache.flags[entry] = word.lower(), flags_of(text)
            if self.listing is not None:
                row = self.listing.row_of(word, lower)
            if width:
                self.listing.unit_vector(row, &cache.vectors[entry, 0])
            for k in range(self.readings.shape[0]):
                self.read(
                    <const Reading*>&self.readings[k, 0], word, lower, row,
                    &cache.attributes[entry, 0],
                )
            entry += 1

    cdef int read(self, const Reading* it, str word, str lower, int row, uint64_t* out) except -1:
        out += it.column
        if it.kind == WORD:
            out[0] = hash_string(word)
        elif it.kind == LOWER:
            out[0] = hash_string(lower)
        elif it.kind == SHAPE:
            out[0] = hash_string(shape(word))
        elif it.kind == PREFIX:
            out[0] = hash_part(word, 0, min(it.size, len(word)))
        elif it.kind == SUFFIX:
            out[0] = hash_part(lower, max(len(lower) - it.size, 0), len(lower))
        elif it.kind == NGRAMS:
            hash_ngrams(lower, it.size, it.width, out)
        else:  # Being unknown is a value too. 0 and 1 mean none and padding.
            out[0] = 3 + (self.listing.values[row, it.size] if row >= 0 else -1)
        return 0
