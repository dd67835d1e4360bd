# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""Online training: one sparse update for each sequence.

Both trainers move towards the statistics of the label paths that the gold masks allow, and away
from those of all paths. The likelihood takes expectations by forward-backward, with the hidden
units summed out. The perceptron (van der Maaten et al. 2011) takes the best path of each kind,
with the hidden units maximised.
"""

from libc.math cimport INFINITY, exp, fabs, fabsf, log, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ._decode cimport Chain, Lattice
from ._features cimport Batch, Extractor, Link, draw
from ._rows cimport Block, FrozenRows
from ._table cimport Table
from ._vector cimport MAX_A, MAX_V, NEVER, Arena, Ops, current_ops, prefetch

import numpy as np


cdef struct Settings:
    bint perceptron  # else the likelihood
    bint adaptive  # AdaGrad, else plain steps
    bint transitions  # else each token is classified alone
    float rate_theta, rate_V, rate_chain
    float margin  # added to the emissions of labels that the gold does not allow
    float dropout  # the share of features hidden at each token
    float word_dropout  # the share of words that a token does not see at all
    float context_dropout  # the share of sequences that do not see other mentions
    float decay  # how far each update pulls a learned row back towards its pre-trained value
    float sparsity  # weight of a penalty on the hidden units' probabilities
    float decorrelation  # weight of a penalty on their covariances within a sequence
    float negligible  # marginals and gradients under this are skipped
    float average_power  # step t has weight t ** power in the average; negative: no average
    double average_unit  # the step whose weight is 1


cdef class Trainer:
    """Updates a model's blocks in place. Its buffers hold sequences of up to `longest` tokens.

    dense: rows for the bias, the mixing of frozen rows, the extractor's vectors, any extra input
    transitions: the rows of a Chain's scores, then the label bias
    """

    cdef Settings settings
    cdef Extractor extractor
    cdef public Table table
    cdef public Block theta
    cdef Block dense, V, transitions
    cdef FrozenRows frozen
    cdef const float[::1] dense_rates
    cdef Chain chain
    cdef Lattice lattice
    cdef Arena arena
    cdef int hidden, H, K, Kp, D, n_extra, longest
    cdef uint64_t random
    cdef public double clock, steps
    cdef float lag
    cdef bint mixes  # else the mixing matrix is the identity, and stays so

    cdef uint64_t* keys  # (tokens * max_keys,), with their weights and their rows in theta
    cdef float* weights
    cdef int32_t* rows
    cdef int32_t* ends  # (tokens + 1,) each token's run of keys
    cdef const float** found  # (max_keys,) one token's rows, with their weights
    cdef float* found_weights
    cdef Link* links
    cdef float* x  # (tokens, D) dense inputs
    cdef uint8_t* x_used  # (tokens, dense entries) which parts of x are not zero
    cdef float* a  # (tokens, H) activations
    cdef float* emissions  # (tokens, Kp)
    cdef float* masked  # (tokens, Kp)
    cdef float* d_emissions  # (tokens, Kp)
    cdef float* d_a  # (tokens, H)
    cdef float* d_V  # (K, H)
    cdef float* d_chain  # (K + 3, Kp)
    cdef float* V_ready  # (K, H) as `emit` takes it
    cdef uint8_t* touched  # (2 * K + 3,) rows of d_chain, then of d_V
    cdef int32_t* path  # (tokens,)
    cdef float* work

    def __init__(
        self, Settings settings, Extractor extractor, Table table, Block theta, FrozenRows frozen,
        Block dense, const float[::1] dense_rates, Block V, Block transitions, legal, int hidden,
        int longest,
    ):
        self.settings, self.extractor, self.frozen = settings, extractor, frozen
        self.table, self.theta, self.dense, self.dense_rates = table, theta, dense, dense_rates
        self.V, self.transitions, self.hidden, self.longest = V, transitions, hidden, longest
        cdef size_t n = longest, K = V.n_rows, H = V.width, Kp = transitions.width
        self.K, self.Kp, self.H, self.D = K, Kp, H, dense.n_rows
        self.n_extra = self.D - 1 - self.H - extractor.n_dense
        if self.n_extra < 0 or dense_rates.shape[0] != self.D or hidden > self.H:
            raise ValueError("The weights do not fit the features")
        self.mixes = dense_rates[1] > 0 or not is_identity(dense.w + H, H)
        self.chain = Chain(transitions.values[:K + 2, :K], legal)
        self.lattice = Lattice(n, Kp)
        self.arena = arena = Arena()
        self.keys = <uint64_t*>self.arena.zeros(n * extractor.max_keys + 1, sizeof(uint64_t))
        self.weights = floats(arena, n * extractor.max_keys + 1)
        self.rows = <int32_t*>floats(arena, n * extractor.max_keys)
        self.ends = <int32_t*>floats(arena, n + 1)
        self.found = <const float**>self.arena.zeros(extractor.max_keys, sizeof(float*))
        self.found_weights = floats(arena, extractor.max_keys)
        self.links = <Link*>self.arena.zeros(extractor.max_links, sizeof(Link))
        self.x = floats(arena, n * self.D)
        self.x_used = <uint8_t*>self.arena.zeros(n * extractor.dense.shape[0], 1)
        self.a, self.d_a = floats(arena, n * H), floats(arena, n * H)
        self.emissions, self.masked = floats(arena, n * Kp), floats(arena, n * Kp)
        self.d_emissions, self.d_chain = floats(arena, n * Kp), floats(arena, (K + 3) * Kp)
        self.d_V, self.V_ready = floats(arena, K * H), floats(arena, K * H)
        self.touched = <uint8_t*>self.arena.zeros(2 * K + 3, 1)
        self.path = <int32_t*>floats(arena, n)
        self.work = floats(arena, 16 * H + 2 * Kp + n * H)
        for y in range(K):
            self.prepare_label(y)

    def train(
        self, Batch batch, const int32_t[::1] tokens, const int32_t[::1] bounds,
        const int32_t[:, ::1] gold, const float[:, ::1] masks, uint64_t seed,
        const float[:, ::1] extra=None, float[:, ::1] d_extra=None,
    ):
        """Update on each sequence `tokens[bounds[s]:bounds[s + 1]]`, and return the summed loss.

        masks: (any, Kp) rows of 0 for an allowed label and NEVER for the others.
        gold: (alternatives, tokens) rows of `masks`. The right paths of a sequence are those of
            any alternative; they must be disjoint, and -1 marks one that a sequence does not use.
        extra, d_extra: (batch tokens, any) dense inputs, and where to add the loss's gradient.
        """
        lengths, given, wanted = np.diff(bounds), np.asarray(gold), np.asarray(tokens)
        if len(wanted) == 0:
            return 0.0
        if not (
            bounds[0] == 0 and lengths.sum() == len(wanted) == given.shape[1]
            and 0 < lengths.min() and lengths.max() <= self.longest
            and 0 <= wanted.min() and wanted.max() < batch.n_tokens
            and given.max() < len(masks) and masks.shape[1] == self.Kp
            and self.table.capacity <= self.theta.n_rows
        ):
            raise ValueError("The tokens, bounds and gold masks do not fit together")
        if self.n_extra and not (
            np.shape(extra) == np.shape(d_extra) == (batch.n_tokens, self.n_extra)
        ):
            raise ValueError(f"The model needs {self.n_extra} extra inputs a token")
        cdef int s, n, t, d
        cdef double loss = 0, sequence_loss
        self.random = seed
        with nogil:
            for s in range(bounds.shape[0] - 1):
                n = bounds[s + 1] - bounds[s]
                self.lag = self.clock
                self.steps += 1
                if self.settings.average_power >= 0:
                    self.clock += (
                        (self.steps / self.settings.average_unit) ** self.settings.average_power
                    )
                self.read(batch, &tokens[bounds[s]], n)
                for t in range(n if self.n_extra else 0):
                    memcpy(
                        self.x + (t + 1) * self.D - self.n_extra, &extra[tokens[bounds[s] + t], 0],
                        self.n_extra * sizeof(float),
                    )
                self.activate(n)
                sequence_loss = self.contrast(gold, bounds[s], n, masks)
                loss += sequence_loss + self.backpropagate(n)
                for t in range(n if self.n_extra else 0):
                    for d in range(self.n_extra):
                        d_extra[tokens[bounds[s] + t], d] -= current_ops().dot(
                            self.d_a + t * self.H,
                            self.dense.w + (self.D - self.n_extra + d) * self.H, self.H,
                        )
                self.update_inputs(n)
                self.update_outputs()
        return loss

    cdef void read(self, Batch batch, const int32_t* tokens, int n) noexcept nogil:
        """Fill the tokens' feature keys and dense inputs, after dropout."""
        cdef uint32_t dropped = <uint32_t>(self.settings.dropout * 4294967295.0)
        cdef uint32_t unseen = <uint32_t>(self.settings.word_dropout * 4294967295.0)
        cdef float boost = 1 / (1 - self.settings.dropout)
        cdef bint context = draw(&self.random) >= self.settings.context_dropout * 4294967295.0
        cdef int t, k, i, d, count, n_links, end = 0, n_entries = self.extractor.dense.shape[0]
        cdef Link link
        memset(self.x, 0, n * self.D * sizeof(float))
        memset(self.x_used, 0, n * n_entries)
        for t in range(n):
            self.x[t * self.D] = 1
            n_links = self.extractor.links(batch, tokens[t], context, self.links)
            for k in range(n_links + 1):
                if k == n_links:
                    link.weight, count = 1, self.extractor.n_conjunctions
                    self.extractor.token_keys(batch, tokens[t], self.keys + end)
                elif draw(&self.random) < unseen:
                    continue
                else:
                    link = self.links[k]
                    count = self.extractor.word_keys(
                        batch.words, link.word, link.view, self.keys + end
                    )
                    for d in range(
                        self.extractor.dense_ends[link.view - 1] if link.view else 0,
                        self.extractor.dense_ends[link.view],
                    ):
                        if draw(&self.random) >= dropped:
                            self.x_used[t * n_entries + d] = True
                            current_ops().add_scaled(
                                self.x + t * self.D + 1 + self.H + self.extractor.dense[d, 2],
                                &batch.words.vectors[link.word, self.extractor.dense[d, 0]],
                                link.weight * boost, self.extractor.dense[d, 1],
                            )
                for i in range(end, end + count):
                    self.keys[end], self.weights[end] = self.keys[i], link.weight * boost
                    end += draw(&self.random) >= dropped
            self.ends[t + 1] = end
            for i in range(self.ends[t], end):
                self.table.expect(self.keys[i])
                self.frozen.table.expect(self.keys[i])

    cdef void activate(self, int n) noexcept nogil:
        """Compute activations and emissions."""
        cdef const Ops* ops = current_ops()
        cdef int t, i, h, d, first, start, n_found, H = self.H
        cdef int n_entries = self.extractor.dense.shape[0]
        cdef float* a
        cdef float* x
        for i in range(self.ends[n]):
            self.rows[i] = self.table.get(self.keys[i])
            if self.rows[i] >= 0:
                for h in range(0, min(H, 64), 16):
                    prefetch(self.theta.w + <size_t>self.rows[i] * H + h)
        for t in range(n):
            a, x, start, n_found = self.a + t * H, self.x + t * self.D, self.ends[t], 0
            memcpy(a, self.dense.w, H * sizeof(float))
            if not self.mixes:
                self.frozen.add_to(
                    a, self.keys + start, self.weights + start, self.ends[t + 1] - start
                )
            elif self.frozen.add_to(
                x + 1, self.keys + start, self.weights + start, self.ends[t + 1] - start
            ):
                ops.add_product(a, x + 1, 1, self.dense.w + H, H, H)
            for d in range(n_entries):
                if self.x_used[t * n_entries + d]:
                    first = 1 + H + self.extractor.dense[d, 2]
                    ops.add_product(
                        a, x + first, 1, self.dense.w + first * H, self.extractor.dense[d, 1], H
                    )
            first = self.D - self.n_extra
            ops.add_product(a, x + first, 1, self.dense.w + first * H, self.n_extra, H)
            for i in range(start, self.ends[t + 1]):
                self.found[n_found] = self.theta.w + <Py_ssize_t>self.rows[i] * H
                self.found_weights[n_found] = self.weights[i]
                n_found += self.rows[i] >= 0
            ops.add_rows(a, self.found, self.found_weights, n_found, H)
        ops.emit(
            self.emissions, self.a, n, self.V_ready, self.transitions.w + (self.K + 2) * self.Kp,
            self.K, self.Kp, H, self.settings.perceptron, self.work,
        )

    cdef double contrast(
        self, const int32_t[:, ::1] gold, int start, int n, const float[:, ::1] masks
    ) noexcept nogil:
        """Fill d_emissions and d_chain with the gold statistics less the model's; give the loss."""
        cdef int v, t, y, n_alternatives = 0, best = 0, Kp = self.Kp
        cdef double total = -INFINITY, score, top
        cdef const float* mask
        memset(self.d_emissions, 0, n * Kp * sizeof(float))
        while n_alternatives < gold.shape[0] and gold[n_alternatives, start] >= 0:
            n_alternatives += 1
        if n_alternatives > 1:
            for v in range(n_alternatives):
                self.apply_mask(&gold[v, start], n, masks)
                score = self.infer(n, 0)
                if self.settings.perceptron:
                    if score > total:
                        total, best = score, v
                elif score > -INFINITY:
                    top = max(score, total)
                    total = top + log(exp(score - top) + exp(total - top))
        if n_alternatives == 1 or (total > -INFINITY and self.settings.perceptron):
            self.apply_mask(&gold[best, start], n, masks)
            total = self.infer(n, 1)
        elif total > -INFINITY:
            for v in range(n_alternatives):
                self.apply_mask(&gold[v, start], n, masks)
                score = self.infer(n, 0)
                self.infer(n, exp(score - total))
        if total == -INFINITY:  # no path fits the gold: there is nothing to learn
            return 0
        for t in range(n):
            for y in range(Kp):
                self.masked[t * Kp + y] = NEVER
            for v in range(n_alternatives):
                mask = &masks[max(gold[v, start + t], 0), 0]
                for y in range(Kp):
                    self.masked[t * Kp + y] = max(self.masked[t * Kp + y], mask[y])
            for y in range(Kp):
                self.masked[t * Kp + y] = (
                    self.emissions[t * Kp + y]
                    + self.settings.margin * (self.masked[t * Kp + y] < 0)
                )
        return self.infer(n, -1) - total

    cdef void apply_mask(
        self, const int32_t* rows, int n, const float[:, ::1] masks
    ) noexcept nogil:
        cdef int t
        memcpy(self.masked, self.emissions, n * self.Kp * sizeof(float))
        for t in range(n):
            current_ops().add_scaled(
                self.masked + t * self.Kp, &masks[max(rows[t], 0), 0], 1, self.Kp
            )

    cdef double infer(self, int n, float weight) noexcept nogil:
        """Add `weight` times the statistics under `masked`; return log Z, or the best score."""
        if not self.settings.transitions:
            return self.classify(n, weight)
        if self.settings.perceptron:
            return self.search(n, weight)
        cdef Py_ssize_t t, i, j, K = self.K, Kp = self.Kp
        cdef double log_z = self.chain.forward_backward(self.masked, n, self.lattice)
        cdef double* alpha = self.lattice.alpha
        cdef double* beta = self.lattice.beta
        cdef double marginal
        if log_z == -INFINITY or weight == 0:
            return log_z
        for t in range(n):
            for i in range(K):
                marginal = alpha[t * Kp + i] * beta[t * Kp + i]
                if marginal <= self.settings.negligible / 10:
                    continue
                self.d_emissions[t * Kp + i] += weight * marginal
                if t == 0:
                    self.count(K, i, weight * marginal)
                if t == n - 1:
                    self.count(K + 1, i, weight * marginal)
                    continue
                self.touched[i] = True
                marginal = weight * alpha[t * Kp + i]
                for j in range(self.chain.low[i], self.chain.high[i]):
                    self.d_chain[i * Kp + j] += (
                        marginal * self.chain.factors[i * Kp + j]
                        * self.lattice.potentials[(t + 1) * Kp + j]
                    )
        return log_z

    cdef double search(self, int n, float weight) noexcept nogil:
        cdef int t, y, previous = self.K, Kp = self.Kp
        cdef double score = 0
        cdef float* best = <float*>self.lattice.alpha
        memcpy(best, self.masked, n * Kp * sizeof(float))
        self.chain.forward_best(best, n, self.work)
        self.chain.trace(best, n, self.path, n)
        for t in range(n):
            y = self.path[t]
            score += self.masked[t * Kp + y] + <double>self.chain.scores[previous * Kp + y]
            previous = y
        score += self.chain.scores[(self.K + 1) * Kp + previous]
        if score < NEVER / 2:
            return -INFINITY
        for t in range(n):
            self.d_emissions[t * Kp + self.path[t]] += weight
            self.count(self.path[t - 1] if t else self.K, self.path[t], weight)
        self.count(self.K + 1, previous, weight)
        return score

    cdef double classify(self, int n, float weight) noexcept nogil:
        cdef const Ops* ops = current_ops()
        cdef int t, y, Kp = self.Kp
        cdef float* row = self.work
        cdef float total
        cdef double log_z = 0
        for t in range(n):
            memset(row, 0, Kp * sizeof(float))
            log_z += ops.add_and_level(row, self.masked + t * Kp, Kp)
            if self.settings.perceptron:
                self.d_emissions[t * Kp + ops.argmax_sum(row, row, Kp)] += weight
                continue
            ops.exp(row, row, -40, 0, Kp)
            for y in range(Kp):
                row[Kp + y] = 1
            total = ops.dot(row, row + Kp, Kp)
            log_z += log(total)
            ops.add_scaled(self.d_emissions + t * Kp, row, weight / total, Kp)
        return log_z

    cdef inline void count(self, int row, int label, float weight) noexcept nogil:
        self.d_chain[row * self.Kp + label] += weight
        self.touched[row] = True

    cdef double backpropagate(self, int n) noexcept nogil:
        """Fill d_a and d_V from d_emissions. Returns the penalties on the hidden units."""
        cdef const Ops* ops = current_ops()
        cdef int t, y, H = self.H
        cdef float d
        cdef const float* a
        memset(self.d_a, 0, n * H * sizeof(float))
        for t in range(n):
            a = self.a + t * H if self.settings.perceptron else NULL
            balance(self.d_emissions + t * self.Kp, self.K, self.settings.negligible)
            for y in range(self.K):
                d = self.d_emissions[t * self.Kp + y]
                if d == 0:
                    continue
                if a == NULL:
                    ops.exp(self.work, self.a + t * H, -30, MAX_A, H)
                    a = self.work
                ops.add_hidden(
                    self.d_a + t * H, self.d_V + y * H, a, self.V_ready + y * H, d, H,
                    self.settings.perceptron,
                )
                self.count(self.K + 2, y, d)
                self.touched[self.K + 3 + y] = True
        if self.settings.sparsity > 0 or self.settings.decorrelation > 0:
            return self.penalise(n)
        return 0

    cdef double penalise(self, int n) noexcept nogil:
        """With p = sigmoid(a), and C its covariance over the sequence's tokens, the penalty is

        sparsity * sum of p + decorrelation * n / 2 * sum of C[h, g] ** 2 over h != g
        """
        cdef const Ops* ops = current_ops()
        cdef int t, s, h, H = self.H
        cdef float* mean = self.work
        cdef float* variance = mean + H
        cdef float* pull = variance + H
        cdef float* centred = pull + H
        cdef float p
        cdef double penalty = 0
        ops.exp(centred, self.a, -30, 30, n * H)
        memset(mean, 0, 2 * H * sizeof(float))
        for t in range(n):
            for h in range(H):
                centred[t * H + h] *= (h < self.hidden) / (1 + centred[t * H + h])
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
            penalty += self.settings.decorrelation / 2 * ops.dot(pull, centred + t * H, H)
            for h in range(H):
                p = centred[t * H + h] + mean[h]
                penalty += self.settings.sparsity * p
                self.d_a[t * H + h] -= p * (1 - p) * (
                    self.settings.sparsity + 2 * self.settings.decorrelation * pull[h]
                )
        return penalty

    cdef inline float norm(self, const float* gradient) noexcept nogil:
        return current_ops().dot(gradient, gradient, self.H) / self.hidden

    cdef inline void step(
        self, Block block, int row, const float* gradient, float weight, float norm, float rate
    ) noexcept nogil:
        block.step(row, gradient, weight, norm if self.settings.adaptive else -1, rate, self.lag)

    cdef void update_inputs(self, int n) noexcept nogil:
        """Update θ and the dense rows from the tokens that have a gradient."""
        cdef const Ops* ops = current_ops()
        cdef int t, i, d, h, row, n_active = 0, H = self.H, D = self.D
        cdef float norm
        for t in range(n):
            norm = self.norm(self.d_a + t * H)
            if norm <= self.settings.negligible * self.settings.negligible / 10:
                continue
            for i in range(self.ends[t], self.ends[t + 1]):
                if self.rows[i] < 0:
                    self.rows[i] = self.table.put(self.keys[i])
                prefetch(self.theta.g2 + self.rows[i])
                for h in range(0, min(H, 64) if self.lag else 0, 16):
                    prefetch(self.theta.u + <Py_ssize_t>self.rows[i] * H + h)
            for i in range(self.ends[t], self.ends[t + 1]):
                row = self.rows[i]
                if row < 0:
                    continue
                if self.settings.decay > 0:
                    memcpy(self.work, self.theta.w + <size_t>row * H, H * sizeof(float))
                    self.theta.step(row, self.work, 1, -1, -self.settings.decay, self.lag)
                self.step(
                    self.theta, row, self.d_a + t * H, self.weights[i], norm,
                    self.settings.rate_theta,
                )
            if n_active < t:
                memcpy(self.d_a + n_active * H, self.d_a + t * H, H * sizeof(float))
                memcpy(self.x + n_active * D, self.x + t * D, D * sizeof(float))
            n_active += 1
        for d in range(D if n_active else 0):
            if self.dense_rates[d] > 0:
                memset(self.work, 0, H * sizeof(float))
                ops.add_product(self.work, self.x + d, D, self.d_a, n_active, H)
                norm = self.norm(self.work)
                if norm > 0:
                    self.step(self.dense, d, self.work, 1, norm, self.dense_rates[d])

    cdef void update_outputs(self) noexcept nogil:
        """Update γ from d_V and d_chain, and clear them."""
        cdef int y, i, j, at, K = self.K, H = self.H
        cdef float change
        cdef float* w = self.transitions.w
        cdef float* lags = self.transitions.u
        cdef float* squares = self.transitions.g2
        for y in range(K):
            if self.touched[K + 3 + y]:
                self.step(
                    self.V, y, self.d_V + y * H, 1, self.norm(self.d_V + y * H),
                    self.settings.rate_V,
                )
                memset(self.d_V + y * H, 0, H * sizeof(float))
                self.prepare_label(y)
        for i in range(K + 3):
            for j in range(K if self.touched[i] else 0):
                at = i * self.Kp + j
                change, self.d_chain[at] = self.d_chain[at], 0
                if fabs(change) <= self.settings.negligible:
                    continue
                if self.settings.adaptive:
                    squares[at] += change * change
                    change /= sqrtf(squares[at] + 1e-3)
                change *= self.settings.rate_chain
                w[at] += change
                lags[at] += change * self.lag
                if i < K + 2:
                    self.chain.set_score(i, j, w[at])
        memset(self.touched, 0, 2 * K + 3)

    cdef void prepare_label(self, int y) noexcept nogil:
        """Refresh a row of V_ready. Padding units get a value that keeps them off."""
        cdef int h, H = self.H
        cdef float* ready = self.V_ready + y * H
        if self.settings.perceptron:
            memcpy(ready, self.V.w + y * H, H * sizeof(float))
        else:
            current_ops().exp(ready, self.V.w + y * H, -MAX_V, MAX_V, H)
        for h in range(self.hidden, H):
            ready[h] = NEVER if self.settings.perceptron else 0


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


cdef bint is_identity(const float* matrix, int H) noexcept:
    cdef int i, j
    cdef bint differs = False
    for i in range(H):
        for j in range(H):
            differs |= matrix[i * H + j] != (i == j)
    return not differs


cdef float* floats(Arena arena, size_t count) except NULL:
    return <float*>arena.zeros(count, sizeof(float))
