from libc.stdint cimport int32_t, uint64_t

from ._vector cimport prefetch


cdef packed struct Entry:
    uint64_t key
    int32_t number  # the key's id plus one; 0 in a free entry


cdef class Table:
    cdef object memory
    cdef Entry* entries
    cdef uint64_t n_entries
    cdef readonly int32_t size, capacity

    cdef inline uint64_t home(self, uint64_t key) noexcept nogil:
        return (((key * 0x9E3779B97F4A7C15ULL) >> 32) * self.n_entries) >> 32

    cdef inline void prefetch_key(self, uint64_t key) noexcept nogil:
        prefetch(self.entries + self.home(key))

    cdef inline Entry* entry(self, uint64_t key) noexcept nogil:
        cdef uint64_t i = self.home(key)
        # One branch, and not two: whether the key is there cannot be predicted.
        while <int>(self.entries[i].key != key) & <int>(self.entries[i].number != 0):
            i = i + 1 if i + 1 < self.n_entries else 0
        return self.entries + i

    cdef inline int32_t get(self, uint64_t key) noexcept nogil:
        return self.entry(key).number - 1

    cdef inline int32_t put(self, uint64_t key) noexcept nogil:
        cdef Entry* entry = self.entry(key)
        if entry.number == 0 and self.size < self.capacity:
            self.size += 1
            entry.key = key
            entry.number = self.size
        return entry.number - 1


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    """Extend a hash by one value. Saved feature keys depend on this: it can never change."""
    state = (state ^ value) * 0xD6E8FEB86659FD93ULL
    return (state ^ (state >> 32)) + 0x2545F4914F6CDD1DULL


cdef inline uint64_t hash_part(str string, Py_ssize_t start, Py_ssize_t stop) noexcept:
    """That of string[start:stop], without making it. Saved keys depend on this too."""
    cdef uint64_t state = mix(1, stop - start)
    cdef Py_ssize_t i
    for i in range(start, stop):
        state = mix(state, <uint64_t><Py_UCS4>string[i])
    return state


cdef inline uint64_t hash_string(str string) noexcept:
    return hash_part(string, 0, len(string))
