"""Chooses the vector instructions at run time, and lends the kernels aligned memory."""

from libc.stdlib cimport calloc, free

import os
import warnings

import numpy as np

from ..base.errors import HucrfWarning


cdef extern from "vector/sets.h":
    const Ops* hucrf_supported(int)


A_LIMIT, V_LIMIT = MAX_A, MAX_V

cdef const Ops* ops


cdef const Ops* current_ops() noexcept nogil:
    return ops


def instruction_sets():
    """The sets that this processor runs, slowest first."""
    names = []
    while hucrf_supported(len(names)) != NULL:
        names.append(hucrf_supported(len(names)).name.decode())
    return names


def use_instruction_set(name):
    global ops
    ops = hucrf_supported(instruction_sets().index(name))


def padded(int length):
    """The stored length of a row of hidden units or labels."""
    return (length + 15) // 16 * 16


def aligned_zeros(shape, dtype=np.float32):
    """Zeros that start on a cache line. Pages cost no memory until they are written."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start:start + size].view(dtype).reshape(shape)


cdef class Arena:
    """Up to 32 zeroed, aligned blocks that live as long as this object."""

    cdef void* zeros(self, size_t count, size_t size) except NULL:
        cdef void* block = calloc(count * size + 64, 1) if self.n_blocks < 32 else NULL
        if block == NULL:
            raise MemoryError()
        self.blocks[self.n_blocks] = block
        self.n_blocks += 1
        return <char*>block + (64 - <size_t>block % 64)

    cdef float* floats(self, size_t count) except NULL:
        return <float*>self.zeros(count, sizeof(float))

    def __dealloc__(self):
        for i in range(self.n_blocks):
            free(self.blocks[i])


def _first_choice():
    names, wanted = instruction_sets(), os.environ.get("HUCRF_INSTRUCTIONS")
    if wanted and wanted not in names:
        warnings.warn(
            f"HUCRF_INSTRUCTIONS is ignored: {wanted!r} is not one of {', '.join(names)}.",
            HucrfWarning,
        )
    return wanted if wanted in names else names.pop()


use_instruction_set(_first_choice())
