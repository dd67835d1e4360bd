"""What the user can set about clustering."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ..base.checks import SEED, check_fields, one_of, whole
from ..base.errors import HucrfError

# clusters: the dimensions they are found in. Weak dimensions only distract coarse clusters.
FEATURE_SIZES = {1000: 100, 256: 50, 64: 50}
PREFIX_BITS = (4, 6, 10, 20)
ATTRIBUTES = (  # of a word, that templates can read
    *(f"cluster{k}" for k in sorted(FEATURE_SIZES)),
    *(f"brown{bits}" for bits in PREFIX_BITS),
    *("casing", "vector"),
)
METHODS = ("cca-multisense", "cca", "brown", "mssg", "np-mssg", "vectors")
SENSE_TESTS = ("classes", "bic", "gap", "threshold")  # for the number of a word's senses
SPLITS = ("all", "content", "capitalised")  # the words that cca-multisense may split
MAX_SENSES = 100


@dataclass(frozen=True)
class ClusterSettings:
    n_clusters: Annotated[int, whole(2, 5_000)] = 64  # pseudo-labels
    rank: Annotated[int, whole(2, 1_000)] = 50  # of the CCA behind the pseudo-labels
    max_senses: Annotated[int, whole(1, MAX_SENSES)] = 5
    sense_test: Annotated[str, one_of(SENSE_TESTS)] = "classes"
    split: Annotated[str, one_of(SPLITS)] = "content"
    window: Annotated[int, whole(1, 10)] = 2  # context words on each side
    decay: Annotated[int, whole(0, 4)] = 1  # for senses, a neighbour weighs 1 / distance ** this
    min_count: Annotated[int, whole(1, 10**9)] = 2  # rarer words are known by their shape
    max_words: Annotated[int, whole(2, 10**8)] = 250_000
    max_contexts: Annotated[int, whole(1, 10**7)] = 30_000  # as themselves in a context
    brown_clusters: Annotated[int, whole(2, 5_000)] = 1000  # leaves of the Brown tree
    paths: Path | None = None  # a ready Brown tree
    vectors: str = ""  # a pipeline whose word vectors take the place of CCA's
    seed: Annotated[int, SEED] = 0

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class EmbedSettings:
    """Of a language model. docs/representations.md explains each."""

    model: Annotated[str, one_of(["cw", "lbl", "hlbl"])] = "hlbl"
    tree: Annotated[str, one_of(["balanced", "rebuilt", "random"])] = "balanced"
    senses: Annotated[str, one_of(["none", "convolutional", "recursive"])] = "none"
    width: Annotated[int, whole(2, 1_000)] = 50
    epochs: Annotated[int, whole(0, 1_000)] = 0  # 0: one, or more on a small text
    max_tokens: Annotated[int, whole(0, 10**12)] = 0  # 0: all
    min_count: Annotated[int, whole(1, 10**9)] = 5
    max_words: Annotated[int, whole(2, 10**7)] = 100_000
    seed: Annotated[int, SEED] = 0

    def __post_init__(self) -> None:
        check_fields(self)
        if self.model == "cw" and self.senses != "none":
            raise HucrfError("--senses needs --model hlbl or lbl, which have a perplexity.")
        if self.model != "hlbl" and self.tree != EmbedSettings.tree:
            raise HucrfError("--tree needs --model hlbl.")
