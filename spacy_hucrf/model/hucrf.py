"""A model: its features, states and parameters, and the kernels that read and update them."""

import math
import threading
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._decode import Chain, Moves
from ..base.contents import MAX_WEIGHT
from ..base.errors import HucrfError
from ..base.registry import registered
from ..kernels._features import Batch
from ..kernels._parameters import INPUT_PARTS, Parameters
from ..kernels._rows import Block, FrozenRows
from ..kernels._score import Scorer
from ..kernels._table import Table
from ..kernels._units import Activation
from ..kernels.training._trainer import Trainer
from .features.featurizer import Featurizer
from .heads import inherit, new_head, places
from .predictor import Predictor, Temperatures
from .scheme import Scheme
from .settings import TrainerSettings

_FIRST_UNIT = 1000.0
_MAX_LOG_WEIGHT = 55  # of a step in the average, so that the lags fit in 32 bits


class Hucrf:
    """With its mixing matrix held at the identity, this is the paper's start from θ.

    frozen: pre-trained rows. n_extra: the width of an encoder's output.
    n_layers: of entities within entities, each a chain. intents: the classes of a whole text.
    spared: the labels that it knew when it was given a new one, until data is seen to mark them.
        Such data may well be marked for the new label alone.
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
        n_layers: int = 1,
        intents: Sequence[str] = (),
    ) -> None:
        self.featurizer, self.hidden, self.n_extra = featurizer, hidden, n_extra
        self.settings, self.seed = settings, seed
        self._lay_out(scheme, n_layers, intents, frozen)
        self.width = self.parameters.H
        self._temperatures = Temperatures()
        self.spared: set[str] = set()
        self.seen_intents: Counter[str] = Counter()  # in training, since it was made or loaded
        self._predictor: Predictor | None = None
        self._lock = threading.Lock()  # no predictor is made in the middle of a change

    def _lay_out(
        self, scheme: Scheme, n_layers: int, intents: Sequence[str], frozen: FrozenRows | None
    ) -> None:
        """Start with new weights for these states."""
        self.scheme, self.n_layers, self.intents = scheme, n_layers, tuple(intents)
        of_intents = Scheme(intents, spans=False) if intents else None
        # For each head: its own states, and those that it is given.
        self.schemes: list[tuple[Scheme, Scheme | None]] = [(scheme, of_intents)]
        self.schemes += [(scheme, scheme)] * (n_layers - 1)
        self.schemes += [(of_intents, scheme)] if of_intents else []
        heads = [new_head(*own, self.hidden, self.settings, self.seed) for own in self.schemes]
        n_dense = self.featurizer.extractor.n_dense
        self.parameters = new = Parameters(self.hidden, n_dense, self.n_extra, frozen)
        new.chains, new.intents = heads[:n_layers], heads[-1] if intents else None
        self._chains: list[Chain] = []  # of training; a large one is slow to make
        self.steps = 0
        self._unit = _FIRST_UNIT  # the step whose weight in the average is 1

    @property
    def trained_labels(self) -> list[str]:
        """Less those that were added after the last update, as far as AdaGrad's sums show it."""
        head = self.parameters.chains[0]
        if not head.label_bias.values[0, 0]:  # which the first update moves
            return []
        stepped = set(self.scheme.label_of[head.V.squares.any(axis=1)].tolist())
        return [label for i, label in enumerate(self.scheme.labels) if i in stepped or not stepped]

    def grow(
        self, labels: Iterable[str] = (), intents: Iterable[str] = (), layers: int = 0
    ) -> None:
        """Add to γ. The averaged weights become the start of a new average."""
        with self._changing():
            scheme = Scheme([*self.scheme.labels, *labels], self.scheme.spans)
            if scheme.spans and scheme.K > self.scheme.K:
                self.spared = set(self.trained_labels)
            old, before = self.parameters.averaged(), self.schemes
            self._lay_out(scheme, self.n_layers + layers, [*self.intents, *intents], old.frozen)
            new, size = self.parameters, old.table.size
            new.table, new.theta = old.table, old.theta
            new.theta.values[:size] = old.theta.average(old.clock, size)
            new.theta.lags[:size] = 0
            for name in INPUT_PARTS:
                setattr(new, name, getattr(old, name))
            for i in [*range(len(old.chains)), *[-1] * bool(old.intents)]:
                inherit(new.heads[i], old.heads[i], *map(places, before[i], self.schemes[i]))

    def _rescale_average(self, last_step: float, power: float) -> None:
        """Keep the steps' weights, (step / unit) ** power, in range. Only their ratios matter."""
        if power <= 0 or last_step == 0:
            return
        log_weight = power * math.log(last_step / self._unit)
        if abs(log_weight) > _MAX_LOG_WEIGHT:
            self._unit = last_step
            if self.parameters.clock:
                self.parameters.clock *= (factor := math.exp(-log_weight))
                for block in (self.parameters.theta, *self.parameters.blocks):
                    block.lags[:] = block.lags * np.float64(factor)

    def _check_weights(self) -> None:
        """Any NaN in θ or in the inputs reaches V at the next step."""
        for values in (block.values for block in self.parameters.blocks):
            if values.size and not -MAX_WEIGHT <= values.min() <= values.max() <= MAX_WEIGHT:
                raise HucrfError(
                    "Training has diverged: some weights are NaN or huge. Lower the `rate_` and "
                    "`init_` settings under `trainer`, and start again from a new or saved model."
                )

    def train(
        self,
        batch: Batch,
        tokens: np.ndarray,
        bounds: np.ndarray,
        golds: Sequence[tuple[np.ndarray, np.ndarray]],
        extra: np.ndarray | None = None,
        d_extra: np.ndarray | None = None,
        **overrides: Any,
    ) -> float:
        """Update on each sequence, as `Trainer.train` describes, and return the loss.

        Features get rows while there is room: call `parameters.reserve` first to let θ grow.
        """
        with self._changing():
            trainer = self._trainer(batch, tokens, bounds, overrides)
            loss = trainer.train(batch, tokens, bounds, golds, extra, d_extra)
            self.steps += len(bounds) - 1 if len(tokens) else 0
        self._check_weights()
        return loss

    def _trainer(
        self, batch: Batch, tokens: np.ndarray, bounds: np.ndarray, overrides: dict[str, Any]
    ) -> Trainer:
        parameters, extractor = self.parameters, self.featurizer.extractor
        if self.settings.init_theta:
            size = parameters.table.size
            parameters.table.find(extractor.expand(batch, tokens)[0], add=True)
            fresh = parameters.theta.values[size : parameters.table.size, : self.hidden]
            fresh[:] = self.random(2).normal(0, self.settings.init_theta, fresh.shape)
        settings = self.settings.for_kernel(**overrides)
        if not parameters.frozen.table.size:
            settings.rate_mixing = 0
        n_steps, longest = len(bounds) - 1 if len(tokens) else 0, np.diff(bounds).max(initial=1)
        self._rescale_average(self.steps + n_steps, settings.average_power)
        settings.steps, settings.average_unit = self.steps, self._unit
        penalty = None
        if self.settings.has_penalties:
            penalty = registered("penalties")(settings, self.width, longest)
        self._chains = self._chains or [
            Chain(Moves.of(head), scheme.legal, prunes=True)
            for head, (scheme, _) in zip(parameters.heads, self.schemes, strict=True)
        ]
        seed = int(self.random().integers(2**63))
        return Trainer(
            extractor,
            parameters,
            self._chains,
            settings,
            longest=longest,
            seed=seed,
            max_listed=batch.max_listed,
            penalty=penalty,
        )

    def random(self, stream: int = 0) -> np.random.Generator:
        """Random numbers that depend only on the seed and on how far training has come."""
        return np.random.default_rng([self.seed, self.steps, stream])

    @property
    def predictor(self) -> Predictor:
        """For the weights as they are now. Later training never changes it."""
        with self._lock:  # a second scorer would rewrite cached rows while the first reads them
            if self._predictor is None:
                self._check_weights()
                averaged = self.parameters.averaged()
                for head in averaged.chains if self.scheme.spans else ():  # state 0 is O
                    head.label_bias.values[0, 0] -= self.settings.entity_bias
                scorer = Scorer(self.featurizer.extractor, averaged, self.settings.perceptron)
                self._predictor = Predictor(
                    self.featurizer, scorer, self.scheme, self.intents, self._temperatures
                )
            return self._predictor

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """The predictor shares θ and the cache of words. If anyone still has it, it keeps them."""
        with self._lock:
            still_held = weakref.ref(self._predictor) if self._predictor else lambda: None
            self._predictor = None
            if still_held():
                own = self.parameters
                own.table = Table(own.table.keys(), own.table.capacity)
                own.theta = Block(own.theta.values, own.theta.squares, own.theta.lags)
                self.featurizer = self.featurizer.with_own_cache()
            yield

    @property
    def temperatures(self) -> Temperatures:
        return self._temperatures

    @temperatures.setter
    def temperatures(self, value: Temperatures) -> None:
        self._temperatures = value
        if self._predictor:
            self._predictor.temperatures = value

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """The whole averaged θ row of each feature key."""
        return Activation(self.parameters.averaged(), averaged=True).of_features(keys)
