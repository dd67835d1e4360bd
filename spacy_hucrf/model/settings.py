"""How a model is trained. docs/training.md explains each setting."""

import dataclasses
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from ..errors import HucrfError

DEFAULT_HIDDEN, MAX_HIDDEN = 64, 1024
MAX_WEIGHT = 1e8  # far past any that training needs, and too small for a score to overflow
_SHARES = (
    *("dropout", "word_dropout", "context_dropout", "member_dropout", "match_dropout"),
    *("join", "lowercase", "uppercase", "decay"),
)
_PERCEPTRON: dict[str, Any] = {
    "rate_theta": 0.02,
    "rate_V": 0.002,
    "rate_chain": 0.1,
    "rate_vectors": 0.002,
    "rate_encoder": 0.0002,
    "rate_mixing": 0.0,
    "margin": 10.0,
}


@dataclasses.dataclass(frozen=True)
class TrainerSettings:
    algorithm: str = "likelihood"
    rate_theta: float = 0.05
    rate_V: float = 0.05
    rate_chain: float = 0.1
    rate_vectors: float = 0.3
    rate_encoder: float = 0.03
    rate_mixing: float = 0.02
    init_theta: float = 0.0
    init_V: float = 0.3
    margin: float = 3.0
    dropout: float = 0.3
    word_dropout: float = 0.0
    context_dropout: float = 0.1
    member_dropout: float = 0.1
    match_dropout: float = 0.0
    join: float = 0.1
    lowercase: float = 0.0
    uppercase: float = 0.0
    decay: float = 0.0
    sparsity: float = 0.0
    decorrelation: float = 0.0
    average_power: float = 0.0
    transitions: bool = True
    entity_bias: float = 0.0

    @classmethod
    def from_config(cls, given: Mapping[str, Any]) -> "TrainerSettings":
        """Check settings from a config, and fill the rest with the algorithm's defaults."""
        defaults = dataclasses.asdict(cls())
        for name, value in given.items():
            if name not in defaults:
                raise HucrfError(
                    f"There is no trainer setting '{name}'. Use one of: {', '.join(defaults)}."
                )
            if name == "algorithm":
                valid, wanted = value in ("likelihood", "perceptron"), "likelihood or perceptron"
            elif name == "transitions":
                valid, wanted = isinstance(value, bool), "true or false"
            else:
                low, limit = -100 if name == "entity_bias" else 0, 1 if name in _SHARES else 100
                valid = isinstance(value, int | float) and low <= value < limit
                wanted = f"a number from {low} to under {limit}"
            if not valid:
                raise HucrfError(f"The trainer setting '{name}' must be {wanted}, not {value!r}.")
        return cls(**(_PERCEPTRON if given.get("algorithm") == "perceptron" else {}) | dict(given))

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


def check_hidden(hidden: object) -> None:
    if not isinstance(hidden, int) or not 1 <= hidden <= MAX_HIDDEN:
        raise HucrfError(f"`hidden` must be a whole number from 1 to {MAX_HIDDEN}, not {hidden!r}.")
