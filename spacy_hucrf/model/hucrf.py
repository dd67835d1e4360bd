"""The model's parameters, and the kernels that read and update them."""

import math
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._decode import IMPOSSIBLE, Chain
from .._features import Batch
from .._rows import Block, FrozenRows
from .._score import Scorer
from .._table import Table
from .._train import Trainer
from .._vector import V_LIMIT, padded
from ..errors import HucrfError
from ..features.featurizer import Featurizer
from .scheme import Scheme
from .settings import MAX_WEIGHT, TrainerSettings

_FIRST_UNIT = 1000.0
_MAX_LOG_WEIGHT = 55  # of a step in the average, so that the lags fit in 32 bits


class Decoder(NamedTuple):
    """The averaged weights at one moment, ready for tagging."""

    scorer: Scorer
    chain: Chain
    scores: np.ndarray  # the chain's, of shape (K + 2, K)


class Hucrf:
    """θ is a learned row for each feature, plus a frozen pre-trained row times a learned matrix.

    With that matrix fixed at the identity, this is the paper's start from θ.

    table, theta: the learned rows' keys and values. A row appears at its first update.
    dense: a bias row, the mixing matrix, and the projection of vectors and of `n_extra` inputs
    V: (K, H). transitions: (K + 3, K), a Chain's scores and then the label bias.
    """

    def __init__(
        self,
        featurizer: Featurizer,
        scheme: Scheme,
        hidden: int,
        settings: TrainerSettings,
        seed: int,
        frozen: FrozenRows | None = None,
        n_extra: int = 0,
    ) -> None:
        self.featurizer = featurizer
        self.hidden = hidden
        self.settings = settings
        self.seed = seed
        self.n_extra = n_extra
        self.width = H = padded(hidden)
        self.frozen = frozen or FrozenRows.quantise(np.zeros(0, np.uint64), np.zeros((0, H)))
        self.table = Table()
        self.theta = Block(np.zeros((0, H)))
        dense = np.zeros((1 + H + featurizer.extractor.n_dense + n_extra, H))
        dense[1 : 1 + H] = np.eye(H)
        self.dense = Block(dense)
        self.clock = self.steps = 0.0
        self._unit = _FIRST_UNIT  # the step whose weight in the average is 1
        self.temperature = 1.0
        self._decoder: Decoder | None = None
        self._lock = threading.Lock()
        self._start_gamma(scheme)

    def _start_gamma(self, scheme: Scheme) -> None:
        self.scheme = scheme
        V = np.zeros((scheme.K, self.width))
        rng = np.random.default_rng([self.seed, scheme.K])
        V[:, : self.hidden] = rng.normal(0, self.settings.init_V, (scheme.K, self.hidden))
        self.V = Block(V)
        zeros = np.zeros((scheme.K + 3, padded(scheme.K)))
        self.transitions = Block(zeros, zeros)

    @property
    def trained_labels(self) -> list[str]:
        """Less those that were added after the last update, as far as AdaGrad's sums show it."""
        stepped = set(self.scheme.label_of[self.V.squares.any(axis=1)].tolist())
        return [label for i, label in enumerate(self.scheme.labels) if i in stepped or not stepped]

    def add_labels(self, labels: Iterable[str]) -> None:
        """Grow γ. The averaged weights become the start of a new average."""
        old, old_V, old_transitions = self.scheme, self.V, self.transitions
        clock = self.clock
        self._start_gamma(Scheme([*old.labels, *labels], old.spans))
        self._restart_average()
        K = self.scheme.K
        states = np.array([self.scheme.names.index(name) for name in old.names])
        cells = np.ix_(np.r_[states, K, K + 1, K + 2], states)
        V, transitions = old_V.average(clock), old_transitions.average(clock)[:, : old.K]
        # New states start as an average old one, and less likely, so that no old answer changes.
        self.V.values[:] = self.V.values / 3 + V.mean(axis=0)
        self.transitions.values[K + 2, :K] = transitions[-1].min() - 3
        self.V.values[states], self.V.squares[states] = V, old_V.squares
        self.transitions.values[cells] = transitions
        self.transitions.squares[cells] = old_transitions.squares[:, : old.K]

    def _restart_average(self) -> None:
        for block, n_rows in ((self.theta, self.table.size), (self.dense, self.dense.n_rows)):
            block.values[:n_rows] = block.average(self.clock, n_rows)
            block.lags[:n_rows] = 0
        self.clock = self.steps = 0.0
        self._unit = _FIRST_UNIT
        self._decoder = None

    def _rescale_average(self, last_step: float, power: float) -> None:
        """Keep the steps' weights, (step / unit) ** power, in range. Only their ratios matter."""
        if power <= 0 or last_step == 0:
            return
        log_weight = power * math.log(last_step / self._unit)
        if abs(log_weight) > _MAX_LOG_WEIGHT:
            self._unit = last_step
            if self.clock:
                self.clock *= (factor := math.exp(-log_weight))
                for block in (self.theta, self.dense, self.V, self.transitions):
                    block.lags[:] = block.lags * np.float64(factor)

    def _check_weights(self) -> None:
        """Any NaN in θ or in the inputs reaches V at the next step."""
        for block in (self.V, self.transitions, self.dense):
            if not -MAX_WEIGHT <= block.values.min() <= block.values.max() <= MAX_WEIGHT:
                raise HucrfError(
                    "Training has diverged: some weights are NaN or huge. Lower the `rate_` and "
                    "`init_` settings under `trainer`, and start again from a new or saved model."
                )

    def reserve(self, n_rows: int) -> None:
        """Make room for that many more learned rows."""
        size, theta = self.table.size, self.theta
        if size + n_rows > self.table.capacity:
            capacity = 2 * (size + n_rows)
            self.theta = Block(
                theta.values[:size], theta.squares[:size], theta.lags[:size], capacity
            )
            self.table = Table(self.table.keys(), capacity)

    def train(
        self,
        batch: Batch,
        tokens: np.ndarray,
        bounds: np.ndarray,
        gold: np.ndarray,
        masks: np.ndarray,
        extra: np.ndarray | None = None,
        d_extra: np.ndarray | None = None,
        **overrides: Any,
    ) -> float:
        """Update on each sequence, as `Trainer.train` describes, and return the loss.

        Features get rows while there is room: call `reserve` first to let θ grow.
        """
        settings, H = self.settings, self.width
        if settings.init_theta:
            size = self.table.size
            self.table.find(self.featurizer.extractor.expand(batch, tokens)[0], add=True)
            fresh = self.theta.values[size : self.table.size, : self.hidden]
            fresh[:] = self.random(2).normal(0, settings.init_theta, fresh.shape)
        rates = np.full(self.dense.n_rows, settings.rate_vectors, np.float32)
        rates[0] = settings.rate_theta
        rates[len(rates) - self.n_extra :] = settings.rate_encoder
        rates[1 : 1 + H] = settings.rate_mixing if self.frozen.table.size else 0
        given = settings.for_kernel() | overrides
        self._rescale_average(self.steps + len(bounds) - 1, given["average_power"])
        trainer = Trainer(
            given | {"average_unit": self._unit},
            self.featurizer.extractor,
            self.table,
            self.theta,
            self.frozen,
            self.dense,
            rates,
            self.V,
            self.transitions,
            self.scheme.legal,
            self.hidden,
            int(np.diff(bounds).max(initial=1)),
        )
        trainer.clock, trainer.steps = self.clock, self.steps
        seed = int(self.random().integers(2**63))
        loss = trainer.train(batch, tokens, bounds, gold, masks, seed, extra, d_extra)
        self.clock, self.steps, self._decoder = trainer.clock, trainer.steps, None
        self._check_weights()
        return loss

    def random(self, stream: int = 0) -> np.random.Generator:
        """Random numbers that depend only on the seed and on how far training has come."""
        return np.random.default_rng([self.seed, int(self.steps), stream])

    @property
    def decoder(self) -> Decoder:
        with self._lock:  # a second scorer would rewrite cached rows while the first reads them
            return self._current_decoder()

    def _current_decoder(self) -> Decoder:
        if self._decoder is None:
            self._check_weights()
            K, maximise = self.scheme.K, self.settings.perceptron
            V = self.V.average(self.clock)
            if not maximise:
                V = np.exp(np.clip(V, -V_LIMIT, V_LIMIT))
            V[:, self.hidden :] = IMPOSSIBLE if maximise else 0
            transitions = self.transitions.average(self.clock)
            if self.scheme.spans:
                transitions[K + 2, 0] -= self.settings.entity_bias
            scorer = Scorer(
                self.featurizer.extractor,
                self.table,
                self.theta,
                self.clock,
                self.frozen,
                self.dense.average(self.clock),
                V,
                transitions[K + 2],
                maximise,
            )
            scores = transitions[: K + 2, :K]
            self._decoder = Decoder(scorer, Chain(scores, self.scheme.legal), scores)
        return self._decoder

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """The whole averaged θ row of each feature key."""
        rows = np.zeros((len(keys), self.width), np.float32)
        ids = self.table.find(keys)
        found = ids[ids >= 0]
        rows[ids >= 0] = self.theta.values[found] - self.theta.lags[found] / (self.clock or 1)
        ids = self.frozen.table.find(keys)
        found = ids[ids >= 0]
        mixing = self.dense.average(self.clock, 1 + self.width)[1:]
        rows[ids >= 0] += (self.frozen.values[found] * self.frozen.scales[found, None]) @ mixing
        return rows
