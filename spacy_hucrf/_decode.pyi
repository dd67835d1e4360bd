from typing import NamedTuple

import numpy as np

from .kernels._parameters import Head

IMPOSSIBLE: float
MAX_EXACT: int
BEAM: int

class Moves(NamedTuple):
    transitions: np.ndarray
    start: np.ndarray
    end: np.ndarray
    @classmethod
    def of(cls, head: Head) -> Moves: ...

class Chain:
    legal: Moves
    K: int
    Kp: int
    beam: int
    def __init__(self, scores: Moves, legal: Moves, prunes: bool = False) -> None: ...
    def update(self, scores: Moves) -> None: ...
    def viterbi(self, emissions: np.ndarray, bounds: np.ndarray) -> np.ndarray: ...
    def complete(self, best: np.ndarray, path: np.ndarray, known: int) -> None: ...
