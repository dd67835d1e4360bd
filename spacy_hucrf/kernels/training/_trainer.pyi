from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from ..._decode import Chain
from .._features import Batch, Extractor
from .._parameters import Parameters
from ._update import Penalty

class Trainer:
    def __init__(
        self,
        extractor: Extractor,
        parameters: Parameters,
        chains: list[Chain],
        settings: SimpleNamespace,
        *,
        longest: int,
        seed: int,
        max_listed: int = 0,
        penalty: Penalty | None = None,
    ) -> None: ...
    def train(
        self,
        batch: Batch,
        tokens: np.ndarray,
        bounds: np.ndarray,
        golds: Sequence[tuple[np.ndarray, np.ndarray]],
        extra: np.ndarray | None = None,
        d_extra: np.ndarray | None = None,
    ) -> float: ...
