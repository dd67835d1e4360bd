# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""The conditional likelihood: expectations by forward-backward, the hidden units summed out."""

from libc.math cimport INFINITY, exp, log
from libc.string cimport memset

from .._decode cimport Lattice
from .._vector cimport Ops, current_ops
from ._objective cimport Gold, Objective


cdef class Likelihood(Objective):
    cdef Lattice lattice

    def __init__(self, chain, gradient, settings, longest):
        super().__init__(chain, gradient, settings, longest)
        self.lattice = Lattice(longest, self.Kp)

    cdef double infer(self, int n, float weight) noexcept nogil:
        return self.forward_backward(n, weight) if self.chained else self.softmax(n, weight)

    cdef double infer_alternatives(self, Gold gold, int n) noexcept nogil:
        """They are disjoint, so each counts by its share of their summed probability."""
        cdef double total = -INFINITY, score, top
        cdef int alternative
        for alternative in range(gold.n_alternatives):
            self.allow(gold, alternative, n)
            score = self.infer(n, 0)
            if score > -INFINITY:
                top = max(score, total)
                total = top + log(exp(score - top) + exp(total - top))
        if total > -INFINITY:
            for alternative in range(gold.n_alternatives):
                self.allow(gold, alternative, n)
                score = self.infer(n, 0)
                self.infer(n, exp(score - total))
        return total

    cdef double forward_backward(self, int n, float weight) noexcept nogil:
        """P(i at t) = alpha[t, i] * beta[t, i]

        P(i at t, j at t + 1) = alpha[t, i] * factors[i, j] * potentials[t + 1, j]
        """
        cdef Py_ssize_t t, i, j, Kp = self.Kp
        cdef double log_z = self.chain.forward_backward(self.scores, n, self.lattice)
        cdef double* alpha = self.lattice.alpha
        cdef double* beta = self.lattice.beta
        cdef double* factors = self.chain.factors
        cdef double* potentials = self.lattice.potentials
        cdef float* d_emissions = self.gradient.emissions
        cdef float* d_transitions = self.gradient.transitions
        cdef float* d_start = self.gradient.start
        cdef float* d_end = self.gradient.end
        cdef double marginal, leaving, negligible = self.gradient.negligible / 10
        if log_z == -INFINITY or weight == 0:
            return log_z
        for t in range(n):
            for i in range(self.K):
                marginal = alpha[t * Kp + i] * beta[t * Kp + i]
                if marginal <= negligible:
                    continue
                d_emissions[t * Kp + i] += weight * marginal
                if t == 0:
                    d_start[i] += <float>(weight * marginal)
                if t == n - 1:
                    d_end[i] += <float>(weight * marginal)
                    continue
                self.gradient.in_transitions[i] = True
                leaving = weight * alpha[t * Kp + i]
                for j in range(self.chain.low[i], self.chain.high[i]):
                    d_transitions[i * Kp + j] += (
                        leaving * factors[i * Kp + j] * potentials[(t + 1) * Kp + j]
                    )
        return log_z

    cdef double softmax(self, int n, float weight) noexcept nogil:
        cdef const Ops* ops = current_ops()
        cdef int t, y, Kp = self.Kp
        cdef float* row = self.work
        cdef float* ones = self.work + Kp
        cdef float total
        cdef double log_z = 0
        for y in range(Kp):
            ones[y] = 1
        for t in range(n):
            memset(row, 0, Kp * sizeof(float))
            log_z += ops.add_and_level(row, self.scores + t * Kp, Kp)
            ops.exp(row, row, -40, 0, Kp)
            total = ops.dot(row, ones, Kp)
            log_z += log(total)
            ops.add_scaled(self.gradient.emissions + t * Kp, row, weight / total, Kp)
        return log_z
