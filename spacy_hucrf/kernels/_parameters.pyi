from ._rows import Block, FrozenRows
from ._table import Table

INPUT_PARTS: tuple[str, ...]
CHAIN_PARTS: tuple[str, ...]
HEAD_PARTS: tuple[str, ...]

class Head:
    hidden: int
    H: int
    K: int
    Kp: int
    V: Block
    transitions: Block
    start: Block
    end: Block
    label_bias: Block
    given: Block
    def __init__(self, hidden: int, K: int, n_given: int = 0) -> None: ...

class Parameters:
    hidden: int
    H: int
    table: Table
    frozen: FrozenRows
    theta: Block
    bias: Block
    mixing: Block
    projections: Block
    encoder_projection: Block
    chains: list[Head]
    intents: Head | None
    clock: float
    def __init__(
        self, hidden: int, n_dense: int, n_extra: int, frozen: FrozenRows | None = None
    ) -> None: ...
    @property
    def heads(self) -> list[Head]: ...
    @property
    def blocks(self) -> list[Block]: ...
    def check(self, n_dense: int) -> None: ...
    def averaged(self) -> Parameters: ...
    def reserve(self, n_rows: int) -> None: ...
