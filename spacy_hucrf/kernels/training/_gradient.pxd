from libc.stdint cimport int32_t, uint8_t

from .._units cimport Emission
from .._vector cimport Arena


cdef class Gradient:
    cdef Arena arena
    cdef int H, K, Kp
    cdef float negligible  # entries under this are skipped

    cdef float* emissions  # (tokens, Kp)
    cdef float* V  # (K, H)
    cdef float* transitions  # (K, Kp)
    cdef float* start  # (Kp,)
    cdef float* end  # (Kp,)
    cdef float* label_bias  # (Kp,)
    cdef uint8_t* in_V  # (K,) which rows are not zero
    cdef uint8_t* in_transitions  # (K, Kp) which cells are listed in `cells`
    cdef int32_t* cells
    cdef int n_cells
    cdef float* work

    cdef inline void add_transition(self, int i, int j, float value) noexcept nogil:
        cdef int cell = i * self.Kp + j
        cdef float* transitions = self.transitions
        transitions[cell] += value
        self.cells[self.n_cells] = cell
        self.n_cells += not self.in_transitions[cell]
        self.in_transitions[cell] = True

    cdef void backpropagate(
        self, Emission emission, const float* a, float* d_a, int n
    ) noexcept nogil
