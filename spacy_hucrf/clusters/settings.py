"""What the user can set about clustering."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import check_settings

# clusters: the dimensions they are found in. Weak dimensions only distract coarse clusters.
FEATURE_SIZES = {1000: 100, 256: 50, 64: 50}
PREFIX_BITS = (4, 6, 10, 20)
ATTRIBUTES = (  # of a word, that templates can read
    *(f"cluster{k}" for k in sorted(FEATURE_SIZES)),
    *(f"brown{bits}" for bits in PREFIX_BITS),
    *("casing", "vector"),
)
METHODS = ("cca-multisense", "cca", "brown", "mssg", "np-mssg", "vectors")
MAX_SENSES = 100
# setting: (lowest, highest)
_RANGES = {
    "n_clusters": (2, 5_000),
    "rank": (2, 1_000),
    "max_senses": (1, MAX_SENSES),
    "window": (1, 10),
    "decay": (0, 4),
    "min_count": (1, 10**9),
    "max_words": (2, 10**8),
    "max_contexts": (1, 10**7),
    "brown_clusters": (2, 5_000),
    "seed": (0, 2**32 - 1),
}
_CHOICES = {
    "sense_test": ("classes", "bic", "gap", "threshold"),
    "split": ("all", "content", "capitalised"),
}


@dataclass(frozen=True)
class ClusterSettings:
    n_clusters: int = 64  # pseudo-labels
    rank: int = 50  # of the CCA behind the pseudo-labels
    max_senses: int = 5
    sense_test: str = "classes"  # how cca-multisense decides the number of a word's senses
    split: str = "content"  # the words that cca-multisense may split
    window: int = 2  # context words on each side
    decay: int = 1  # in finding senses, a neighbour weighs 1 / distance ** decay
    min_count: int = 2  # rarer words are known by their shape alone
    max_words: int = 250_000
    max_contexts: int = 30_000  # words that count as themselves in a context
    brown_clusters: int = 1000  # leaves of the Brown tree
    paths: Path | None = None  # a ready Brown tree
    vectors: str = ""  # a pipeline whose word vectors take the place of CCA's
    seed: int = 0

    def __post_init__(self) -> None:
        check_settings(self, _RANGES, _CHOICES)
