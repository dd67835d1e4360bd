"""The training loop: inputs, emissions, the objective's gradient, and a step."""

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from .._features cimport Batch, Extractor
from .._parameters cimport Parameters
from .._vector cimport current_ops
from ._heads cimport ChainLearner, IntentLearner
from ._inputs cimport Inputs
from ._update cimport Penalty, Update

import numpy as np


cdef class Trainer:
    """Updates the parameters in place, on sequences of up to `longest` tokens.

    chains: one for each of the parameters' heads. settings: from `TrainerSettings.for_kernel`.
    """

    cdef Parameters parameters
    cdef Inputs inputs
    cdef Update update
    cdef list learners
    cdef ChainLearner outermost
    cdef IntentLearner intents
    cdef Penalty penalty
    cdef int longest, max_listed

    def __init__(
        self, Extractor extractor, Parameters parameters, list chains, settings, *, int longest,
        uint64_t seed, int max_listed=0, Penalty penalty=None,
    ):
        parameters.check(extractor.n_dense)
        self.parameters, self.longest, self.penalty = parameters, longest, penalty
        self.max_listed = max_listed
        self.inputs = Inputs(extractor, parameters, settings, longest, seed, max_listed)
        self.update = Update(self.inputs, settings, longest)
        self.learners = [
            ChainLearner(head, chains[i], self.update, settings, longest, settings.transitions)
            for i, head in enumerate(parameters.chains)
        ]
        self.outermost = self.learners[0]
        for outer, inner in zip(self.learners, self.learners[1:]):
            (<ChainLearner>outer).inner = inner
        if parameters.intents:
            chain = chains[len(self.learners)]
            self.intents = IntentLearner(parameters.intents, chain, self.update, settings, longest)
            self.learners.append(self.intents)

    def train(
        self, Batch batch, const int32_t[::1] tokens, const int32_t[::1] bounds, golds,
        const float[:, ::1] extra=None, float[:, ::1] d_extra=None,
    ):
        """Update on each sequence `tokens[bounds[s]:bounds[s + 1]]`, and return the summed loss.

        golds: for each head, its rows and its masks.
            masks: (any, Kp) rows of 0 for an allowed label and NEVER for the others.
            rows: (alternatives, tokens) of those. The right paths of a sequence are those of any
            alternative; they must be disjoint, and -1 marks one that a sequence does not use.
        extra: (batch tokens, any) an encoder's output
        d_extra: where to add the loss's slope in that, unless the encoder is frozen
        """
        if tokens.shape[0] == 0:
            return 0.0
        self.check(batch, np.asarray(tokens), bounds, extra, d_extra)
        for learner, (rows, masks) in zip(self.learners, golds, strict=True):
            learner.aim_at(rows, masks, len(tokens))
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
                self.update.tick()
                loss += self.learn(bounds[s], n)
                if self.penalty is not None:
                    loss += self.penalty.apply(self.update, n)
                if self.inputs.n_extra and d_extra is not None:
                    self.answer_encoder(own, n, d_extra)
                self.update.step_theta(n)
                self.outermost.step()
                if self.intents is not None:
                    self.intents.step()
        return loss

    cdef double learn(self, int start, int n) noexcept nogil:
        memset(self.update.d_a, 0, n * self.parameters.H * sizeof(float))
        if self.intents is None:
            return self.outermost.learn(start, n, NULL)
        self.intents.guess(n)
        cdef double loss = self.outermost.learn(start, n, self.intents.states)
        return loss + self.intents.learn(start, n, self.outermost.states)

    cdef check(self, Batch batch, tokens, bounds, extra, d_extra):
        lengths, n_extra = np.diff(bounds), self.inputs.n_extra
        if not (
            len(lengths) and bounds[0] == 0 and lengths.sum() == len(tokens)
            and 0 < lengths.min() and lengths.max() <= self.longest
            and batch.max_listed <= self.max_listed
            and 0 <= tokens.min() and tokens.max() < batch.n_tokens
            and self.parameters.table.capacity <= self.parameters.theta.n_rows
        ):
            raise ValueError("The tokens and their bounds do not fit together")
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
                    self.update.d_a + t * H, self.parameters.encoder_projection.row(d), H
                )
