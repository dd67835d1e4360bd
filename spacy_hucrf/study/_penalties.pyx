"""Penalties that gave no gain on dev data, and are off by default."""

from libc.string cimport memcpy, memset

from ..kernels._vector cimport Arena, Ops, current_ops
from ..kernels.training._update cimport Penalty, Update


cdef class Penalties(Penalty):
    """The trainer settings `sparsity`, `decorrelation` and `decay`."""

    cdef float sparsity, decorrelation, decay
    cdef Arena arena
    cdef float* work

    def __init__(self, settings, size_t H, size_t longest):
        self.sparsity, self.decorrelation = settings.sparsity, settings.decorrelation
        self.decay, self.arena = settings.decay, Arena()
        self.work = self.arena.floats((3 + longest) * H)

    cdef double apply(self, Update update, int n) noexcept nogil:
        cdef double penalty = 0
        if self.sparsity > 0 or self.decorrelation > 0:
            penalty = self.on_units(
                update.inputs.a, update.d_a, n, update.parameters.H, update.parameters.hidden
            )
        if self.decay > 0:
            self.pull_back(update, n)
        return penalty

    cdef void pull_back(self, Update update, int n) noexcept nogil:
        """Shrink the learned rows that are about to step, toward the pre-trained ones alone."""
        cdef int t, i, row, H = update.parameters.H
        for t in range(n):
            if not update.matters(update.mean_square(update.d_a + t * H)):
                continue
            for i in range(update.inputs.key_starts[t], update.inputs.key_starts[t + 1]):
                row = update.inputs.found[i].learned
                if row >= 0:
                    memcpy(self.work, update.parameters.theta.row(row), H * sizeof(float))
                    update.parameters.theta.step(row, self.work, 1, -1, -self.decay, update.lag)

    cdef double on_units(self, const float* a, float* d_a, int n, int H, int hidden) noexcept nogil:
        """With p = sigmoid(a), and C its covariance over the sequence's tokens, the penalty is

        sparsity * sum of p + decorrelation * n / 2 * sum of C[h, g] ** 2 over h != g
        """
        cdef const Ops* ops = current_ops()
        cdef int t, s, h
        cdef float* mean = self.work
        cdef float* variance = mean + H
        cdef float* pull = variance + H
        cdef float* centred = pull + H
        cdef float p
        cdef double penalty = 0
        ops.exp(centred, a, -30, 30, n * H)
        memset(mean, 0, 2 * H * sizeof(float))
        for t in range(n):
            for h in range(H):
                centred[t * H + h] *= (h < hidden) / (1 + centred[t * H + h])
            ops.add_scaled(mean, centred + t * H, 1.0 / n, H)
        for t in range(n):
            ops.add_scaled(centred + t * H, mean, -1, H)
            for h in range(H):
                variance[h] += centred[t * H + h] * centred[t * H + h] / n
        for t in range(n):
            for h in range(H):
                pull[h] = -variance[h] * centred[t * H + h]
            for s in range(n):  # pull = centred[t] @ C, without C's diagonal
                p = ops.dot(centred + t * H, centred + s * H, H) / n
                ops.add_scaled(pull, centred + s * H, p, H)
            penalty += self.decorrelation / 2 * ops.dot(pull, centred + t * H, H)
            for h in range(H):
                p = centred[t * H + h] + mean[h]
                penalty += self.sparsity * p
                d_a[t * H + h] -= p * (1 - p) * (
                    self.sparsity + 2 * self.decorrelation * pull[h]
                )
        return penalty
