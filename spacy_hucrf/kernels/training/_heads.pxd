from libc.stdint cimport int32_t

from .._parameters cimport Head
from .._units cimport Emission
from .._vector cimport Arena
from ._gradient cimport Gradient
from ._objective cimport Gold, Objective
from ._update cimport Update


cdef class Learner:
    cdef Head head
    cdef Update update
    cdef Emission emission
    cdef Objective objective
    cdef Gradient gradient
    cdef Arena arena
    cdef const int32_t[:, ::1] rows
    cdef const float[:, ::1] masks
    cdef float rate_V
    cdef int32_t* states  # (tokens,) which another head is given
    cdef float* work

    cdef Gold gold_at(self, int start) noexcept nogil
    cdef void add_given(self, int t, int state) noexcept nogil
    cdef void step_given(self, int t, int state) noexcept nogil
    cdef void step(self) noexcept nogil


cdef class ChainLearner(Learner):
    cdef ChainLearner inner

    cdef double learn(self, int start, int n, const int32_t* given) noexcept nogil


cdef class IntentLearner(Learner):
    cdef float* pooled  # (H,)
    cdef float* d_pooled  # (H,)
    cdef float* d_alone  # (Kp,) the gradient in the scores, before the slots are given

    cdef void guess(self, int n) noexcept nogil
    cdef double learn(self, int start, int n, const int32_t* slots) noexcept nogil
