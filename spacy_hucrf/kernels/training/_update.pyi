from types import SimpleNamespace

from ..._decode import Chain
from .._units import Emission
from ._gradient import Gradient
from ._inputs import Inputs

class Update:
    def __init__(
        self,
        inputs: Inputs,
        gradient: Gradient,
        emission: Emission,
        chain: Chain,
        settings: SimpleNamespace,
    ) -> None: ...

class Penalty: ...
