"""Contrastive divergence (Hinton 2002) for an RBM whose visible layer is a token's features.

Each template is one softmax unit over its features. Those are too many to reconstruct exactly, so
a reconstruction is a few Metropolis-Hastings steps that propose the same template's feature at
another token. That proposal is the features' own distribution, and stands in for the visible bias.
"""

from libc.math cimport expf
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from ..kernels._features cimport draw
from ..kernels._rows cimport Block
from ..kernels._vector cimport Arena, Ops, current_ops

cdef int PROPOSALS = 3


cdef void activate(float* p, Block theta, Block bias, const int32_t* rows, int n) noexcept nogil:
    """p = P(hidden unit on | the features in `rows`)."""
    cdef const Ops* ops = current_ops()
    cdef int i, H = theta.width
    memcpy(p, bias.row(0), H * sizeof(float))
    for i in range(n):
        if rows[i] >= 0:
            ops.add_scaled(p, theta.row(rows[i]), 1, H)
    ops.exp(p, p, -30, 30, H)
    for i in range(H):
        p[i] /= 1 + p[i]


cdef inline float harmony(const float* hidden, Block theta, int row) noexcept nogil:
    if row < 0:
        return 0
    return current_ops().dot(hidden, theta.row(row), theta.width)


def contrastive_divergence(
    Block theta, Block bias, const int32_t[:, ::1] rows, int hidden, float rate, uint64_t seed
):
    """One CD-1 step for each token. Returns how many features the reconstructions changed.

    rows: (tokens, templates) rows of `theta`, or -1. Row 0 of `bias` is the hidden bias.
    """
    cdef int t, i, h, _, row, n = rows.shape[0], T = rows.shape[1], H = theta.width
    cdef long changed = 0
    cdef float current, proposed
    cdef Arena arena = Arena()
    cdef float* data = <float*>arena.zeros(3 * H, sizeof(float))
    cdef float* sample = data + H
    cdef float* model = sample + H
    cdef int32_t* dream = <int32_t*>arena.zeros(T, sizeof(int32_t))
    if bias.width != H or hidden > H or (n and T and rows.base.max() >= theta.n_rows):
        raise ValueError("The features do not fit the weights")
    with nogil:
        for t in range(n):
            activate(data, theta, bias, &rows[t, 0], T)
            for h in range(hidden):
                sample[h] = draw(&seed) < data[h] * 4294967296.0
            for i in range(T):
                dream[i] = rows[t, i]
                current = harmony(sample, theta, dream[i])
                for _ in range(PROPOSALS):
                    row = rows[draw(&seed) % n, i]
                    proposed = harmony(sample, theta, row)
                    if draw(&seed) < expf(proposed - current) * 4294967296.0:
                        dream[i], current = row, proposed
                changed += dream[i] != rows[t, i]
            activate(model, theta, bias, dream, T)
            for h in range(hidden, H):
                data[h] = model[h] = 0
            for i in range(T):
                if rows[t, i] >= 0:
                    theta.step(rows[t, i], data, 1, -1, rate, 0)
                if dream[i] >= 0:
                    theta.step(dream[i], model, -1, -1, rate, 0)
            bias.step(0, data, 1, -1, rate, 0)
            bias.step(0, model, -1, -1, rate, 0)
    return changed
