"""A text's intent, from the activations that its tokens have already.

1. A sequence's activations are pooled, and scored for each intent as a token's are for each state.
   A text has the mean of its sequences' scores, weighted by their lengths.
2. The best intent so far adds its row of `given` to the emissions, and the slots are decoded.
3. Each state of those slots adds its row of `given` to the intents' scores.
"""

from libc.stdint cimport int32_t

from ._features cimport Batch
from ._parameters cimport Head, Parameters
from ._units cimport Emission
from ._vector cimport Arena, Ops

import numpy as np


cdef class Intents:
    """For any number of threads. parameters: from `Parameters.averaged`, and checked"""

    cdef Head head, slots
    cdef Emission emission
    cdef tuple names
    cdef dict blank

    def __init__(self, Parameters parameters, tuple names, bint maximise):
        if len(names) != parameters.intents.K:
            raise ValueError("Each intent needs a name")
        self.names, self.blank = names, dict.fromkeys(names)
        self.head, self.slots = parameters.intents, parameters.chains[0]
        self.emission = Emission(self.head, maximise)

    def guess(self, Batch batch, const float[:, ::1] a, float[:, ::1] emissions):
        """Steps 1 and 2. Returns scores of shape (texts, Kp), all 0 for a text without words."""
        cdef const Ops* ops = current_ops()
        cdef int H = self.head.H, Kp = self.head.Kp, n = batch.n_sequences, s, t, best
        if (a.shape[0], a.shape[1], emissions.shape[0], emissions.shape[1]) != (
            batch.n_tokens, H, batch.n_tokens, self.slots.Kp
        ):
            raise ValueError("The activations or the emissions do not fit the batch")
        result = np.zeros((batch.n_texts, Kp), np.float32)
        cdef float[:, ::1] scores = result
        cdef Arena arena = Arena()
        cdef float* pooled = arena.floats((<size_t>n + 16) * H + <size_t>n * Kp)
        cdef float* own = pooled + (<size_t>n + 16) * H
        cdef const int32_t* starts = batch.starts
        with nogil:
            for s in range(n):
                pool(pooled + <size_t>s * H, &a[starts[s], 0], starts[s + 1] - starts[s], H)
            self.emission.emit(own, pooled, n, pooled + <size_t>n * H)
            for s in range(n):
                ops.add_scaled(&scores[batch.text[s], 0], own + <size_t>s * Kp, share(batch, s), Kp)
            for s in range(n):
                best = ops.argmax_sum(&scores[batch.text[s], 0], &scores[batch.text[s], 0], Kp)
                for t in range(starts[s], starts[s + 1]):
                    ops.add_scaled(
                        &emissions[t, 0], self.slots.given.row(min(best, self.head.K - 1)), 1,
                        self.slots.Kp,
                    )
        return result

    def reconsider(self, Batch batch, const int32_t[::1] path, float[:, ::1] scores):
        """Step 3, in place."""
        cdef int s, t, Kp = self.head.Kp
        if (path.shape[0], scores.shape[0], scores.shape[1]) != (batch.n_tokens, batch.n_texts, Kp):
            raise ValueError("The path or the scores do not fit the batch")
        for s in range(batch.n_sequences):
            for t in range(batch.starts[s], batch.starts[s + 1]):
                if 0 < path[t] < self.slots.K:
                    current_ops().add_scaled(
                        &scores[batch.text[s], 0], self.head.given.row(path[t]), share(batch, s), Kp
                    )

    def named(self, const float[:, ::1] scores, float temperature, double least):
        """For each row: a dict of its softmax, and the best name.

        That is None if its probability is under the `least`, or if all the scores are 0.
        """
        cdef Py_ssize_t i, y, best, K = self.head.K, Kp = self.head.Kp
        if scores.shape[1] != Kp:
            raise ValueError("The scores do not fit the intents")
        cdef Arena arena = Arena()
        cdef float* p = arena.floats(Kp)
        cdef list found = []
        cdef dict own
        cdef double total
        cdef bint stands
        for i in range(scores.shape[0]):
            best, total, stands = 0, 0, False
            for y in range(K):
                best = y if scores[i, y] > scores[i, best] else best
                stands |= scores[i, y] != 0
            for y in range(K):
                p[y] = (scores[i, y] - scores[i, best]) / temperature
            current_ops().exp(p, p, -60, 0, Kp)
            for y in range(K):
                total += p[y]
            own = self.blank.copy()  # which is quicker than to let one grow
            for y in range(K):
                own[self.names[y]] = p[y] / total
            found.append((own, self.names[best] if stands and p[best] / total >= least else None))
        return found


cdef inline float share(Batch batch, int s) noexcept nogil:
    """Of sequence s in its text."""
    return (batch.starts[s + 1] - batch.starts[s]) / <float>batch.sizes[batch.text[s]]
