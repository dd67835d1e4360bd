from libc.stdint cimport int32_t, uint8_t, uint64_t

from .._features cimport Batch, Extractor, Link
from .._parameters cimport Parameters
from .._units cimport Activation, Found, Projected
from .._vector cimport Arena


cdef class Inputs:
    cdef Extractor extractor
    cdef Parameters parameters
    cdef Activation activation
    cdef Arena arena
    cdef float dropout, word_dropout, context_dropout
    cdef uint64_t random
    cdef int H, n_dense, n_extra

    cdef uint64_t* keys  # (tokens * max_keys,), with their weights and their rows
    cdef float* weights
    cdef Found* found
    cdef int32_t* key_starts  # (tokens + 1,) each token's run of keys
    cdef float* pretrained  # (tokens, H) the summed frozen rows, before mixing
    cdef float* vectors  # (tokens, n_dense)
    cdef uint8_t* has_vector  # (tokens, dense templates) which parts of `vectors` are not zero
    cdef float* encoded  # (tokens, n_extra)
    cdef float* a  # (tokens, H) the activations
    cdef Link* links
    cdef Projected* projected
    cdef float* work

    cdef void read(self, Batch batch, const int32_t* tokens, int n) noexcept nogil
    cdef void read_vectors(self, Batch batch, int t, Link link, float weight) noexcept nogil
    cdef int read_listed(self, Batch batch, int t, int start, float boost) noexcept nogil
    cdef int keep(self, int start, int count, float weight) noexcept nogil
    cdef bint conjoins_withheld(self, Batch batch, int t) noexcept nogil
    cdef int keep_known(self, int start, int count) noexcept nogil
    cdef void activate(self, int n) noexcept nogil
    cdef void move_dense(self, int to, int t) noexcept nogil
