import numpy as np

ROW: np.dtype

def spans_as_json(text: str, rows: np.ndarray, labels: list[str], sure: str) -> str: ...
