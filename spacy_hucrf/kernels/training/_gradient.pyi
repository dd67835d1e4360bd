from .._parameters import Parameters

class Gradient:
    def __init__(self, parameters: Parameters, negligible: float, longest: int) -> None: ...
