# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""Matrices of parameters: trainable ones that average themselves, and frozen 8-bit ones."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ._vector cimport Ops, current_ops, prefetch

import numpy as np

from ._vector import aligned_zeros


cdef class Block:
    """A trainable matrix, in rows padded for the vector unit, with room for `capacity` of them.

    The average over all steps is values - lags / clock, where the clock adds up the steps'
    weights, and `lags` each change times the clock before it. So a step touches only its own rows.
    squares: AdaGrad's sums of squared gradients, of shape (rows, 1) or that of `values`.
    """

    def __init__(self, values, squares=None, lags=None, int capacity=0):
        self.n_rows, self.width = max(capacity, len(values), 1), values.shape[1]
        if self.width % 16:
            raise ValueError("Rows must be padded")
        self.values = aligned_zeros((self.n_rows, self.width))
        self.lags = aligned_zeros((self.n_rows, self.width))
        self.squares = aligned_zeros((self.n_rows, 1 if squares is None else squares.shape[1]))
        for mine, given in ((self.values, values), (self.squares, squares), (self.lags, lags)):
            if given is not None:
                mine[:len(given)] = given
        cdef float[:, ::1] w = self.values, u = self.lags, g2 = self.squares
        self.w, self.u, self.g2 = &w[0, 0], &u[0, 0], &g2[0, 0]

    cdef void step(
        self, size_t row, const float* gradient, float weight, float norm, float rate, float lag
    ) noexcept nogil:
        """Add weight * gradient. With `norm`, the gradient's mean square, use AdaGrad."""
        cdef const Ops* ops = current_ops()
        rate *= weight
        if norm >= 0:
            self.g2[row] += weight * weight * norm
            rate /= sqrtf(self.g2[row] + 1e-3)
        ops.add_scaled(self.w + row * self.width, gradient, rate, self.width)
        if lag != 0:
            ops.add_scaled(self.u + row * self.width, gradient, rate * lag, self.width)

    cdef void average_row(self, size_t row, float scale, float* out) noexcept nogil:
        memcpy(out, self.w + row * self.width, self.width * sizeof(float))
        if scale != 0:
            current_ops().add_scaled(out, self.u + row * self.width, -scale, self.width)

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

    cdef int add_to(
        self, float* out, const uint64_t* keys, const float* weights, int n
    ) noexcept nogil:
        """Add the rows of those keys that have one, and return how many do."""
        cdef const int8_t* found[64]
        cdef float factors[64]
        cdef int i, row, n_found = 0, total = 0
        if self.table.size == 0:
            return 0
        for i in range(n):
            row = self.table.get(keys[i])
            if row >= 0:
                found[n_found] = &self.rows[row, 0]
                prefetch(found[n_found])
                factors[n_found] = self.row_scales[row] * (1 if weights == NULL else weights[i])
                n_found += 1
            if n_found == 64 or (i == n - 1 and n_found):
                current_ops().add_rows_int8(out, found, factors, n_found, self.rows.shape[1])
                total += n_found
                n_found = 0
        return total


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
