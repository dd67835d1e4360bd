from libc.stdint cimport int8_t

from ._table cimport Table


cdef class Block:
    cdef readonly object values, lags, squares
    cdef float* first_value
    cdef float* first_lag
    cdef float* first_square
    cdef readonly int n_rows, width
    cdef int squares_a_row

    cdef inline float* row(self, size_t row) noexcept nogil:
        return self.first_value + row * self.width

    cdef inline float* lag_row(self, size_t row) noexcept nogil:
        return self.first_lag + row * self.width

    cdef inline float* square_row(self, size_t row) noexcept nogil:
        return self.first_square + row * self.squares_a_row

    cdef void step(
        self, size_t row, const float* gradient, float weight, float mean_square, float rate,
        float lag,
    ) noexcept nogil
    cdef void average_row(self, size_t row, float scale, float* out) noexcept nogil


cdef class FrozenRows:
    cdef readonly Table table
    cdef readonly object keys, values, scales
    cdef const int8_t[:, ::1] rows
    cdef const float[::1] row_scales
