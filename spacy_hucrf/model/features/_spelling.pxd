from libc.stdint cimport uint8_t, uint64_t


cpdef str without_digits(str text)
cpdef str shape(str word)
cpdef str last_part(str word)
cdef uint8_t flags_of(str text) except? 255
cdef void hash_ngrams(str word, Py_ssize_t size, Py_ssize_t count, uint64_t* out) noexcept
