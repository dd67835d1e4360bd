"""CCA-PROJ: Figure 3 of Kim, Stratos and Sarikaya (2015), "Pre-training of Hidden-Unit CRFs"."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from ..base import progress
from .senses import Senses, Window
from .text import Text

_CONTEXT_SMOOTHING = 0.75


@dataclass(frozen=True)
class Projection:
    window: Window
    counts: np.ndarray  # [senses]: tokens
    words: np.ndarray  # [senses, rank], strongest dimension first
    contexts: np.ndarray  # [columns, rank]


def cca_proj(text: Text, senses: Senses, window: Window, rank: int, seed: int) -> Projection:
    """Project senses and their contexts to `rank` dimensions.

    The figure's Ω, taken literally, puts most tokens in one cluster. So B, u and v enter by their
    square roots, which steadies the variance of counts, and v is smoothed.
    """
    # Calculate B, u and v.
    b = text.count(senses, window)
    counts = b.sum(axis=1, dtype=np.int64) // (2 * window.size)
    u = np.maximum(counts, 1) ** 0.5
    v = np.maximum(b.sum(axis=0, dtype=np.int64), 1) ** (0.5 * _CONTEXT_SMOOTHING)
    u_scale, v_scale = (u**-0.5).astype(np.float32), (v**-0.5).astype(np.float32)
    # Define Ω = diag(u)^-1/2 B diag(v)^-1/2.
    omega = sparse.csr_array((np.sqrt(b.data, dtype=np.float32), b.indices, b.indptr), b.shape)
    del b
    omega.data *= np.repeat(u_scale, np.diff(omega.indptr))
    omega.data *= v_scale[omega.indices]
    # Calculate its rank-k SVD.
    left, right = _svd(omega, rank, seed)
    # Let A = diag(u)^-1/2 U and B = diag(v)^-1/2 V.
    return Projection(window, counts, left * u_scale[:, None], right * v_scale[:, None])


def _svd(omega: sparse.csr_array, rank: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """U and V. Dimensions past the matrix's own rank, which would be noise, are zero."""
    progress.say(f"SVD of {omega.shape[0]:,} rows with {omega.nnz:,} cells")
    k = min(rank, *omega.shape)
    left, values, right = randomized_svd(omega, k, n_iter=3, random_state=seed)
    real = values > 1e-4 * values[0]
    left[np.diff(omega.indptr) == 0] = 0
    padding = (0, 0), (0, rank - k)
    return np.pad(left * real, padding), np.ascontiguousarray(np.pad(right.T * real, padding))
