from libc.stdint cimport int32_t, uint64_t

from ._parameters cimport Head, Parameters
from ._vector cimport Arena


cdef struct Found:  # a feature's row in each table, or -1
    int32_t learned
    int32_t frozen


cdef struct Projected:  # some dense input, and the rows that it is multiplied by
    const float* values
    const float* rows
    int width


cdef struct Terms:  # of one activation
    const Found* features
    const float* weights  # of the features, or NULL for 1
    int n_features
    const Projected* inputs
    int n_inputs


cdef class Activation:
    cdef Parameters parameters
    cdef float lag_scale
    cdef bint mixes

    cdef void prefetch_keys(self, const uint64_t* keys, int n) noexcept nogil
    cdef void find(self, const uint64_t* keys, int n, Found* found) noexcept nogil
    cdef void add(self, float* a, Terms terms, float* pretrained, float* work) noexcept nogil
    cdef void add_apart(
        self, float* a, const Found* features, const int32_t* owners, int n, float* work
    ) noexcept nogil
    cdef int add_frozen(self, float* out, Terms terms) noexcept nogil
    cdef void add_learned(self, float* a, Terms terms, float* work) noexcept nogil


cdef class Emission:
    cdef readonly Head head
    cdef Arena arena
    cdef readonly bint maximise
    cdef float* V

    cdef void refresh(self, int y) noexcept nogil
    cdef void emit(self, float* out, const float* a, int n, float* work) noexcept nogil
