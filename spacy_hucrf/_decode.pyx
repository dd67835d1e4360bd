"""A chain of labels, and its best path. _lattice.pyx sums over its paths.

Once the hidden units are summed or maximised out, an HUCRF is an ordinary chain over emission
scores, of shape (tokens, Kp): K labels, padded. A label that a token may not take has the emission
NEVER; partial annotation and a Doc's existing entities are both that mask. `bounds` holds the first
token of each sequence, then the end of the last.
"""

from libc.math cimport INFINITY, exp

from .kernels._vector cimport NEVER, Ops, current_ops

from collections import namedtuple

import numpy as np

from .kernels._vector import padded

IMPOSSIBLE = NEVER

# Up to this many labels, a dense Viterbi step costs less than the branches of a sparse one.
cdef int DENSE_LABELS = 32
cdef enum:
    RUNS = 4  # of sequences, that are decoded side by side
# A chain with more wide labels than this may be pruned: at each token, only the BEAM likeliest of
# them lead on to the next. So a token costs BEAM * K, and not K * K (Pal et al. 2006).
MAX_EXACT, BEAM = 128, 64


class Moves(namedtuple("Moves", "transitions start end")):
    """A value for each pair of labels (K, K), for each first label (K,) and each last one (K,)."""

    @classmethod
    def of(cls, head):
        """The scores, as views."""
        K = head.K
        return cls(head.transitions.values[:, :K], head.start.values[0, :K], head.end.values[0, :K])


