from types import SimpleNamespace

from ._inputs import Inputs

class Update:
    def __init__(self, inputs: Inputs, settings: SimpleNamespace, longest: int) -> None: ...

class Penalty: ...
