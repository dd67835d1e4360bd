"""The perceptron of van der Maaten et al. (2011): the best path, the hidden units maximised."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from .._vector cimport NEVER, Ops, current_ops
from ._objective cimport Gold, Objective


cdef class Perceptron(Objective):
    cdef float* best  # (tokens, Kp) the score of the best path to each state
    cdef int32_t* path  # (tokens,)

    def __init__(self, chain, gradient, settings, size_t longest, chained):
        super().__init__(chain, gradient, settings, longest, chained)
        self.best = self.arena.floats(longest * self.Kp)
        self.path = <int32_t*>self.arena.zeros(longest, sizeof(int32_t))

    cdef double infer(self, int n, float weight) noexcept nogil:
        return self.viterbi(n, weight) if self.chained else self.argmax(n, weight)

    cdef double infer_alternatives(self, Gold gold, int n) noexcept nogil:
        cdef double top = -INFINITY, score
        cdef int alternative, best = 0
        for alternative in range(gold.n_alternatives):
            self.allow(gold, alternative, n)
            score = self.infer(n, 0)
            if score > top:
                top, best = score, alternative
        self.allow(gold, best, n)
        return self.infer(n, 1)

    cdef double viterbi(self, int n, float weight) noexcept nogil:
        cdef int t, Kp = self.Kp
        cdef int32_t* path = self.path
        cdef float* d_emissions = self.gradient.emissions
        cdef float* d_start = self.gradient.start
        cdef float* d_end = self.gradient.end
        memcpy(self.best, self.scores, n * Kp * sizeof(float))
        self.chain.forward_best(self.best, n, self.work)
        self.chain.trace(self.best, n, path, n)
        cdef double score = self.scores[path[0]] + <double>self.chain.start[path[0]]
        for t in range(1, n):
            score += (
                self.scores[t * Kp + path[t]]
                + <double>self.chain.transitions[path[t - 1] * Kp + path[t]]
            )
        score += self.chain.end[path[n - 1]]
        if score < NEVER / 2:
            return -INFINITY
        d_start[path[0]] += weight
        d_end[path[n - 1]] += weight
        for t in range(n):
            d_emissions[t * Kp + path[t]] += weight
        for t in range(1, n):
            self.gradient.add_transition(path[t - 1], path[t], weight)
        return score

    cdef double argmax(self, int n, float weight) noexcept nogil:
        cdef const Ops* ops = current_ops()
        cdef int t, Kp = self.Kp
        cdef float* row = self.work
        cdef float* d_emissions = self.gradient.emissions
        cdef double score = 0
        for t in range(n):
            memset(row, 0, Kp * sizeof(float))
            score += ops.add_and_level(row, self.scores + t * Kp, Kp)
            d_emissions[t * Kp + ops.argmax_sum(row, row, Kp)] += weight
        return score
