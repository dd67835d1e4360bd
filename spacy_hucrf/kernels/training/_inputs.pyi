from types import SimpleNamespace

from .._features import Extractor
from .._parameters import Parameters

class Inputs:
    def __init__(
        self,
        extractor: Extractor,
        parameters: Parameters,
        settings: SimpleNamespace,
        longest: int,
        seed: int,
        max_listed: int,
    ) -> None: ...
