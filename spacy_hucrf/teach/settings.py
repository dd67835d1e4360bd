"""What `hucrf teach` is asked to do. Every spaCy command imports this, so it stays light."""

from dataclasses import dataclass

from ..errors import check_settings
from ..targets import TARGETS

SELF = "self"
MAX_WORDS = 20_000_000
WORDS = 400_000
OWN_WORDS = 200_000  # a model learns from itself only on text that is much like its training text


@dataclass(frozen=True)
class TeachSettings:
    teacher: str
    target: str = "ents"
    lang: str = "en"
    words: int = 0  # the budget, in tokens, or 0 for the default
    labels: str = ""  # "THEIRS=OURS,..."
    encoding: str = "utf-8"  # of the raw text
    seed: int = 0

    def __post_init__(self) -> None:
        ranges = {"words": (0, MAX_WORDS), "seed": (0, 2**32 - 1)}
        check_settings(self, ranges, {"target": TARGETS})

    @property
    def budget(self) -> int:
        return self.words or (OWN_WORDS if self.teacher == SELF else WORDS)
