"""How θ is pre-trained. docs/pretraining.md explains each setting."""

from dataclasses import dataclass, field
from typing import Any

from ..errors import HucrfError, check_settings
from ..model.settings import TrainerSettings

AS_TAGGER = "tagger"  # for `trainer`: the tagger's own algorithm and scales
_RANGES = {
    "max_rows": (1, 50_000_000),
    "epochs": (0, 10**6),
    "replicas": (1, 10**6),
    "seed": (0, 2**64),
}
_CHOICES = {"objective": ("clusters", "rbm"), "templates": ("spellings", "all")}


@dataclass(frozen=True)
class PretrainSettings:
    objective: str = "clusters"
    max_rows: int = 300_000
    epochs: int = 0  # 0: one, or more on a small corpus
    transitions: bool = False
    subsample: float = 1e-4
    dropout: float = 0.15
    word_dropout: float = 0.3
    replicas: int = 2
    seed: int = 0
    templates: str = "spellings"  # which of the tagger's θ covers
    trainer: dict[str, Any] | str = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_settings(self, _RANGES, _CHOICES)
        for name, valid, wanted in (
            ("transitions", isinstance(self.transitions, bool), "true or false"),
            ("subsample", _is_share(self.subsample) and self.subsample > 0, "over 0 and at most 1"),
            ("dropout", _is_share(self.dropout) and self.dropout < 1, "from 0 to under 1"),
            (
                "word_dropout",
                _is_share(self.word_dropout) and self.word_dropout < 1,
                "from 0 to under 1",
            ),
            (
                "trainer",
                isinstance(self.trainer, dict) or self.trainer == AS_TAGGER,
                f'a section, or "{AS_TAGGER}"',
            ),
        ):
            if not valid:
                flag = name.replace("_", "-")
                raise HucrfError(f"--{flag} must be {wanted}, not {getattr(self, name)!r}.")
        self.for_trainer({})

    def for_trainer(self, tagger: dict[str, Any]) -> TrainerSettings:
        """tagger: its `trainer` setting, whose algorithm serves unless ours names one"""
        own = {name: getattr(self, name) for name in ("transitions", "dropout", "word_dropout")}
        if isinstance(self.trainer, dict):
            tagger = {
                "algorithm": tagger.get("algorithm", "likelihood"),
                "margin": 0,
            } | self.trainer
        return TrainerSettings.from_config(tagger | own | {"init_theta": 0.0})


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1
