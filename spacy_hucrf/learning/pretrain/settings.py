"""How θ is pre-trained. docs/pretraining.md explains each setting."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from ...base.checks import FLAG, SHARE, Rule, check_fields, number, one_of, whole
from ...model.settings import TrainerSettings

AS_TAGGER = "tagger"  # for `trainer`: the tagger's own algorithm and scales
_TRAINER = Rule(lambda x: isinstance(x, dict), "a section").or_else(AS_TAGGER, f'"{AS_TAGGER}"')


@dataclass(frozen=True)
class PretrainSettings:
    objective: Annotated[str, one_of(["clusters", "rbm"])] = "clusters"
    max_rows: Annotated[int, whole(1, 50_000_000)] = 300_000
    epochs: Annotated[int, whole(0, 10**6)] = 0  # 0: one, or more on a small corpus
    transitions: Annotated[bool, FLAG] = False
    subsample: Annotated[float, number(0, 1, over=True)] = 1e-4
    dropout: Annotated[float, SHARE] = 0.15
    word_dropout: Annotated[float, SHARE] = 0.3
    replicas: Annotated[int, whole(1, 10**6)] = 2
    seed: Annotated[int, whole(0, 2**64)] = 0
    templates: Annotated[str, one_of(["spellings", "all"])] = "spellings"  # what θ covers
    trainer: Annotated[dict[str, Any] | str, _TRAINER] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_fields(self)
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
