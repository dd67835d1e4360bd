from .._parameters import Head

class Gradient:
    def __init__(self, head: Head, negligible: float, longest: int) -> None: ...
