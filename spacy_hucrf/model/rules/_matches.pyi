import numpy as np

from ...kernels._table import Table

BLANK: int
LOWER_CASE: int
PARAGRAPH: int
EXACT_SALT: int

def find_terms(
    words: np.ndarray,
    types: np.ndarray,
    starts: np.ndarray,
    beginnings: Table,
    terms: Table,
    rule_of: np.ndarray,
    wants_capital: np.ndarray,
) -> np.ndarray: ...
def winners(
    words: np.ndarray, types: np.ndarray, starts: np.ndarray, matches: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
