import numpy as np

from ._features import Batch, Extractor
from ._parameters import Parameters
from ._units import Activation, Emission

class Scorer:
    parameters: Parameters
    activation: Activation
    emission: Emission
    def __init__(self, extractor: Extractor, parameters: Parameters, maximise: bool) -> None: ...
    def emissions(
        self, batch: Batch, extra: np.ndarray | None = None, hidden: np.ndarray | None = None
    ) -> np.ndarray: ...
