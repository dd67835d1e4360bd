"""Hashes of strings, and the table that numbers them."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

import numpy as np

cdef size_t HUGE_PAGE = 2 << 20


cdef class Table:
    """Numbers 64-bit keys 0, 1, 2... in the order they come, up to a fixed capacity.

    It never moves in memory, so one thread may read it while another adds to it, if both hold
    the GIL.
    """

    def __init__(self, const uint64_t[::1] keys=None, int32_t capacity=0):
        self.capacity = max(capacity, 0 if keys is None else keys.shape[0])
        self.n_entries = 3 * <uint64_t>self.capacity + 1
        cdef size_t size = self.n_entries * sizeof(Entry)
        cdef unsigned char[::1] view
        if size < HUGE_PAGE:  # several are made for each request
            self.memory = bytearray(size)
            self.entries = <Entry*><char*>self.memory
        else:  # numpy asks for huge pages, and lookups in a large table are mostly TLB misses
            view = self.memory = np.zeros(size, np.uint8)
            self.entries = <Entry*>&view[0]
        if keys is not None:
            self.find(keys, add=True)

    def find(self, const uint64_t[::1] keys, bint add=False):
        """The id of each key, or -1 if it is absent (with `add`: and there is no room)."""
        result = np.empty(keys.shape[0], np.int32)
        cdef int32_t[::1] ids = result
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            if i + 16 < keys.shape[0]:
                self.prefetch_key(keys[i + 16])
            ids[i] = self.put(keys[i]) if add else self.get(keys[i])
        return result

    def lacking(self, const uint64_t[:, :] rows):
        """The distinct keys in the first column that it does not have, in their order."""
        cdef dict found = {}
        cdef Py_ssize_t i
        for i in range(rows.shape[0] if rows.shape[1] else 0):
            if i + 16 < rows.shape[0]:
                self.prefetch_key(rows[i + 16, 0])
            if self.get(rows[i, 0]) < 0:
                found[rows[i, 0]] = None
        return list(found)

    def keys(self):
        """All keys, by id."""
        result = np.empty(self.size, np.uint64)
        cdef uint64_t[::1] keys = result
        cdef uint64_t i
        for i in range(self.n_entries):
            if self.entries[i].number:
                keys[self.entries[i].number - 1] = self.entries[i].key
        return result


def hash_strings(list strings):
    """A hash of each string that depends on no process, Vocab or platform; 0 for None."""
    result = np.zeros(len(strings), np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef Py_ssize_t i
    for i in range(len(strings)):
        if strings[i] is not None:
            hashes[i] = hash_string(strings[i])
    return result


def hash_prefixes(const uint64_t[::1] values, const int32_t[::1] lengths):
    """For runs of `values` of the given lengths, the hash of each run up to each of its values."""
    result = np.zeros(values.shape[0], np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef Py_ssize_t run, i, start = 0
    cdef uint64_t state
    for run in range(lengths.shape[0]):
        state = 0
        for i in range(start, min(start + lengths[run], values.shape[0])):
            state = mix(state, values[i])
            hashes[i] = state
        start += lengths[run]
    return result


def first_found(dict rows, const uint64_t[:, :] keys):
    """For each row of `keys`, the value in `rows` of the first key that is there, or -1."""
    result = np.full(keys.shape[0], -1, np.int64)
    cdef int64_t[::1] found = result
    cdef Py_ssize_t i, k
    for i in range(keys.shape[0]):
        for k in range(keys.shape[1]):
            if k == 0 or keys[i, k] != keys[i, k - 1]:
                row = rows.get(keys[i, k])
                if row is not None:
                    found[i] = row
                    break
    return result


def hash_rows(const unsigned char[:, ::1] table, const int64_t[::1] rows):
    """A hash of the bytes of each of those rows, for use in this process; 0 for no such row."""
    result = np.zeros(rows.shape[0], np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef Py_ssize_t i, k, width = table.shape[1], whole = width // 8
    cdef uint64_t total, piece
    cdef const unsigned char* row
    for i in range(rows.shape[0]):
        if i + 2 < rows.shape[0] and 0 <= rows[i + 2] < table.shape[0]:
            for k in range(0, width, 64):
                prefetch(&table[rows[i + 2], k])
        if 0 <= rows[i] < table.shape[0]:
            row, piece = &table[rows[i], 0], 0
            memcpy(&piece, row + 8 * whole, width % 8)
            total = mix(1, piece)
            for k in range(whole):  # a sum, so that no step waits for the one before
                memcpy(&piece, row + 8 * k, 8)
                total += mix(k * 0x9E3779B97F4A7C15ULL, piece)
            hashes[i] = total
    return result
