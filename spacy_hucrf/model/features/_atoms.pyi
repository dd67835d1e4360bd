import numpy as np

BASE: np.uint64

def hash_atoms(texts: list[str]) -> tuple[np.ndarray, np.ndarray]: ...
