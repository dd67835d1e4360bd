from libc.stdint cimport int32_t

from .._decode cimport Chain
from ._vector cimport Arena


cdef class Lattice:
    cdef Chain chain
    cdef Arena arena
    cdef float scale  # of the emissions
    cdef double* potentials  # (tokens, Kp)
    cdef double* alpha  # (tokens, Kp)
    cdef double* beta  # (tokens, Kp)
    cdef double* scales  # (tokens,)
    cdef double* into  # (K, Kp) the chain's factors, transposed; NULL unless it is small
    cdef int32_t* every  # (K,) 0, 1, 2...
    cdef int32_t* live  # (Kp,) like all that follow, which serve the beam
    cdef double* work
    cdef float* logs
    cdef float* floor
    cdef float* ceiling
    cdef double* is_wide  # (Kp,) 1 or 0
    cdef const double* pooled  # (Kp,) the factors that serve for every unlikely label, or NULL

    cdef double forward(self, const float* emissions, int n, bint starts, bint ends) noexcept nogil
    cdef void backward(self, int n, bint ends) noexcept nogil
    cdef void enter(self, double* out, const double* alpha) noexcept nogil
    cdef void leave(self, double* beta, const double* alpha, const double* psi) noexcept nogil
    cdef int likeliest(self, const double* alpha, int n) noexcept nogil
    cdef void prune(self, double* alpha) noexcept nogil
    cdef double step(self, Py_ssize_t t, int i, int j) noexcept nogil
