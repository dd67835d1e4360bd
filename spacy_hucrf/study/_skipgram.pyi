import numpy as np

def train(
    rows: np.ndarray,
    windows: np.ndarray,
    noise: np.ndarray,
    first: np.ndarray,
    room: np.ndarray,
    threshold: float,
    rate: float,
    words: np.ndarray,
    senses: np.ndarray,
    centres: np.ndarray,
    tallies: np.ndarray,
    scratch: np.ndarray,
) -> None: ...
