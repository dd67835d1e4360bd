"""What `hucrf teach` is asked to do. Every spaCy command imports this, so it stays light."""

from dataclasses import dataclass
from typing import Annotated

from ...base.checks import SEED, check_fields, whole
from ...model.targets import ENTS, Target

SELF = "self"
MAX_WORDS = 20_000_000
WORDS = 400_000
OWN_WORDS = 200_000  # a model learns from itself only on text that is much like its training text
STUDENT_EPOCHS = 8
# A model gains from its own labels only if it must give them from less evidence (Xie et al. 2020).
OWN_STUDENT = {"dropout": 0.5, "word_dropout": 0.1}


@dataclass(frozen=True)
class TeachSettings:
    teacher: str
    target: Target = ENTS
    lang: str = "en"
    words: Annotated[int, whole(0, MAX_WORDS)] = 0  # the budget, in tokens, or 0 for the default
    labels: str = ""  # "THEIRS=OURS,..."
    encoding: str = "utf-8"  # of the raw text
    seed: Annotated[int, SEED] = 0

    def __post_init__(self) -> None:
        check_fields(self)

    @property
    def budget(self) -> int:
        return self.words or (OWN_WORDS if self.teacher == SELF else WORDS)
