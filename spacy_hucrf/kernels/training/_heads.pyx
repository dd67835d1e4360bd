"""What each head learns from one sequence, once the hidden units have their activations."""

from libc.string cimport memcpy, memset

from ..._decode cimport Chain
from .._intents cimport pool, pooling_weight
from .._vector cimport Ops, current_ops

from ..._decode import Moves
from ._likelihood import Likelihood
from ._perceptron import Perceptron


cdef class Learner:
    """Its `learn` adds to the activations' gradient and to the head's, and `step` takes the latter.

    chain: it is given the head's scores. chained: whether those count
    """

    def __init__(self, Head head, Chain chain, Update update, settings, size_t longest, chained):
        chain.update(Moves.of(head))
        self.head, self.update, self.rate_V, self.arena = head, update, settings.rate_V, Arena()
        self.emission = Emission(head, settings.perceptron)
        self.gradient = Gradient(head, settings.negligible, longest)
        objective = Perceptron if settings.perceptron else Likelihood
        self.objective = objective(chain, self.gradient, settings, longest, chained)
        self.states = <int32_t*>self.arena.zeros(longest, sizeof(int32_t))
        self.work = self.arena.floats(16 * head.H)

    def aim_at(self, rows, masks, int n_tokens):
        """Take its gold, as `Trainer.train` describes it."""
        if rows.shape[1] != n_tokens or rows.max() >= len(masks) or masks.shape[1] != self.head.Kp:
            raise ValueError("The tokens and their gold masks do not fit together")
        self.rows, self.masks = rows, masks

    cdef Gold gold_at(self, int start) noexcept nogil:
        cdef int n = 0
        while n < self.rows.shape[0] and self.rows[n, start] >= 0:
            n += 1
        return Gold(&self.rows[0, start], self.rows.shape[1], n, &self.masks[0, 0])

    cdef void add_given(self, int t, int state) noexcept nogil:
        """Add what another head's state gives to the emissions of token t."""
        cdef float* row = self.objective.emissions + t * self.head.Kp
        current_ops().add_scaled(row, self.head.given.row(state), 1, self.head.Kp)

    cdef void step_given(self, int t, int state) noexcept nogil:
        cdef int y
        cdef const float* row = self.gradient.emissions + t * self.head.Kp
        cdef float change
        for y in range(self.head.K):
            change = row[y]
            self.update.step_score(self.head.given, state, y, &change)

    cdef void step(self) noexcept nogil:
        self.update.step_gamma(self.gradient, self.emission, self.objective.chain, self.rate_V)


cdef class ChainLearner(Learner):
    """One layer of labels. Its `states` are the gold ones, and O where the gold leaves a choice."""

    cdef double learn(self, int start, int n, const int32_t* given) noexcept nogil:
        """For this layer and those within it. given: another head's states, or NULL"""
        cdef Gold gold = self.gold_at(start)
        cdef const float* a = self.update.inputs.a
        cdef int t
        for t in range(n):
            self.states[t] = gold.rows[t] if 0 <= gold.rows[t] < self.head.K else 0
        if gold.n_alternatives == 0:
            return 0
        self.emission.emit(self.objective.emissions, a, n, self.work)
        for t in range(n if given else 0):
            self.add_given(t, given[t])
        cdef double loss = self.objective.contrast(gold, n)
        self.gradient.backpropagate(self.emission, a, self.update.d_a, n)
        for t in range(n if given else 0):
            self.step_given(t, given[t])
        return loss if self.inner is None else loss + self.inner.learn(start, n, self.states)

    cdef void step(self) noexcept nogil:
        Learner.step(self)
        if self.inner is not None:
            self.inner.step()


cdef class IntentLearner(Learner):
    """The scores are those of _intents.pyx, and the loss is taken at both of its stages.

    Its `states` are its own guess, so that the slots learn how far to trust one.
    """

    def __init__(self, Head head, Chain chain, Update update, settings, size_t longest):
        super().__init__(head, chain, update, settings, longest, False)
        self.rate_V = settings.rate_intents
        self.pooled, self.d_pooled = self.arena.floats(head.H), self.arena.floats(head.H)
        self.d_alone = self.arena.floats(head.Kp)

    cdef void guess(self, int n) noexcept nogil:
        cdef float* scores = self.objective.emissions
        pool(self.pooled, self.update.inputs.a, n, self.head.H)
        self.emission.emit(scores, self.pooled, 1, self.work)
        cdef int t, best = current_ops().argmax_sum(scores, scores, self.head.Kp)
        for t in range(n):
            self.states[t] = min(best, self.head.K - 1)

    cdef double learn(self, int start, int n, const int32_t* slots) noexcept nogil:
        """After `guess`. slots: the first chain's states"""
        cdef const Ops* ops = current_ops()
        cdef Gold gold = self.gold_at(start)
        cdef int t, H = self.head.H, Kp = self.head.Kp
        cdef double loss = self.objective.contrast(gold, 1)
        memcpy(self.d_alone, self.gradient.emissions, Kp * sizeof(float))
        for t in range(n):
            if slots[t]:
                self.add_given(0, slots[t])
        loss += self.objective.contrast(gold, 1)
        for t in range(n):
            if slots[t]:
                self.step_given(0, slots[t])
        ops.add_scaled(self.gradient.emissions, self.d_alone, 1, Kp)
        memset(self.d_pooled, 0, H * sizeof(float))
        self.gradient.backpropagate(self.emission, self.pooled, self.d_pooled, 1)
        for t in range(n):
            ops.add_scaled(self.update.d_a + t * H, self.d_pooled, pooling_weight(n), H)
        return loss
