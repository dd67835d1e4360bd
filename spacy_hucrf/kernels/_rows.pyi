import numpy as np

from ._table import Table

class Block:
    values: np.ndarray
    lags: np.ndarray
    squares: np.ndarray
    n_rows: int
    width: int
    def __init__(
        self,
        values: np.ndarray,
        squares: np.ndarray | None = None,
        lags: np.ndarray | None = None,
        capacity: int = 0,
    ) -> None: ...
    def average(self, clock: float, n_rows: int | None = None) -> np.ndarray: ...

class FrozenRows:
    table: Table
    keys: np.ndarray
    values: np.ndarray
    scales: np.ndarray
    def __init__(self, keys: np.ndarray, values: np.ndarray, scales: np.ndarray) -> None: ...
    @staticmethod
    def quantise(keys: np.ndarray, rows: np.ndarray) -> FrozenRows: ...

def sum_runs(
    rows: np.ndarray, scales: np.ndarray, ids: np.ndarray, lengths: np.ndarray, out: np.ndarray
) -> None: ...
