from libc.math cimport sqrtf
from libc.string cimport memset

from ._vector cimport current_ops


cdef inline float pooling_weight(int n) noexcept nogil:
    """Of each of n tokens. A mean, or a maximum, scored three points less on HWU64."""
    return 1 / sqrtf(n)


cdef inline void pool(float* out, const float* a, int n, int H) noexcept nogil:
    """One activation for a whole sequence, from its tokens'."""
    cdef float weight = pooling_weight(n)
    memset(out, 0, H * sizeof(float))
    current_ops().add_product(out, &weight, 0, a, n, H)
