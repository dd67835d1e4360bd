"""What the user can set about a language model. docs/representations.md explains each setting."""

from dataclasses import dataclass

from ...errors import HucrfError, check_settings

_RANGES = {
    "width": (2, 1_000),
    "epochs": (0, 1_000),
    "max_tokens": (0, 10**12),
    "min_count": (1, 10**9),
    "max_words": (2, 10**7),
    "seed": (0, 2**32 - 1),
}
_CHOICES = {
    "model": ("cw", "lbl", "hlbl"),
    "tree": ("balanced", "rebuilt", "random"),
    "senses": ("none", "convolutional", "recursive"),
}


@dataclass(frozen=True)
class EmbedSettings:
    model: str = "hlbl"
    tree: str = "balanced"
    senses: str = "none"
    width: int = 50
    epochs: int = 0  # 0: one, or more on a small text
    max_tokens: int = 0  # 0: all
    min_count: int = 5
    max_words: int = 100_000
    seed: int = 0

    def __post_init__(self) -> None:
        check_settings(self, _RANGES, _CHOICES)
        if self.model == "cw" and self.senses != "none":
            raise HucrfError("--senses needs --model hlbl or lbl, which have a perplexity.")
        if self.model != "hlbl" and self.tree != EmbedSettings.tree:
            raise HucrfError("--tree needs --model hlbl.")
