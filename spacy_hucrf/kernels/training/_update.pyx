"""One step along the gradient, for the rows that it touches and for their running averages."""

from libc.math cimport fabs, sqrtf
from libc.string cimport memcpy, memset

from .._units cimport Found
from .._vector cimport current_ops, prefetch


cdef class Update:
    """Step t has the weight (t / average_unit) ** average_power in the average. A negative power
    keeps no average.
    """

    def __init__(self, Inputs inputs, settings, size_t longest):
        self.parameters, self.inputs = inputs.parameters, inputs
        self.adaptive, self.negligible = settings.adaptive, settings.negligible
        self.rate_theta, self.rate_mixing = settings.rate_theta, settings.rate_mixing
        self.rate_vectors, self.rate_encoder = settings.rate_vectors, settings.rate_encoder
        self.rate_chain = settings.rate_chain
        self.average_power, self.average_unit = settings.average_power, settings.average_unit
        self.steps, self.arena = settings.steps, Arena()
        self.d_a = self.arena.floats(longest * self.parameters.H)
        self.work = self.arena.floats(self.parameters.H)

    cdef void tick(self) noexcept nogil:
        cdef double clock = self.parameters.clock
        self.lag = clock
        self.steps += 1
        if self.average_power >= 0:
            clock += (self.steps / self.average_unit) ** self.average_power
        self.parameters.clock = clock

    cdef float mean_square(self, const float* gradient) noexcept nogil:
        return current_ops().dot(gradient, gradient, self.parameters.H) / self.parameters.hidden

    cdef bint matters(self, float mean_square) noexcept nogil:
        """Whether a token's gradient is worth a step. A NaN is, so that it is noticed."""
        return not mean_square <= self.negligible * self.negligible / 10

    cdef inline void step(
        self, Block block, int row, const float* gradient, float weight, float mean_square,
        float rate,
    ) noexcept nogil:
        block.step(row, gradient, weight, mean_square if self.adaptive else -1, rate, self.lag)

    cdef void step_theta(self, int n) noexcept nogil:
        """This packs the tokens that matter to the front of the gradient and the dense inputs."""
        cdef int t, n_kept = 0, H = self.parameters.H
        cdef float mean_square, one = 1
        cdef float* d_a = self.d_a
        for t in range(n):
            mean_square = self.mean_square(d_a + t * H)
            if self.matters(mean_square):
                self.step_features(t, mean_square)
                if n_kept < t:
                    memcpy(d_a + n_kept * H, d_a + t * H, H * sizeof(float))
                    self.inputs.move_dense(n_kept, t)
                n_kept += 1
        self.step_dense(self.parameters.bias, &one, 0, n_kept, self.rate_theta)
        self.step_dense(self.parameters.mixing, self.inputs.pretrained, H, n_kept, self.rate_mixing)
        self.step_dense(
            self.parameters.projections, self.inputs.vectors, self.inputs.n_dense, n_kept,
            self.rate_vectors,
        )
        self.step_dense(
            self.parameters.encoder_projection, self.inputs.encoded, self.inputs.n_extra, n_kept,
            self.rate_encoder,
        )

    cdef inline void step_features(self, int t, float mean_square) noexcept nogil:
        """A feature without a learned row gets one, while there is room."""
        cdef int i, h, H = self.parameters.H
        cdef int start = self.inputs.key_starts[t], end = self.inputs.key_starts[t + 1]
        cdef Found* found = self.inputs.found
        for i in range(start, end):
            if found[i].learned < 0:
                found[i].learned = self.parameters.table.put(self.inputs.keys[i])
            prefetch(self.parameters.theta.square_row(max(found[i].learned, 0)))
            if self.lag:
                for h in range(0, min(H, 64), 16):
                    prefetch(self.parameters.theta.lag_row(max(found[i].learned, 0)) + h)
        for i in range(start, end):
            if found[i].learned >= 0:
                self.step(
                    self.parameters.theta, found[i].learned, self.d_a + t * H,
                    self.inputs.weights[i], mean_square, self.rate_theta,
                )

    cdef void step_dense(
        self, Block block, const float* inputs, int stride, int n, float rate
    ) noexcept nogil:
        """The gradient of row d is Σ inputs[t, d] * d a[t], over n tokens `stride` apart."""
        cdef int d, H = self.parameters.H
        cdef float mean_square
        if n == 0 or rate <= 0:
            return
        for d in range(block.n_rows):
            memset(self.work, 0, H * sizeof(float))
            current_ops().add_product(self.work, inputs + d, stride, self.d_a, n, H)
            mean_square = self.mean_square(self.work)
            if mean_square > 0:
                self.step(block, d, self.work, 1, mean_square, rate)

    cdef void step_gamma(
        self, Gradient gradient, Emission emission, Chain chain, float rate_V
    ) noexcept nogil:
        """Step one head, and clear its gradient. `emission` and `chain` hold it in their own forms,
        and are kept up to date."""
        cdef int i, y, cell, H = gradient.H, K = gradient.K, Kp = gradient.Kp
        cdef float* row
        for y in range(K):
            if gradient.in_V[y]:
                row = gradient.V + y * H
                self.step(emission.head.V, y, row, 1, self.mean_square(row), rate_V)
                memset(row, 0, H * sizeof(float))
                emission.refresh(y)
                self.step_score(emission.head.label_bias, 0, y, gradient.label_bias + y)
            if self.step_score(emission.head.start, 0, y, gradient.start + y):
                chain.set_start(y, emission.head.start.row(0)[y])
            if self.step_score(emission.head.end, 0, y, gradient.end + y):
                chain.set_end(y, emission.head.end.row(0)[y])
        for cell in gradient.cells[:gradient.n_cells]:
            i, y = cell // Kp, cell % Kp
            gradient.in_transitions[cell] = False
            if self.step_score(emission.head.transitions, i, y, gradient.transitions + cell):
                chain.set_transition(i, y, emission.head.transitions.row(i)[y])
        memset(gradient.in_V, 0, K)
        gradient.n_cells = 0

    cdef inline bint step_score(self, Block block, int row, int y, float* gradient) noexcept nogil:
        """Step one weight by its gradient, and clear that. Returns whether it moved."""
        cdef float change = gradient[0]
        gradient[0] = 0
        if fabs(change) <= self.negligible:
            return False
        if self.adaptive:
            block.square_row(row)[y] += change * change
            change /= sqrtf(block.square_row(row)[y] + 1e-3)
        change *= self.rate_chain
        block.row(row)[y] += change
        block.lag_row(row)[y] += change * self.lag
        return True


cdef class Penalty:
    """A term besides the objective. The trainer applies it between the gradient and the step."""

    cdef double apply(self, Update update, int n) noexcept nogil:
        """Returns its part of the loss."""
        return 0
