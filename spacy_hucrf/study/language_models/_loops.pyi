import numpy as np

def fill_windows(rows: np.ndarray, offsets: np.ndarray, places: np.ndarray) -> None: ...
def add_rows(sums: np.ndarray, ids: np.ndarray, values: np.ndarray) -> None: ...
def descend(
    values: np.ndarray, squares: np.ndarray, ids: np.ndarray, gradients: np.ndarray, rate: float
) -> None: ...
def max_pool(
    values: np.ndarray, places: np.ndarray, pooled: np.ndarray, winners: np.ndarray
) -> None: ...
def unpool(d_pooled: np.ndarray, winners: np.ndarray, d_values: np.ndarray) -> None: ...
def walk(
    paths: np.ndarray,
    words: np.ndarray,
    predicted: np.ndarray,
    nodes: np.ndarray,
    squares: np.ndarray,
    rate: float,
    losses: np.ndarray,
    d_predicted: np.ndarray,
) -> None: ...
