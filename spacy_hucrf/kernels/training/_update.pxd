from ..._decode cimport Chain
from .._parameters cimport Parameters
from .._rows cimport Block
from .._units cimport Emission
from .._vector cimport Arena
from ._gradient cimport Gradient
from ._inputs cimport Inputs


cdef class Update:
    cdef Parameters parameters
    cdef Inputs inputs
    cdef Arena arena
    cdef bint adaptive  # AdaGrad, else plain steps
    cdef float rate_theta, rate_mixing, rate_vectors, rate_encoder, rate_chain
    cdef float average_power
    cdef double average_unit, steps
    cdef float lag  # the clock before this step
    cdef float negligible
    cdef float* d_a  # (tokens, H) the gradient in the activations, which every head adds to
    cdef float* work

    cdef void tick(self) noexcept nogil
    cdef float mean_square(self, const float* gradient) noexcept nogil
    cdef bint matters(self, float mean_square) noexcept nogil
    cdef void step(
        self, Block block, int row, const float* gradient, float weight, float mean_square,
        float rate,
    ) noexcept nogil
    cdef void step_theta(self, int n) noexcept nogil
    cdef void step_features(self, int t, float mean_square) noexcept nogil
    cdef void step_dense(
        self, Block block, const float* inputs, int stride, int n, float rate
    ) noexcept nogil
    cdef void step_gamma(
        self, Gradient gradient, Emission emission, Chain chain, float rate_V
    ) noexcept nogil
    cdef bint step_score(self, Block block, int row, int y, float* gradient) noexcept nogil


cdef class Penalty:
    cdef double apply(self, Update update, int n) noexcept nogil
