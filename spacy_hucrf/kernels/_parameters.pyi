from ._rows import Block, FrozenRows
from ._table import Table

INPUT_PARTS: tuple[str, ...]
CHAIN_PARTS: tuple[str, ...]
FIXED_PARTS: tuple[str, ...]

class Parameters:
    hidden: int
    H: int
    K: int
    Kp: int
    table: Table
    frozen: FrozenRows
    theta: Block
    bias: Block
    mixing: Block
    projections: Block
    encoder_projection: Block
    V: Block
    transitions: Block
    start: Block
    end: Block
    label_bias: Block
    clock: float
    def __init__(
        self, hidden: int, K: int, n_dense: int, n_extra: int, frozen: FrozenRows | None = None
    ) -> None: ...
    def check(self, n_dense: int) -> None: ...
    def averaged(self) -> Parameters: ...
    def reserve(self, n_rows: int) -> None: ...
