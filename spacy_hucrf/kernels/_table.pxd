from libc.stdint cimport int32_t, uint64_t

from ._vector cimport prefetch


cdef packed struct Entry:
    uint64_t key
    int32_t number  # the key's id plus one; 0 in a free entry


cdef class Table:
    cdef unsigned char[::1] memory
    cdef Entry* entries
    cdef uint64_t n_entries
    cdef readonly int32_t size, capacity

    cdef inline uint64_t home(self, uint64_t key) noexcept nogil:
        return (((key * 0x9E3779B97F4A7C15ULL) >> 32) * self.n_entries) >> 32

    cdef inline void prefetch_key(self, uint64_t key) noexcept nogil:
        prefetch(self.entries + self.home(key))

    cdef inline Entry* entry(self, uint64_t key) noexcept nogil:
        cdef uint64_t i = self.home(key)
        while self.entries[i].key != key and self.entries[i].number != 0:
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
