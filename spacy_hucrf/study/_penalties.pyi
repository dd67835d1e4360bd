from types import SimpleNamespace

from ..kernels.training._update import Penalty

class Penalties(Penalty):
    def __init__(self, settings: SimpleNamespace, H: int, longest: int) -> None: ...
