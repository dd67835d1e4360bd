from types import SimpleNamespace

from ..._decode import Chain
from ._gradient import Gradient

class Objective:
    def __init__(
        self,
        chain: Chain,
        gradient: Gradient,
        settings: SimpleNamespace,
        longest: int,
        chained: bool,
    ) -> None: ...
