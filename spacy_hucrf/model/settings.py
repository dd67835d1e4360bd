"""How a model is trained. docs/training.md explains each setting."""

import dataclasses
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Annotated, Any

from ..base.checks import FLAG, SHARE, check_fields, number, one_of, whole
from ..base.errors import HucrfError

DEFAULT_HIDDEN, HIDDEN = 64, whole(1, 1024)
Share = Annotated[float, SHARE]
Scale = Annotated[float, number(0, 100, under=True)]
WITH_INTENTS: dict[str, Any] = {"average_power": 1.0}  # defaults for a model that has any
_PERCEPTRON: dict[str, Any] = {
    "rate_theta": 0.02,
    "rate_V": 0.002,
    "rate_intents": 0.006,
    "rate_chain": 0.1,
    "rate_vectors": 0.002,
    "rate_encoder": 0.0002,
    "rate_mixing": 0.0,
    "margin": 10.0,
}


@dataclasses.dataclass(frozen=True)
class TrainerSettings:
    algorithm: Annotated[str, one_of(["likelihood", "perceptron"])] = "likelihood"
    rate_theta: Scale = 0.05
    rate_V: Scale = 0.05
    rate_intents: Scale = 0.15
    rate_chain: Scale = 0.1
    rate_vectors: Scale = 0.3
    rate_encoder: Scale = 0.03
    rate_mixing: Scale = 0.02
    init_theta: Scale = 0.0
    init_V: Scale = 0.3
    init_shared: Scale = 0.0
    margin: Scale = 3.0
    dropout: Share = 0.3
    word_dropout: Share = 0.0
    context_dropout: Share = 0.1
    member_dropout: Share = 0.1
    match_dropout: Share = 0.0
    join: Share = 0.1
    lowercase: Share = 0.1
    uppercase: Share = 0.05
    intent_balance: Share = 0.7
    slot_swap: Share = 0.5
    decay: Share = 0.0
    sparsity: Scale = 0.0
    decorrelation: Scale = 0.0
    average_power: Scale = 0.0
    transitions: Annotated[bool, FLAG] = True
    entity_bias: Annotated[float, number(-100, 100, under=True)] = 0.0

    @classmethod
    def from_config(cls, given: Mapping[str, Any]) -> "TrainerSettings":
        """Check settings from a config, and fill the rest with the algorithm's defaults."""
        known = [field.name for field in dataclasses.fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise HucrfError(
                f"There is no trainer setting '{unknown[0]}'. Use one of: {', '.join(known)}."
            )
        defaults = _PERCEPTRON if given.get("algorithm") == "perceptron" else {}
        check_fields(settings := cls(**defaults | dict(given)), "The trainer setting '{}'".format)
        return settings

    @property
    def perceptron(self) -> bool:
        return self.algorithm == "perceptron"

    @property
    def has_penalties(self) -> bool:
        return bool(self.decay or self.sparsity or self.decorrelation)

    def for_kernel(self, **overrides: Any) -> SimpleNamespace:
        """Steps are AdaGrad's if `adaptive`. Marginals and gradients under `negligible` are 0."""
        more = {"perceptron": self.perceptron, "adaptive": not self.perceptron, "negligible": 1e-3}
        return SimpleNamespace(**vars(self) | more | overrides)
