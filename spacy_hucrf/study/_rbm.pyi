import numpy as np

from ..kernels._rows import Block

def contrastive_divergence(
    theta: Block, bias: Block, rows: np.ndarray, hidden: int, rate: float, seed: int
) -> int: ...
