from libc.stdint cimport int32_t, uint8_t

from .kernels._vector cimport Arena


cdef class Chain:
    cdef Arena arena
    cdef readonly object legal
    cdef readonly int K, Kp
    cdef float* transitions  # (K, Kp), NEVER where illegal
    cdef float* into  # (Kp, Kp) the same, transposed
    cdef float* start  # (Kp,)
    cdef float* end  # (Kp,)
    cdef double* factors  # the exponentials of those three
    cdef double* start_factors
    cdef double* end_factors
    cdef int32_t* low  # (K,) label i's legal successors are [low[i], high[i])
    cdef int32_t* high
    cdef float* ceiling  # (Kp,) bounds on a wide label's moves; -inf for the others
    cdef float* floor
    cdef const uint8_t[::1] is_wide  # (K,)
    cdef int32_t* sources  # (K,) the labels, the `n_wide` wide ones first
    cdef int n_wide
    cdef const int32_t[::1] dense_sources, dense_ends  # of a small chain, for `Ops.best_step`
    cdef readonly int beam  # 0 if it is exact

    cdef void set_transition(self, int i, int j, float score) noexcept nogil
    cdef void set_start(self, int j, float score) noexcept nogil
    cdef void set_end(self, int j, float score) noexcept nogil
    cdef void enter(self, float* best, const float* previous, int32_t* kept) noexcept nogil
    cdef void advance(self, float* row, bint starts, bint ends, float* work) noexcept nogil
    cdef int before(self, const float* row, int following) noexcept nogil
    cdef void forward_best(self, float* emissions, int n, float* work) noexcept nogil
    cdef void trace(self, const float* best, int n, int32_t* path, int known) noexcept nogil


cdef int check(Chain chain, const float[:, ::1] emissions, const int32_t[::1] bounds) except -1
