from libc.stdint cimport int32_t

from ..._decode cimport Chain
from .._vector cimport Arena
from ._gradient cimport Gradient


cdef struct Gold:  # of one sequence
    const int32_t* rows  # (alternatives, n) rows of `masks`, each alternative `stride` apart
    Py_ssize_t stride
    int n_alternatives
    const float* masks  # (any, Kp)


cdef class Objective:
    cdef Chain chain
    cdef Gradient gradient
    cdef Arena arena
    cdef int K, Kp
    cdef bint chained  # else each token is classified alone
    cdef float margin
    cdef float* emissions  # (tokens, Kp), as the model gives them
    cdef float* scores  # (tokens, Kp), those with a mask or the margin: what `infer` reads
    cdef float* work  # (2, Kp)

    cdef double contrast(self, Gold gold, int n) noexcept nogil
    cdef void allow(self, Gold gold, int alternative, int n) noexcept nogil
    cdef void add_margin(self, Gold gold, int n) noexcept nogil
    cdef double infer(self, int n, float weight) noexcept nogil
    cdef double infer_alternatives(self, Gold gold, int n) noexcept nogil
