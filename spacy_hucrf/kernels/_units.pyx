"""The hidden units: their activation from features, and the labels' scores from that.

Training, tagging and `explain` all use these two.
"""

from libc.stdint cimport int8_t
from libc.string cimport memcpy, memset

from ._vector cimport MAX_V, NEVER, Ops, current_ops, prefetch

import numpy as np

from ._vector import aligned_zeros

cdef enum:
    GROUP = 64  # rows that are summed in one call


cdef class Activation:
    """a = bias + (Σ w[f] frozen[f]) @ mixing + x @ projections + Σ w[f] theta[f]

    The sums are over the active features f, and x is the dense input. All but the bias is linear,
    so the terms can be added in any groups: the caller starts from the bias.

    averaged: whether to read theta's average over all steps, and not its latest rows
    learns_mixing: whether the mixing matrix may change, even if it is now the identity
    """

    def __init__(self, Parameters parameters, bint averaged, bint learns_mixing=False):
        self.parameters = parameters
        self.lag_scale = 1 / parameters.clock if averaged and parameters.clock else 0
        self.mixes = learns_mixing or not is_identity(parameters.mixing.row(0), parameters.H)

    cdef void prefetch_keys(self, const uint64_t* keys, int n) noexcept nogil:
        """Call this well before `find`."""
        cdef int i
        if self.parameters.frozen.table.size:
            for i in range(n):
                self.parameters.frozen.table.prefetch_key(keys[i])
        if self.parameters.table.size:
            for i in range(n):
                self.parameters.table.prefetch_key(keys[i])

    cdef void find(self, const uint64_t* keys, int n, Found* found) noexcept nogil:
        """Look up features, and start fetching their rows."""
        cdef int i, h, H = self.parameters.H
        cdef const int8_t* frozen = &self.parameters.frozen.rows[0, 0]
        cdef const float* scales = &self.parameters.frozen.row_scales[0]
        for i in range(n):
            found[i] = Found(-1, -1)
        for i in range(n if self.parameters.table.size else 0):
            found[i].learned = self.parameters.table.get(keys[i])
            for h in range(0, min(H, 64), 16):
                prefetch(self.parameters.theta.row(max(found[i].learned, 0)) + h)
        for i in range(n if self.parameters.frozen.table.size else 0):
            found[i].frozen = self.parameters.frozen.table.get(keys[i])
            prefetch(frozen + <size_t>max(found[i].frozen, 0) * H)
            prefetch(scales + max(found[i].frozen, 0))

    cdef void add(self, float* a, Terms terms, float* pretrained, float* work) noexcept nogil:
        """Add the terms to `a`.

        pretrained: (H,) gets the sum of the frozen rows, if there is a mixing matrix to apply
        work: (H,)
        """
        cdef int i, H = self.parameters.H
        if self.mixes:
            memset(pretrained, 0, H * sizeof(float))
            if Activation.add_frozen(self, pretrained, terms):
                current_ops().add_product(a, pretrained, 1, self.parameters.mixing.row(0), H, H)
        else:
            Activation.add_frozen(self, a, terms)
        for i in range(terms.n_inputs):
            current_ops().add_product(
                a, terms.inputs[i].values, 1, terms.inputs[i].rows, terms.inputs[i].width, H
            )
        if self.parameters.table.size:
            self.add_learned(a, terms, work)

    cdef void add_apart(
        self, float* a, const Found* features, const int32_t* owners, int n, float* work
    ) noexcept nogil:
        """Add each feature to the row of `a` that is its owner. work: (2, H)"""
        cdef const Ops* ops = current_ops()
        cdef int i, first = 0, H = self.parameters.H
        cdef const int8_t* row
        cdef const float* scale
        cdef Terms terms
        if self.mixes or self.parameters.table.size:  # a run of one owner's shares the mixing
            for i in range(1, n + 1):
                if i == n or owners[i] != owners[first]:
                    terms = Terms(features + first, NULL, i - first, NULL, 0)
                    self.add(a + owners[first] * H, terms, work, work + H)
                    first = i
            return
        for i in range(n):
            row = &self.parameters.frozen.rows[features[i].frozen, 0]
            scale = &self.parameters.frozen.row_scales[features[i].frozen]
            ops.add_rows_int8(a + owners[i] * H, &row, scale, 1, H)

    cdef int add_frozen(self, float* out, Terms terms) noexcept nogil:
        """Returns how many of the features have a frozen row."""
        cdef const int8_t* rows[GROUP]
        cdef float weights[GROUP]
        cdef const int8_t* frozen = &self.parameters.frozen.rows[0, 0]
        cdef const float* scales = &self.parameters.frozen.row_scales[0]
        cdef int i, row, n_rows = 0, total = 0, H = self.parameters.H
        if self.parameters.frozen.table.size == 0:
            return 0
        for i in range(terms.n_features):
            row = max(terms.features[i].frozen, 0)  # no branch: it would be mispredicted
            rows[n_rows] = frozen + <size_t>row * H
            weights[n_rows] = scales[row] * weight_of(terms, i)
            n_rows += terms.features[i].frozen >= 0
            if n_rows == GROUP:
                current_ops().add_rows_int8(out, rows, weights, GROUP, H)
                total, n_rows = total + GROUP, 0
        if n_rows:
            current_ops().add_rows_int8(out, rows, weights, n_rows, H)
        return total + n_rows

    cdef void add_learned(self, float* a, Terms terms, float* work) noexcept nogil:
        cdef const float* rows[GROUP]
        cdef float weights[GROUP]
        cdef int i, n_rows = 0
        if self.lag_scale:
            for i in range(terms.n_features):
                if terms.features[i].learned >= 0:
                    self.parameters.theta.average_row(
                        terms.features[i].learned, self.lag_scale, work
                    )
                    current_ops().add_scaled(a, work, weight_of(terms, i), self.parameters.H)
            return
        for i in range(terms.n_features):
            rows[n_rows] = self.parameters.theta.row(max(terms.features[i].learned, 0))
            weights[n_rows] = weight_of(terms, i)
            n_rows += terms.features[i].learned >= 0
            if n_rows == GROUP or (n_rows and i == terms.n_features - 1):
                current_ops().add_rows(a, rows, weights, n_rows, self.parameters.H)
                n_rows = 0

    def of_features(self, const uint64_t[::1] keys):
        """(keys, H): what each feature adds on its own."""
        result = aligned_zeros((keys.shape[0], self.parameters.H))
        cdef float[:, ::1] out = result, work = aligned_zeros((2, self.parameters.H))
        cdef Found found
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            self.find(&keys[i], 1, &found)
            self.add(&out[i, 0], Terms(&found, NULL, 1, NULL, 0), &work[0, 0], &work[1, 0])
        return result

    def of_input(self, const float[::1] values, const float[:, ::1] rows):
        """(H,): what some dense input adds, given its rows of a projection."""
        if rows.shape[0] != values.shape[0] or rows.shape[1] != self.parameters.H:
            raise ValueError("The input does not fit its projection")
        result = aligned_zeros((3, self.parameters.H))
        cdef float[:, ::1] out = result
        cdef Projected projected = Projected(&values[0], &rows[0, 0], values.shape[0])
        self.add(&out[0, 0], Terms(NULL, NULL, 0, &projected, 1), &out[1, 0], &out[2, 0])
        return result[0]


