"""Sums over a chain's paths: forward-backward, and the probabilities that it gives.

alpha[t] = (alpha[t - 1] @ factors) * potentials[t] * scales[t], which sums to one
beta[t] = factors @ (beta[t + 1] * potentials[t + 1]) * scales[t + 1]

A label's marginal is alpha * beta. `backward` leaves potentials[t] multiplied by beta[t] *
scales[t], so that of the pair (i, j) at t is alpha[t - 1, i] * factors[i, j] * potentials[t, j].
"""

from libc.math cimport INFINITY, log
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .._decode cimport check
from ._vector cimport Ops, current_ops

import numpy as np

# Up to this many labels, a product with the whole matrix costs less than finding its zeros.
cdef int DENSE_LABELS = 64
# Nor does a beam keep a label whose alpha is under the best one's by this power of two.
cdef float BEAM_DEPTH = 13
# How many labels have their own moves, at most, where the others are pooled.
cdef int UNPOOLED = 32


cdef class Lattice:
    """Buffers for up to n tokens of a chain.

    fixed: whether the chain's scores stay as they are, which makes the way back quicker
    """

    def __init__(self, Chain chain, size_t n, float scale=1, bint fixed=False):
        cdef int i, j, K = chain.K, Kp = chain.Kp
        cdef Arena arena = Arena()
        self.chain, self.scale, self.arena = chain, scale, arena
        self.potentials = <double*>arena.zeros(n * Kp, sizeof(double))
        self.alpha = <double*>arena.zeros(n * Kp, sizeof(double))
        self.beta = <double*>arena.zeros(n * Kp, sizeof(double))
        self.scales = <double*>arena.zeros(n, sizeof(double))
        self.work = <double*>arena.zeros(Kp, sizeof(double))
        self.every = <int32_t*>arena.zeros(K, sizeof(int32_t))
        self.live = <int32_t*>arena.zeros(Kp, sizeof(int32_t))
        for i in range(K):
            self.every[i] = i
        self.logs, self.floor, self.ceiling = arena.floats(Kp), arena.floats(Kp), arena.floats(Kp)
        for i in range(Kp):
            self.floor[i] = 0 if i < K and chain.is_wide[i] else -INFINITY
            self.ceiling[i] = self.floor[i] + BEAM_DEPTH
        self.is_wide = <double*>arena.zeros(Kp, sizeof(double))
        for i in range(K):
            self.is_wide[i] = chain.is_wide[i]
        if fixed and K <= DENSE_LABELS:
            self.into = <double*>arena.zeros(K * Kp, sizeof(double))
            for i in range(K):
                for j in range(K):
                    self.into[j * Kp + i] = chain.factors[i * Kp + j]

    cdef double forward(self, const float* emissions, int n, bint starts, bint ends) noexcept nogil:
        """Fill alpha and return log Z, or -inf if no path is allowed.

        starts, ends: whether the sequence does with these tokens. If not, alpha[0] is given.
        """
        cdef const Ops* ops = current_ops()
        cdef Py_ssize_t t, j, Kp = self.chain.Kp
        cdef double total, product = 1, log_z = 0
        cdef double* alpha
        cdef double* psi
        for t in range(not starts, n):
            psi = self.potentials + t * Kp
            log_z += <double>ops.potentials(psi, emissions + t * Kp, self.scale, Kp) * self.scale
            if ends and t == n - 1:
                for j in range(Kp):
                    psi[j] *= self.chain.end_factors[j]
        for t in range(not starts, n):
            alpha = self.alpha + t * Kp
            if t == 0:
                memcpy(alpha, self.chain.start_factors, Kp * sizeof(double))
            else:
                self.enter(alpha, alpha - Kp)
            total = ops.weigh(alpha, self.potentials + t * Kp, Kp)
            if not total > 1e-280:
                return -INFINITY
            self.scales[t] = 1 / total
            product *= total
            if not 1e-20 < product < 1e20:  # a logarithm at every token would be half the work
                log_z, product = log_z + log(product), 1
            if self.chain.beam:
                self.prune(alpha)
        return log_z + log(product)

    cdef void backward(self, int n, bint ends) noexcept nogil:
        """Fill beta, after `forward`. Unless the sequence `ends`, beta[n - 1] is given."""
        cdef const Ops* ops = current_ops()
        cdef Py_ssize_t t, j, at, Kp = self.chain.Kp
        cdef double total = 0
        if ends:
            at = (n - 1) * Kp
            for j in range(Kp):
                total += self.alpha[at + j]  # under one if it has been pruned
            for j in range(Kp):
                self.beta[at + j] = 1 / total
        for t in range(n - 1, 0, -1):
            at = t * Kp
            ops.weigh_back(
                self.potentials + at, self.alpha + at, self.beta + at, self.scales[t], Kp
            )
            self.leave(self.beta + at - Kp, self.alpha + at - Kp, self.potentials + at)

    cdef inline void enter(self, double* out, const double* alpha) noexcept nogil:
        """out = alpha @ factors"""
        cdef int i, j, n = 0, K = self.chain.K, Kp = self.chain.Kp
        cdef const double* factors = self.chain.factors
        cdef double rest
        if K <= DENSE_LABELS:
            current_ops().sum_entry(out, alpha, factors, self.every, K, Kp, Kp)
            return
        if self.pooled != NULL:
            n = self.likeliest(alpha, UNPOOLED)
        else:
            for i in self.chain.sources[:self.chain.n_wide]:
                self.live[n] = i
                n += alpha[i] > 0
        memset(out, 0, Kp * sizeof(double))
        current_ops().sum_entry(out, alpha, factors, self.live, n, self.chain.high[0], Kp)
        if self.pooled != NULL:
            rest = current_ops().dot_doubles(alpha, self.is_wide, Kp)
            for i in self.live[:n]:
                rest -= alpha[i]
            rest = max(rest, 0)
            for j in range(self.chain.high[0]):
                out[j] += rest * self.pooled[j]
        for i in self.chain.sources[self.chain.n_wide:K]:
            if alpha[i] > 0:
                for j in range(self.chain.low[i], self.chain.high[i]):
                    out[j] += alpha[i] * factors[i * Kp + j]

    cdef inline void leave(
        self, double* beta, const double* alpha, const double* psi
    ) noexcept nogil:
        """beta = factors @ psi, at least where alpha is not 0"""
        cdef const Ops* ops = current_ops()
        cdef int i, j, K = self.chain.K, Kp = self.chain.Kp
        cdef const double* factors = self.chain.factors
        cdef double shared
        if self.into != NULL:
            ops.sum_entry(beta, psi, self.into, self.every, K, Kp, Kp)
            return
        memset(beta, 0, Kp * sizeof(double))
        if self.pooled != NULL:
            shared = ops.dot_doubles(self.pooled, psi, self.chain.high[0])
            for i in range(K):
                beta[i] = shared * self.is_wide[i]
            for i in self.live[:self.likeliest(alpha, UNPOOLED)]:
                beta[i] = ops.dot_doubles(factors + i * Kp, psi, self.chain.high[0])
        else:
            for i in self.chain.sources[:self.chain.n_wide]:
                if alpha[i] > 0:
                    beta[i] = ops.dot_doubles(factors + i * Kp, psi, self.chain.high[0])
        for i in self.chain.sources[self.chain.n_wide:K]:
            if alpha[i] > 0:
                for j in range(self.chain.low[i], self.chain.high[i]):
                    beta[i] += factors[i * Kp + j] * psi[j]

    cdef int likeliest(self, const double* alpha, int n) noexcept nogil:
        """List in `live` up to about n wide labels, and count them."""
        cdef Py_ssize_t i, Kp = self.chain.Kp
        cdef uint64_t bits
        cdef float* logs = self.logs
        for i in range(Kp):  # a double's top bits are near enough to its logarithm
            memcpy(&bits, alpha + i, sizeof(double))
            logs[i] = <int32_t>(bits >> 32) * <float>(1.0 / 2**20)
        return current_ops().contenders(self.live, logs, self.floor, self.ceiling, n, Kp)

    cdef void prune(self, double* alpha) noexcept nogil:
        """Zero the wide labels that fall outside the beam."""
        cdef Py_ssize_t i, Kp = self.chain.Kp
        cdef int n = self.likeliest(alpha, self.chain.beam)
        memcpy(self.work, alpha, Kp * sizeof(double))
        memset(alpha, 0, Kp * sizeof(double))
        for i in self.live[:n]:
            alpha[i] = self.work[i]
        for i in self.chain.sources[self.chain.n_wide:self.chain.K]:
            alpha[i] = self.work[i]

    cdef inline double step(self, Py_ssize_t t, int i, int j) noexcept nogil:
        """P(j at t | i at t - 1)"""
        cdef Py_ssize_t Kp = self.chain.Kp
        return (
            self.chain.factors[i * Kp + j] * self.potentials[t * Kp + j]
            / max(self.beta[(t - 1) * Kp + i], 1e-300)
        )


