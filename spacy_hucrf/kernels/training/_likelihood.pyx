"""The conditional likelihood: expectations by forward-backward, the hidden units summed out."""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t
from libc.string cimport memset

from .._lattice cimport Lattice
from .._vector cimport Ops, current_ops
from ._objective cimport Gold, Objective


cdef class Likelihood(Objective):
    cdef Lattice lattice
    cdef int32_t* labels  # (2, Kp)

    def __init__(self, chain, gradient, settings, longest, chained):
        super().__init__(chain, gradient, settings, longest, chained)
        self.lattice = Lattice(chain, longest)
        self.labels = <int32_t*>self.arena.zeros(2 * self.Kp, sizeof(int32_t))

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
        cdef Py_ssize_t t, i, k, Kp = self.Kp
        cdef double log_z = self.lattice.forward(self.scores, n, True, True)
        if log_z == -INFINITY or weight == 0:
            return log_z
        self.lattice.backward(n, True)
        cdef double* alpha = self.lattice.alpha
        cdef double* beta = self.lattice.beta
        cdef double* factors = self.chain.factors
        cdef double* potentials = self.lattice.potentials
        cdef float* d_emissions = self.gradient.emissions
        cdef float* d_start = self.gradient.start
        cdef float* d_end = self.gradient.end
        cdef double marginal, pair, negligible = self.gradient.negligible / 10
        cdef double unpaired = self.gradient.negligible if self.chain.beam else negligible
        # The labels that matter at this token, and at the next. No other pair can.
        cdef int32_t* here = self.labels
        cdef int32_t* after = self.labels + Kp
        cdef int32_t j, n_here, n_after = 0
        for t in range(n - 1, -1, -1):
            n_here = 0
            for i in range(self.K):
                marginal = alpha[t * Kp + i] * beta[t * Kp + i]
                if marginal <= negligible:
                    continue
                d_emissions[t * Kp + i] += weight * marginal
                if t == 0:
                    d_start[i] += <float>(weight * marginal)
                if t == n - 1:
                    d_end[i] += <float>(weight * marginal)
                if marginal <= unpaired:
                    continue
                here[n_here] = i
                n_here += 1
                for k in range(n_after):
                    j = after[k]
                    pair = alpha[t * Kp + i] * factors[i * Kp + j] * potentials[(t + 1) * Kp + j]
                    if pair > negligible:
                        self.gradient.add_transition(i, j, weight * pair)
            here, after, n_after = after, here, n_here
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
