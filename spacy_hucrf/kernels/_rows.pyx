"""Matrices of parameters: trainable ones that average themselves, and frozen 8-bit ones."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ._vector cimport Ops, current_ops

import numpy as np

from ._vector import aligned_zeros


cdef class Block:
    """A trainable matrix, in rows padded for the vector unit, with room for `capacity` of them.

    The average over all steps is values - lags / clock, where the clock adds up the steps'
    weights, and `lags` each change times the clock before it. So a step touches only its own rows.
    squares: AdaGrad's sums of squared gradients, of shape (rows, 1) or that of `values`.
    """

    def __init__(self, values, squares=None, lags=None, int capacity=0):
        self.n_rows, self.width = max(capacity, len(values)), values.shape[1]
        if self.width % 16:
            raise ValueError("Rows must be padded")
        self.values = aligned_zeros((self.n_rows, self.width))
        self.lags = aligned_zeros((self.n_rows, self.width))
        self.squares = aligned_zeros((self.n_rows, 1 if squares is None else squares.shape[1]))
        for mine, given in ((self.values, values), (self.squares, squares), (self.lags, lags)):
            if given is not None:
                mine[:len(given)] = given
        cdef float[:, ::1] own_values = self.values, own_lags = self.lags
        cdef float[:, ::1] own_squares = self.squares
        self.first_value, self.first_lag = &own_values[0, 0], &own_lags[0, 0]
        self.first_square, self.squares_a_row = &own_squares[0, 0], own_squares.shape[1]

    cdef void step(
        self, size_t row, const float* gradient, float weight, float mean_square, float rate,
        float lag,
    ) noexcept nogil:
        """Add rate * weight * gradient, with AdaGrad unless the gradient's `mean_square` is < 0."""
        cdef const Ops* ops = current_ops()
        rate *= weight
        if mean_square >= 0:
            self.square_row(row)[0] += weight * weight * mean_square
            rate /= sqrtf(self.square_row(row)[0] + 1e-3)
        ops.add_scaled(self.row(row), gradient, rate, self.width)
        if lag != 0:
            ops.add_scaled(self.lag_row(row), gradient, rate * lag, self.width)

    cdef void average_row(self, size_t row, float scale, float* out) noexcept nogil:
        memcpy(out, self.row(row), self.width * sizeof(float))
        if scale != 0:
            current_ops().add_scaled(out, self.lag_row(row), -scale, self.width)

    def average(self, double clock, n_rows=None):
        """The first rows' averages, bit for bit as tagging computes them."""
        cdef int row, n = self.n_rows if n_rows is None else min(n_rows, self.n_rows)
        result = aligned_zeros((n, self.width))
        cdef float[:, ::1] out = result
        for row in range(n):
            self.average_row(row, 1 / clock if clock else 0, &out[row, 0])
        return result


cdef class FrozenRows:
    """Rows of θ by feature key, as 8-bit values with a scale a row."""

    def __init__(self, keys, values, scales):
        if not len(keys) == len(values) == len(scales) or values.shape[1] % 16:
            raise ValueError("Frozen rows need a key and a scale each, and padding")
        self.keys, self.values, self.scales = keys, values, scales
        if values.ctypes.data % 64:  # a row that straddles cache lines costs two fetches
            self.values = aligned_zeros(values.shape, np.int8)
            self.values[:] = values
        self.table, self.rows, self.row_scales = Table(keys), self.values, scales

    @staticmethod
    def quantise(keys, rows):
        scales = (np.abs(rows).max(axis=1) / 127).astype(np.float32)
        values = np.rint(rows / np.maximum(scales, 1e-30)[:, None]).astype(np.int8)
        return FrozenRows(np.ascontiguousarray(keys), values, scales)


def sum_runs(
    const int8_t[:, ::1] rows, const float[::1] scales, const int32_t[::1] ids,
    const int32_t[::1] lengths, float[:, :] out,
):
    """Sum the scaled rows of each run of `ids` into a row of `out`, and give it unit length."""
    cdef const Ops* ops = current_ops()
    cdef int width = rows.shape[1], h
    cdef Py_ssize_t run, i, start = 0
    cdef const int8_t* row
    cdef float factor
    wanted = np.asarray(ids)
    if (
        width % 16 or (out.shape[0], out.shape[1]) != (lengths.shape[0], width)
        or scales.shape[0] != rows.shape[0] or np.sum(lengths) != len(wanted)
        or np.min(lengths, initial=0) < 0
        or not 0 <= wanted.min(initial=0) <= wanted.max(initial=0) < rows.shape[0]
    ):
        raise ValueError("The runs do not fit the rows")
    cdef float[::1] total = aligned_zeros((1, width))[0]
    with nogil:
        for run in range(lengths.shape[0]):
            total[:] = 0
            for i in range(start, start + lengths[run]):
                row = &rows[ids[i], 0]
                ops.add_rows_int8(&total[0], &row, &scales[ids[i]], 1, width)
            start += lengths[run]
            factor = 1 / max(sqrtf(ops.dot(&total[0], &total[0], width)), <float>1e-9)
            for h in range(width):
                out[run, h] = total[h] * factor