cdef int check_path(Chain chain, emissions, bounds, path) except -1:
    """Returns the length of the longest sequence."""
    labels = np.asarray(path)
    if len(labels) != len(emissions) or not 0 <= labels.min(initial=0) <= labels.max(
        initial=0
    ) < chain.K:
        raise ValueError("The path needs a label for each token")
    return check(chain, emissions, bounds)


def marginals(
    Chain chain, const float[:, ::1] emissions, const int32_t[::1] bounds, const int32_t[::1] path
):
    """P(label) of shape (tokens, K); P(path[t] | path[t - 1]); and each sequence's log Z."""
    cdef Lattice lattice = Lattice(chain, check_path(chain, emissions, bounds, path), fixed=True)
    results = np.zeros((len(path), chain.K)), np.ones(len(path)), np.zeros(len(bounds) - 1)
    cdef double[:, ::1] marginal = results[0]
    cdef double[::1] step = results[1], log_z = results[2]
    cdef Py_ssize_t s, t, j, start, n, Kp = chain.Kp
    with nogil:
        for s in range(bounds.shape[0] - 1):
            start, n = bounds[s], bounds[s + 1] - bounds[s]
            log_z[s] = lattice.forward(&emissions[start, 0], n, True, True)
            if log_z[s] == -INFINITY:
                continue
            lattice.backward(n, True)
            for t in range(n):
                for j in range(chain.K):
                    marginal[start + t, j] = lattice.alpha[t * Kp + j] * lattice.beta[t * Kp + j]
                if t > 0:
                    step[start + t] = lattice.step(t, path[start + t - 1], path[start + t])
    return results


