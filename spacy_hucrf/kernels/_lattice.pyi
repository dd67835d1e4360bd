import numpy as np

from .._decode import Chain

def marginals(
    chain: Chain, emissions: np.ndarray, bounds: np.ndarray, path: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def confidences(
    chain: Chain,
    emissions: np.ndarray,
    bounds: np.ndarray,
    path: np.ndarray,
    alike: np.ndarray,
    closes: np.ndarray,
    scale: float,
    window: int = ...,
    pooled: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]: ...
