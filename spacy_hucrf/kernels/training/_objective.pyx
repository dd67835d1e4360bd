"""What both objectives share.

loss = S(all paths, with a margin for each wrong label) - S(the paths that the gold allows)

S is the log of the summed scores for the likelihood, and the best score for the perceptron. Its
slope is the statistics of those paths: their expectation, or those of the best one.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from .._vector cimport NEVER, current_ops


cdef inline const float* mask_of(Gold gold, int alternative, int t, int Kp) noexcept nogil:
    return gold.masks + <size_t>max(gold.rows[alternative * gold.stride + t], 0) * Kp


cdef class Objective:
    """A subclass gives `infer` and `infer_alternatives`."""

    def __init__(self, Chain chain, Gradient gradient, settings, size_t longest, bint chained):
        self.chain, self.gradient, self.K, self.Kp = chain, gradient, chain.K, chain.Kp
        self.chained, self.margin, self.arena = chained, settings.margin, Arena()
        self.emissions = self.arena.floats(longest * self.Kp)
        self.scores = self.arena.floats(longest * self.Kp)
        self.work = self.arena.floats(2 * self.Kp)

    cdef double contrast(self, Gold gold, int n) noexcept nogil:
        """Fill the gradient's emissions and add to its chain. Returns the loss."""
        cdef double right = -INFINITY
        memset(self.gradient.emissions, 0, n * self.Kp * sizeof(float))
        if gold.n_alternatives == 1:
            self.allow(gold, 0, n)
            right = self.infer(n, 1)
        elif gold.n_alternatives > 1:
            right = self.infer_alternatives(gold, n)
        if right == -INFINITY:  # no path fits the gold: there is nothing to learn
            return 0
        self.add_margin(gold, n)
        cdef double loss = self.infer(n, -1) - right
        return 0 if loss < 0 else loss  # as it is if the right path has been pruned

    cdef void allow(self, Gold gold, int alternative, int n) noexcept nogil:
        """Set `scores` to the emissions of the labels that one alternative allows."""
        cdef int t, Kp = self.Kp
        memcpy(self.scores, self.emissions, n * Kp * sizeof(float))
        for t in range(n):
            current_ops().add_scaled(self.scores + t * Kp, mask_of(gold, alternative, t, Kp), 1, Kp)

    cdef void add_margin(self, Gold gold, int n) noexcept nogil:
        """Set `scores` to the emissions, plus the margin where no alternative allows the label."""
        cdef int t, y, alternative, Kp = self.Kp
        cdef float margin = self.margin
        cdef const float* mask
        cdef const float* emitted
        cdef float* row
        for t in range(n):
            row, emitted = self.scores + t * Kp, self.emissions + t * Kp
            for y in range(Kp):
                row[y] = NEVER
            for alternative in range(gold.n_alternatives):
                mask = mask_of(gold, alternative, t, Kp)
                for y in range(Kp):
                    row[y] = max(row[y], mask[y])
            for y in range(Kp):
                row[y] = emitted[y] + margin * (row[y] < 0)

    cdef double infer(self, int n, float weight) noexcept nogil:
        """Return S under `scores`, or -inf, and add `weight` times its slope to the gradient."""
        return -INFINITY

    cdef double infer_alternatives(self, Gold gold, int n) noexcept nogil:
        """The same with weight 1, over the paths of all the gold's alternatives."""
        return -INFINITY