def confidences(
    Chain chain, const float[:, ::1] emissions, const int32_t[::1] bounds, const int32_t[::1] path,
    const int32_t[:, ::1] alike, const uint8_t[::1] closes, float scale, int window=1024,
    const double[::1] pooled=None,
):
    """For each token: P(a label `alike` its own), and P(the path from it until one `closes`).

    alike: (K, any) labels, or -1. scale: of the emissions.
    pooled: (Kp,) factors that stand in for those of all but the likeliest wide labels at a token.
        That costs as little as a beam, which would make the unsure answers look sure.

    A long sequence takes the memory of one window. The way forward keeps alpha where each window
    starts, and the way back fills that window again. Neighbouring windows share a token.
    """
    cdef int longest = check_path(chain, emissions, bounds, path), Kp = chain.Kp
    if not len(alike) == len(closes) == chain.K > np.max(alike) or window < 1:
        raise ValueError("The groups of labels do not fit the chain")
    cdef Lattice lattice = Lattice(chain, min(longest, window + 1), scale, fixed=True)
    if pooled is not None and chain.K > DENSE_LABELS:
        if pooled.shape[0] != Kp:
            raise ValueError("The pooled factors do not fit the chain")
        lattice.pooled = &pooled[0]
    results = np.zeros(len(path), np.float32), np.zeros(len(path), np.float32)
    cdef float[::1] of_label = results[0], of_run = results[1]
    cdef double[:, ::1] saved = np.empty((longest // window + 1, Kp))
    cdef Py_ssize_t s, w, last, start, n, t, k, i
    cdef double run = 1, total
    cdef const double* alpha
    cdef const double* beta
    with nogil:
        for s in range(bounds.shape[0] - 1):
            last = max(bounds[s + 1] - bounds[s] - 2, 0) // window
            for k in range(2 * last + 1):
                w = k if k <= last else 2 * last - k
                start = bounds[s] + w * window
                n = min(window + 1, bounds[s + 1] - start)
                if w > 0:
                    memcpy(lattice.alpha, &saved[w, 0], Kp * sizeof(double))
                total = lattice.forward(&emissions[start, 0], n, w == 0, w == last)
                if total == -INFINITY:
                    break
                if k < last:
                    memcpy(&saved[w + 1, 0], lattice.alpha + window * Kp, Kp * sizeof(double))
                    continue
                if w < last:
                    memcpy(lattice.beta + window * Kp, lattice.beta, Kp * sizeof(double))
                lattice.backward(n, w == last)
                for t in range(n - 1 if w == last else n - 2, -1, -1):
                    alpha, beta = lattice.alpha + t * Kp, lattice.beta + t * Kp
                    if closes[path[start + t]] or start + t == bounds[s + 1] - 1:
                        run = 1
                    else:
                        run *= lattice.step(t + 1, path[start + t], path[start + t + 1])
                    of_run[start + t] = min(alpha[path[start + t]] * beta[path[start + t]] * run, 1)
                    total = 0
                    for i in range(alike.shape[1]):
                        if alike[path[start + t], i] >= 0:
                            total += (
                                alpha[alike[path[start + t], i]] * beta[alike[path[start + t], i]]
                            )
                    of_label[start + t] = min(total, 1)
    return results
