"""The training loop: inputs, emissions, the objective's gradient, and a step."""

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from ..._decode cimport Chain
from .._features cimport Batch, Extractor
from .._parameters cimport Parameters
from .._units cimport Emission
from .._vector cimport Arena, current_ops
from ._gradient cimport Gradient
from ._inputs cimport Inputs
from ._objective cimport Gold, Objective
from ._update cimport Penalty, Update

import numpy as np

from ..._decode import Moves
from ._likelihood import Likelihood
from ._perceptron import Perceptron


cdef class Trainer:
    """Updates the parameters in place, on sequences of up to `longest` tokens.

    chain: it is given the parameters' scores. settings: from `TrainerSettings.for_kernel`.
    """

    cdef Parameters parameters
    cdef Inputs inputs
    cdef Emission emission
    cdef Objective objective
    cdef Gradient gradient
    cdef Update update
    cdef Penalty penalty
    cdef Arena arena
    cdef float* work
    cdef int longest, max_listed

    def __init__(
        self, Extractor extractor, Parameters parameters, Chain chain, settings, *, int longest,
        uint64_t seed, int max_listed=0, Penalty penalty=None,
    ):
        parameters.check(extractor.n_dense)
        chain.update(Moves.of(parameters))
        self.parameters, self.longest, self.penalty = parameters, longest, penalty
        self.max_listed = max_listed
        self.inputs = Inputs(extractor, parameters, settings, longest, seed, max_listed)
        self.emission = Emission(parameters, settings.perceptron)
        self.gradient = Gradient(parameters, settings.negligible, longest)
        objective = Perceptron if settings.perceptron else Likelihood
        self.objective = objective(chain, self.gradient, settings, longest)
        self.update = Update(self.inputs, self.gradient, self.emission, chain, settings)
        self.arena = Arena()
        self.work = self.arena.floats(16 * parameters.H)

    def train(
        self, Batch batch, const int32_t[::1] tokens, const int32_t[::1] bounds,
        const int32_t[:, ::1] gold, const float[:, ::1] masks, const float[:, ::1] extra=None,
        float[:, ::1] d_extra=None,
    ):
        """Update on each sequence `tokens[bounds[s]:bounds[s + 1]]`, and return the summed loss.

        masks: (any, Kp) rows of 0 for an allowed label and NEVER for the others.
        gold: (alternatives, tokens) rows of `masks`. The right paths of a sequence are those of
            any alternative; they must be disjoint, and -1 marks one that a sequence does not use.
        extra: (batch tokens, any) an encoder's output
        d_extra: where to add the loss's slope in that, unless the encoder is frozen
        """
        if tokens.shape[0] == 0:
            return 0.0
        self.check(batch, np.asarray(tokens), bounds, np.asarray(gold), masks, extra, d_extra)
        cdef int s, n
        cdef const int32_t* own
        cdef double loss = 0
        with nogil:
            for s in range(bounds.shape[0] - 1):
                own, n = &tokens[bounds[s]], bounds[s + 1] - bounds[s]
                self.inputs.read(batch, own, n)
                if self.inputs.n_extra:
                    self.read_encoder(own, n, extra)
                self.inputs.activate(n)
                self.emission.emit(self.objective.emissions, self.inputs.a, n, self.work)
                loss += self.objective.contrast(gold_at(gold, bounds[s], masks), n)
                self.gradient.backpropagate(self.emission, self.inputs.a, n)
                self.update.tick()
                if self.penalty is not None:
                    loss += self.penalty.apply(self.update, n)
                if self.inputs.n_extra and d_extra is not None:
                    self.answer_encoder(own, n, d_extra)
                self.update.step_theta(n)
                self.update.step_gamma()
        return loss

    cdef check(self, Batch batch, tokens, bounds, gold, masks, extra, d_extra):
        lengths, n_extra = np.diff(bounds), self.inputs.n_extra
        if not (
            len(lengths) and bounds[0] == 0 and lengths.sum() == len(tokens) == gold.shape[1]
            and 0 < lengths.min() and lengths.max() <= self.longest
            and batch.max_listed <= self.max_listed
            and 0 <= tokens.min() and tokens.max() < batch.n_tokens
            and gold.max() < len(masks) and masks.shape[1] == self.parameters.Kp
            and self.parameters.table.capacity <= self.parameters.theta.n_rows
        ):
            raise ValueError("The tokens, bounds and gold masks do not fit together")
        shapes = {np.shape(extra), np.shape(extra if d_extra is None else d_extra)}
        if n_extra and shapes != {(batch.n_tokens, n_extra)}:
            raise ValueError(f"The model needs {n_extra} extra inputs a token")

    cdef void read_encoder(
        self, const int32_t* tokens, int n, const float[:, ::1] extra
    ) noexcept nogil:
        cdef int t, width = self.inputs.n_extra
        for t in range(n):
            memcpy(self.inputs.encoded + t * width, &extra[tokens[t], 0], width * sizeof(float))

    cdef void answer_encoder(
        self, const int32_t* tokens, int n, float[:, ::1] d_extra
    ) noexcept nogil:
        cdef int t, d, H = self.parameters.H
        for t in range(n):
            for d in range(self.inputs.n_extra):
                d_extra[tokens[t], d] -= current_ops().dot(
                    self.gradient.a + t * H, self.parameters.encoder_projection.row(d), H
                )


cdef Gold gold_at(
    const int32_t[:, ::1] rows, int start, const float[:, ::1] masks
) noexcept nogil:
    cdef int n = 0
    while n < rows.shape[0] and rows[n, start] >= 0:
        n += 1
    return Gold(&rows[0, start], rows.shape[1], n, &masks[0, 0])