cdef class Emission:
    """score[y] = label_bias[y] + Σ softplus(a[h] + V[y, h]), which sums the hidden units out.

    maximise: take each unit's better state instead, max(0, a[h] + V[y, h]), as the perceptron does
    """

    def __init__(self, Head head, bint maximise):
        self.head, self.maximise, self.arena = head, maximise, Arena()
        self.V = self.arena.floats(<size_t>head.K * head.H)
        for y in range(head.K):
            self.refresh(y)

    cdef void refresh(self, int y) noexcept nogil:
        """Take in a changed row of V, in the form that `Ops.emit` wants. Padding units stay off."""
        cdef int h, H = self.head.H
        cdef float* row = self.V + y * H
        if self.maximise:
            memcpy(row, self.head.V.row(y), H * sizeof(float))
        else:
            current_ops().exp(row, self.head.V.row(y), -MAX_V, MAX_V, H)
        for h in range(self.head.hidden, H):
            row[h] = NEVER if self.maximise else 0

    cdef void emit(self, float* out, const float* a, int n, float* work) noexcept nogil:
        """out: (n, Kp). a: (n, H). work: (16, H)."""
        current_ops().emit(
            out, a, n, self.V, self.head.label_bias.row(0), self.head.K,
            self.head.Kp, self.head.H, self.maximise, work,
        )

    def scores(self, const float[:, ::1] a):
        """(n, Kp) from activations of shape (n, H)."""
        if a.shape[1] != self.head.H:
            raise ValueError("The activations do not fit the hidden units")
        result = np.empty((a.shape[0], self.head.Kp), np.float32)
        cdef float[:, ::1] out = result, work = aligned_zeros((16, self.head.H))
        with nogil:
            self.emit(&out[0, 0], &a[0, 0], a.shape[0], &work[0, 0])
        return result

    def given_scores(self, a, tokens, states):
        """The scores of some tokens, given the states that another head has for all of them."""
        result = self.scores(a[tokens])
        result += self.head.given.values[states[tokens]]
        return result


cdef inline float weight_of(Terms terms, int i) noexcept nogil:
    return 1 if terms.weights == NULL else terms.weights[i]


cdef bint is_identity(const float* matrix, int H) noexcept:
    cdef int i, j
    cdef bint differs = False
    for i in range(H):
        for j in range(H):
            differs |= matrix[i * H + j] != (i == j)
    return not differs
