from typing import Any

import numpy as np

ROW: np.dtype

class Lines:
    def __bytes__(self) -> bytes: ...
    def add(self, record: dict[str, Any]) -> None: ...
    def add_with_spans(
        self, record: dict[str, Any], rows: np.ndarray, labels: list[str], sure: str
    ) -> None: ...
