from typing import NamedTuple

import numpy as np

from ._parameters import Parameters

IMPOSSIBLE: float

class Moves(NamedTuple):
    transitions: np.ndarray
    start: np.ndarray
    end: np.ndarray
    @classmethod
    def of(cls, parameters: Parameters) -> Moves: ...

class Chain:
    K: int
    Kp: int
    def __init__(self, scores: Moves, legal: Moves) -> None: ...
    def viterbi(self, emissions: np.ndarray, bounds: np.ndarray) -> np.ndarray: ...
    def complete(self, best: np.ndarray, path: np.ndarray, known: int) -> None: ...
    def marginals(
        self, emissions: np.ndarray, bounds: np.ndarray, path: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
