from typing import Any

import numpy as np

def read_dicts(tokens: list[Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
