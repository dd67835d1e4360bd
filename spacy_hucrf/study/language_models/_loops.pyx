"""The language models' loops over scattered rows. Their matrix products go to BLAS instead.

Callers pass ids that are in range and arrays of one width.
"""

from libc.math cimport expf, fabsf, log1pf, sqrtf
from libc.stdint cimport int32_t

from ...kernels._vector cimport current_ops, prefetch
from ...clusters._dot cimport dot


cdef inline float step_size(float* squares, float square, float rate) noexcept nogil:
    """AdaGrad, with one sum for a whole row."""
    squares[0] += square
    return rate / sqrtf(squares[0] + <float>1e-3)


def fill_windows(const int32_t[::1] rows, const int32_t[::1] offsets, int32_t[:, ::1] places):
    """places[t, k] = t + offsets[k], held to t's line and the separators (row 0) around it.

    A separator is the last token of its line.
    """
    cdef int t, k, n = rows.shape[0], low = 0, high = -1
    with nogil:
        for t in range(n):
            if t > high:
                low, high = max(t - 1, 0), t
                while high < n - 1 and rows[high] != 0:
                    high += 1
            for k in range(offsets.shape[0]):
                places[t, k] = min(max(t + offsets[k], low), high)


def add_rows(float[:, ::1] sums, const int32_t[::1] ids, const float[:, ::1] values):
    """sums[ids[i]] += values[i], with repeats."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            current_ops().add_scaled(&sums[ids[i], 0], &values[i, 0], 1, values.shape[1])


def descend(
    float[:, ::1] values, float[::1] squares, const int32_t[::1] ids,
    const float[:, ::1] gradients, float rate,
):
    """Move each row `values[ids[i]]` against `gradients[i]`."""
    cdef Py_ssize_t i, n = ids.shape[0], width = values.shape[1]
    cdef const float* gradient
    cdef float size
    with nogil:
        for i in range(n):
            prefetch(&squares[ids[min(i + 4, n - 1)]])
            gradient = &gradients[i, 0]
            size = step_size(&squares[ids[i]], dot(gradient, gradient, width) / width, rate)
            current_ops().add_scaled(&values[ids[i], 0], gradient, -size, width)


def max_pool(
    const float[:, ::1] values, const int32_t[:, ::1] places, float[:, ::1] pooled,
    int32_t[:, ::1] winners,
):
    """pooled[t, d] is the greatest values[p, d] over p in places[t], and winners[t, d] that p."""
    cdef Py_ssize_t t, k, d
    cdef int32_t place, better
    with nogil:
        for t in range(places.shape[0]):
            for d in range(values.shape[1]):
                pooled[t, d], winners[t, d] = values[places[t, 0], d], places[t, 0]
            for k in range(1, places.shape[1]):
                place = places[t, k]
                for d in range(values.shape[1]):
                    better = values[place, d] > pooled[t, d]
                    winners[t, d] += better * (place - winners[t, d])
                    pooled[t, d] = max(pooled[t, d], values[place, d])


def unpool(const float[:, ::1] d_pooled, const int32_t[:, ::1] winners, float[:, ::1] d_values):
    """Add the gradient of `max_pool`."""
    cdef Py_ssize_t t, d
    with nogil:
        for t in range(winners.shape[0]):
            for d in range(winners.shape[1]):
                d_values[winners[t, d], d] += d_pooled[t, d]


def walk(
    const int32_t[:, ::1] paths, const int32_t[::1] words, const float[:, ::1] predicted,
    float[:, ::1] nodes, float[::1] squares, float rate, float[::1] losses,
    float[:, ::1] d_predicted,
):
    """Follow each word's path down the tree, moving the nodes on it at `rate`.

    P(word) = product over its steps of sigmoid(±(node[:-1] · predicted + node[-1]))

    paths: (words, depth), 2 * node + side for each step, where side 1 takes the plus; then -1
    Adds -log P to `losses`, and its gradient to `d_predicted`.
    """
    cdef Py_ssize_t t, k, d, n = words.shape[0], width = predicted.shape[1]
    cdef const int32_t* path
    cdef const float* given
    cdef float* node
    cdef float sign, margin, odds, slope, size, square
    with nogil:
        for t in range(n):
            prefetch(&paths[words[min(t + 2, n - 1)], 0])
            path = &paths[words[min(t + 1, n - 1)], 0]
            for k in range(8, paths.shape[1]):  # the nodes above are in cache already
                if path[k] < 0:
                    break
                for d in range(0, width, 16):
                    prefetch(&nodes[path[k] >> 1, d])
            path, given = &paths[words[t], 0], &predicted[t, 0]
            square = (dot(given, given, width) + 1) / (width + 1)
            for k in range(paths.shape[1]):
                if path[k] < 0:
                    break
                node, sign = &nodes[path[k] >> 1, 0], 2 * (path[k] & 1) - 1
                margin = sign * (dot(node, given, width) + node[width])
                odds = expf(-fabsf(margin))
                losses[t] += log1pf(odds) + max(-margin, <float>0)
                slope = -sign * (odds if margin > 0 else <float>1) / (1 + odds)
                current_ops().add_scaled(&d_predicted[t, 0], node, slope, width)
                if rate > 0:
                    size = step_size(&squares[path[k] >> 1], slope * slope * square, rate)
                    current_ops().add_scaled(node, given, -size * slope, width)
                    node[width] -= size * slope
