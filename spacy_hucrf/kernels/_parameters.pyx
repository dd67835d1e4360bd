"""The weights of an HUCRF, by name."""

import numpy as np

from ._vector import padded

INPUT_PARTS = ("bias", "mixing", "projections", "encoder_projection")
CHAIN_PARTS = ("transitions", "start", "end", "label_bias")
FIXED_PARTS = (*INPUT_PARTS, "V", *CHAIN_PARTS)  # all but `theta`, which grows


cdef class Parameters:
    """The paper's θ maps features to hidden units, and its γ maps those to labels.

    H and Kp are the numbers of hidden units and of states (K), padded for the vector unit.

    θ   table, theta        (features, H)  learned rows. A row appears at its first update.
        frozen              (features, H)  pre-trained rows
        mixing              (H, H)         what the pre-trained rows are multiplied by
        bias                (1, H)
        projections         (n_dense, H)   of word vectors
        encoder_projection  (n_extra, H)   of an encoder's output
    γ   V                   (K, H)
        transitions         (K, Kp)        from a state to the next
        start, end          (1, Kp)        of a sequence's first and last state
        label_bias          (1, Kp)

    clock: the summed weights of the steps so far, by which each Block averages itself
    """

    def __init__(self, int hidden, int K, int n_dense, int n_extra, FrozenRows frozen=None):
        self.hidden, self.K = hidden, K
        self.H = H = padded(hidden)
        self.Kp = Kp = padded(K)
        self.frozen = frozen or FrozenRows.quantise(np.zeros(0, np.uint64), np.zeros((0, H)))
        self.table, self.theta = Table(), Block(np.zeros((0, H)))
        self.bias, self.mixing = Block(np.zeros((1, H))), Block(np.eye(H))
        self.projections = Block(np.zeros((n_dense, H)))
        self.encoder_projection = Block(np.zeros((n_extra, H)))
        self.V = Block(np.zeros((K, H)))
        for name in CHAIN_PARTS:  # these have AdaGrad's sum for each weight, not for each row
            zeros = np.zeros((K if name == "transitions" else 1, Kp))
            setattr(self, name, Block(zeros, zeros))

    def check(self, int n_dense):
        """The kernels do not check their indices, so each calls this first."""
        H, K, Kp = self.H, self.K, self.Kp
        rows = (1, H, n_dense, self.encoder_projection.n_rows, K, K, 1, 1, 1)
        for name, n_rows in zip(FIXED_PARTS, rows):
            block = getattr(self, name)
            width, sums = [Kp, Kp] if name in CHAIN_PARTS else [H, 1]
            if (block.n_rows, block.width, block.squares.shape[1]) != (n_rows, width, sums):
                raise ValueError(f"The weights' {name} does not fit the features and labels")
        if self.table.capacity > self.theta.n_rows or not (
            H == self.theta.width == self.frozen.rows.shape[1]
        ):
            raise ValueError("The rows of θ do not fit their table or the hidden units")

    def averaged(self):
        """A snapshot with the average of each fixed part.

        `theta` is too large to copy, so it is shared, and is to be averaged as it is read.
        """
        cdef Parameters other = Parameters.__new__(Parameters)
        other.hidden, other.H, other.K, other.Kp = self.hidden, self.H, self.K, self.Kp
        other.table, other.theta, other.frozen = self.table, self.theta, self.frozen
        other.clock = self.clock
        for name in FIXED_PARTS:
            block = getattr(self, name)
            setattr(other, name, Block(block.average(self.clock), block.squares))
        return other

    def reserve(self, int n_rows):
        """Make room for that many more learned rows."""
        size, old = self.table.size, self.theta
        if size + n_rows > self.table.capacity:
            capacity = 2 * (size + n_rows)
            self.theta = Block(old.values[:size], old.squares[:size], old.lags[:size], capacity)
            self.table = Table(self.table.keys(), capacity)
