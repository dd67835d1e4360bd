"""Loops over the contexts of tokens. senses.py allocates the arrays and documents them."""

from libc.stdint cimport int32_t

from ._dot cimport dot


def fill_windows(
    const int32_t[::1] contexts, const int32_t[::1] tokens, int stride, int32_t[:, ::1] out
):
    cdef Py_ssize_t i, at
    cdef int step, side, slot, context
    cdef int window = out.shape[1] // 2
    with nogil:
        for i in range(tokens.shape[0]):
            for side in range(2):
                context = 1
                for step in range(1, window + 1):
                    at = tokens[i] + (step if side else -step)
                    slot = window + step - 1 if side else window - step
                    if context != 0:  # Past the end of the line there is only more of it.
                        context = contexts[at] if 0 <= at < contexts.shape[0] else 0
                    out[i, slot] = slot * stride + context


def nearest_centres(
    const int32_t[:, ::1] windows,
    const float[:, ::1] table,
    const float[:, ::1] centres,
    const int32_t[::1] first,
    const int32_t[::1] count,
    float[::1] scratch,
    int32_t[::1] out,
):
    cdef Py_ssize_t i, slot, d, rank = table.shape[1]
    cdef int sense
    cdef float score, best
    cdef float* context = &scratch[0]
    cdef const float* row
    with nogil:
        for i in range(windows.shape[0]):
            for d in range(rank):
                context[d] = 0
            for slot in range(windows.shape[1]):
                row = &table[windows[i, slot], 0]
                for d in range(rank):
                    context[d] += row[d]
            best = 0
            for sense in range(count[i]):
                score = dot(context, &centres[first[i] + sense, 0], rank)
                if sense == 0 or score > best:
                    best = score
                    out[i] = sense