cdef class Chain:
    """The scores of Moves, and which are legal.

    Each label's legal successors must be consecutive, and a label has either the successors of
    label 0 ("wide") or a few of its own. Only wide labels are pruned, and never all of them,
    so pruning leaves a legal path wherever there was one.

    prunes: whether a large chain may be
    """

    def __init__(self, scores, legal, bint prunes=False):
        cdef int i, j, K = len(legal.start), Kp = padded(K)
        if K == 0 or list(map(np.shape, legal)) != [(K, K), (K,), (K,)]:
            raise ValueError("The legal moves differ in their number of labels")
        follows = legal.transitions
        if ((follows[:, 1:] > follows[:, :-1]).sum(axis=1) + follows[:, 0] > 1).any():
            raise ValueError("Each label's legal successors must be consecutive")
        self.legal = legal
        cdef Arena arena = Arena()
        self.K, self.Kp, self.arena = K, Kp, arena
        self.transitions, self.into = arena.floats(K * Kp), arena.floats(Kp * Kp)
        self.start, self.end = arena.floats(Kp), arena.floats(Kp)
        self.factors = <double*>arena.zeros(K * Kp, sizeof(double))
        self.start_factors = <double*>arena.zeros(Kp, sizeof(double))
        self.end_factors = <double*>arena.zeros(Kp, sizeof(double))
        self.low = <int32_t*>arena.zeros(K, sizeof(int32_t))
        self.high = <int32_t*>arena.zeros(K, sizeof(int32_t))
        self.sources = <int32_t*>arena.zeros(K, sizeof(int32_t))
        self.ceiling, self.floor = arena.floats(Kp), arena.floats(Kp)
        wide = (legal.transitions == legal.transitions[0]).all(axis=1)
        self.n_wide = wide.sum()
        self.beam = BEAM if prunes and self.n_wide > MAX_EXACT else 0
        self.is_wide = wide.view(np.uint8)
        for i, j in enumerate(np.argsort(~wide, kind="stable")):
            self.sources[i] = j
        cdef const int32_t[::1] low = follows.argmax(axis=1).astype(np.int32)
        cdef const int32_t[::1] count = follows.sum(axis=1, dtype=np.int32)
        for i in range(Kp * Kp):
            self.into[i] = NEVER
        for i in range(K * Kp):
            self.transitions[i] = NEVER
        for j in range(Kp):
            self.start[j] = self.end[j] = NEVER
            self.floor[j] = self.ceiling[j] = -INFINITY
        for i in range(K):
            self.low[i], self.high[i] = low[i], min(low[i] + count[i], K)
        if K <= DENSE_LABELS:
            runs = [np.flatnonzero(follows[:, j:j + 16].any(axis=1)) for j in range(0, K, 16)]
            runs = [np.resize(run, len(run) + len(run) % 2) for run in runs]
            self.dense_sources = np.concatenate([*runs, [0]], dtype=np.int32)
            self.dense_ends = np.cumsum(list(map(len, runs)), dtype=np.int32)
        self.update(scores)

    def update(self, scores):
        """Take other scores, which is quick if few have changed."""
        cdef const float[:, :] transitions = scores.transitions
        cdef const float[:] start = scores.start, end = scores.end
        cdef const uint8_t[:] starts = self.legal.start.view(np.uint8)
        cdef const uint8_t[:] ends = self.legal.end.view(np.uint8)
        cdef int i, j, K = self.K
        if list(map(np.shape, scores)) != [(K, K), (K,), (K,)]:
            raise ValueError("The scores and the legal moves differ in their number of labels")
        shared = scores.transitions[:, self.low[0]:self.high[0]]
        floors, ceilings = shared.min(axis=1), shared.max(axis=1)
        for i in range(K):
            if starts[i]:
                self.set_start(i, start[i])
            if ends[i]:
                self.set_end(i, end[i])
            for j in range(self.low[i], self.high[i]):
                if self.transitions[i * self.Kp + j] != transitions[i, j]:
                    self.set_transition(i, j, transitions[i, j])
            if self.is_wide[i]:
                self.floor[i], self.ceiling[i] = floors[i], ceilings[i]

    cdef void set_transition(self, int i, int j, float score) noexcept nogil:
        self.transitions[i * self.Kp + j] = self.into[j * self.Kp + i] = score
        self.factors[i * self.Kp + j] = exp(score) if score else 1
        if self.is_wide[i]:
            self.ceiling[i] = max(self.ceiling[i], score)
            self.floor[i] = min(self.floor[i], score)

    cdef void set_start(self, int j, float score) noexcept nogil:
        self.start[j], self.start_factors[j] = score, exp(score)

    cdef void set_end(self, int j, float score) noexcept nogil:
        self.end[j], self.end_factors[j] = score, exp(score)

    cdef void enter(self, float* best, const float* previous, int32_t* kept) noexcept nogil:
        """best[j] = max over i of previous[i] + transitions[i, j], using their sparsity.

        Wide labels share their successors, so one whose best move scores under another's worst
        move can win nowhere, and is skipped. Without a beam, the result is exact.
        """
        cdef int i, j, k, Kp = self.Kp
        cdef int n_kept = current_ops().contenders(
            kept, previous, self.floor, self.ceiling, self.beam, Kp
        )
        for j in range(Kp):
            best[j] = NEVER
        current_ops().best_entry(best, previous, self.transitions, kept, n_kept, self.high[0], Kp)
        for k in range(self.n_wide, self.K):
            i = self.sources[k]
            for j in range(self.low[i], self.high[i]):
                best[j] = max(best[j], previous[i] + self.transitions[i * Kp + j])

    cdef void advance(self, float* row, bint starts, bint ends, float* work) noexcept nogil:
        """Turn a token's emissions into the best score of a path to each label, less a constant.

        Levelling each token keeps floats exact enough at any length.
        starts, ends: whether its sequence does with it. work: 2 * Kp floats
        """
        cdef const Ops* ops = current_ops()
        cdef int Kp = self.Kp
        if starts:
            ops.add_and_level(row, self.start, Kp)
        elif self.K <= DENSE_LABELS:
            ops.best_step(row, self.transitions, &self.dense_sources[0], &self.dense_ends[0], Kp)
        else:
            self.enter(work, row - Kp, <int32_t*>(work + Kp))
            ops.add_and_level(row, work, Kp)
        if ends:
            ops.add_and_level(row, self.end, Kp)

    cdef int before(self, const float* row, int following) noexcept nogil:
        """A token's best label, given its advanced row, and the next label or -1 for none."""
        cdef const float* moves = row if following < 0 else self.into + following * self.Kp
        return min(current_ops().argmax_sum(row, moves, self.Kp), self.K - 1)

    cdef void forward_best(self, float* emissions, int n, float* work) noexcept nogil:
        """Advance each token of one sequence."""
        cdef Py_ssize_t t
        for t in range(n):
            self.advance(emissions + t * self.Kp, t == 0, t == n - 1, work)

    cdef void trace(self, const float* best, int n, int32_t* path, int known) noexcept nogil:
        """Fill path[:known] with the best labels to precede path[known:]."""
        cdef Py_ssize_t t
        for t in range(known - 1, -1, -1):
            path[t] = self.before(best + t * self.Kp, -1 if t == n - 1 else path[t + 1])

    def viterbi(self, float[:, ::1] emissions, const int32_t[::1] bounds):
        """The best label of each token. Overwrites `emissions` with the forward best scores.

        Each step waits for the one before it, so runs of whole sequences take steps in turn.
        """
        check(self, emissions, bounds)
        result = np.zeros(emissions.shape[0], np.int32)
        cdef int32_t[::1] path = result
        cdef Arena arena = Arena()
        cdef float* work = arena.floats(2 * self.Kp)
        cdef uint8_t* is_bound = <uint8_t*>arena.zeros(emissions.shape[0] + 1, 1)
        cdef Py_ssize_t cuts[RUNS + 1]
        cdef Py_ssize_t s, run, step, t, longest = 0
        with nogil:
            for s in range(bounds.shape[0]):
                is_bound[bounds[s]] = True
            cuts[0] = 0
            for run in range(RUNS):
                cuts[run + 1] = bounds[(bounds.shape[0] - 1) * (run + 1) // RUNS]
                longest = max(longest, cuts[run + 1] - cuts[run])
            for step in range(longest):
                for run in range(RUNS):
                    t = cuts[run] + step
                    if t < cuts[run + 1]:
                        self.advance(&emissions[t, 0], is_bound[t], is_bound[t + 1], work)
            for step in range(longest - 1, -1, -1):
                for run in range(RUNS):
                    t = cuts[run] + step
                    if t < cuts[run + 1]:
                        path[t] = self.before(
                            &emissions[t, 0], -1 if is_bound[t + 1] else path[t + 1]
                        )
        return result

    def complete(self, const float[:, ::1] best, int32_t[::1] path, int known):
        """Fill path[:known] of one sequence, given path[known:] and what `viterbi` left."""
        check(self, best, np.array([0, path.shape[0]], np.int32))
        if not 0 <= known < path.shape[0] or not 0 <= path[known] < self.K:
            raise ValueError("The known part of the path must start with a label")
        self.trace(&best[0, 0], path.shape[0], &path[0], known)


cdef int check(Chain chain, const float[:, ::1] emissions, const int32_t[::1] bounds) except -1:
    """Refuse arrays that do not fit together. Returns the length of the longest sequence."""
    cdef int s, longest = 0, last = bounds.shape[0] - 1
    if emissions.shape[1] != chain.Kp or last < 0:
        raise ValueError("The emissions do not fit the chain")
    if bounds[0] != 0 or bounds[last] != emissions.shape[0]:
        raise ValueError("The bounds do not cover the emissions")
    for s in range(last):
        if bounds[s + 1] <= bounds[s]:
            raise ValueError("A sequence is empty")
        longest = max(longest, bounds[s + 1] - bounds[s])
    return longest
