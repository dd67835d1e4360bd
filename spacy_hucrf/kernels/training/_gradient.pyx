"""The direction of one update: the gold statistics less the model's, so minus the loss's slope."""

from libc.math cimport fabsf

from .._parameters cimport Head
from .._vector cimport MAX_A, Ops, current_ops


cdef class Gradient:
    """An objective fills a head's `emissions` and chain, and `backpropagate` the rest."""

    def __init__(self, Head head, float negligible, size_t longest):
        cdef size_t H = head.H, K = head.K, Kp = head.Kp
        cdef Arena arena = Arena()
        self.H, self.K, self.Kp, self.negligible, self.arena = H, K, Kp, negligible, arena
        self.emissions = arena.floats(longest * Kp)
        self.V, self.transitions = arena.floats(K * H), arena.floats(K * Kp)
        self.start, self.end, self.label_bias = arena.floats(Kp), arena.floats(Kp), arena.floats(Kp)
        self.in_V = <uint8_t*>arena.zeros(K, 1)
        self.in_transitions = <uint8_t*>arena.zeros(K * Kp, 1)
        self.cells = <int32_t*>arena.zeros(K * Kp + 1, sizeof(int32_t))
        self.work = arena.floats(H)

    cdef void backpropagate(
        self, Emission emission, const float* a, float* d_a, int n
    ) noexcept nogil:
        """d a[t, h] and d V[y, h] both gain d emissions[t, y] * P(unit h is on | a[t], y)."""
        cdef const Ops* ops = current_ops()
        cdef int t, y, H = self.H
        cdef float d
        cdef const float* ready  # a[t], in the form that `Ops.add_hidden` wants, once it is needed
        for t in range(n):
            ready = a + t * H if emission.maximise else NULL
            balance(self.emissions + t * self.Kp, self.K, self.negligible)
            for y in range(self.K):
                d = self.emissions[t * self.Kp + y]
                if d == 0:
                    continue
                if ready == NULL:
                    ops.exp(self.work, a + t * H, -30, MAX_A, H)
                    ready = self.work
                ops.add_hidden(
                    d_a + t * H, self.V + y * H, ready, emission.V + y * H, d, H,
                    emission.maximise,
                )
                self.label_bias[y] += d
                self.in_V[y] = True


cdef void balance(float* gradient, int K, float negligible) noexcept nogil:
    """Zero the negligible entries, and shrink the largest so that the sum stays zero.

    Any other sum would push every hidden unit the same way until all were saturated.
    """
    cdef int y, largest = 0
    cdef float total = 0, peak = 0
    for y in range(K):
        if fabsf(gradient[y]) <= negligible:
            gradient[y] = 0
        else:
            total += gradient[y]
            if fabsf(gradient[y]) > peak:
                peak, largest = fabsf(gradient[y]), y
    gradient[largest] -= total
