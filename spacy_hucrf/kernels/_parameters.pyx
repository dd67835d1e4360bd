"""The weights of an HUCRF, by name."""

import numpy as np

from ._vector import padded

INPUT_PARTS = ("bias", "mixing", "projections", "encoder_projection")
CHAIN_PARTS = ("transitions", "start", "end", "label_bias")
HEAD_PARTS = ("V", *CHAIN_PARTS, "given")


cdef class Head:
    """The paper's γ, which maps the hidden units to K states. Kp is K, padded for the vector unit.

    V                   (K, H)
    transitions         (K, Kp)        from a state to the next
    start, end          (1, Kp)        of a sequence's first and last state
    label_bias          (1, Kp)
    given               (n_given, Kp)  what each state of another head adds to the emissions
    """

    def __init__(self, int hidden, int K, int n_given=0):
        self.hidden, self.H, self.K, self.Kp = hidden, padded(hidden), K, padded(K)
        self.V = Block(np.zeros((K, self.H)))
        for name, n_rows in zip(HEAD_PARTS[1:], (K, 1, 1, 1, n_given)):
            zeros = np.zeros((n_rows, self.Kp))  # AdaGrad has a sum for each weight, not each row
            setattr(self, name, Block(zeros, zeros))

    def check(self, int H, int n_given):
        for name, n_rows in zip(HEAD_PARTS, (self.K, self.K, 1, 1, 1, n_given)):
            shape = (n_rows, H, 1) if name == "V" else (n_rows, self.Kp, self.Kp)
            check_shape(getattr(self, name), name, shape)

    def averaged(self, double clock):
        cdef Head other = Head.__new__(Head)
        other.hidden, other.H, other.K, other.Kp = self.hidden, self.H, self.K, self.Kp
        return with_averages(other, self, HEAD_PARTS, clock)


cdef class Parameters:
    """The paper's θ maps features to H hidden units, padded, which all the heads share.

    θ   table, theta        (features, H)  learned rows. A row appears at its first update.
        frozen              (features, H)  pre-trained rows
        mixing              (H, H)         what the pre-trained rows are multiplied by
        bias                (1, H)
        projections         (n_dense, H)   of word vectors
        encoder_projection  (n_extra, H)   of an encoder's output
    γ   chains              a head for each layer of labels, the outermost first. That one is given
                            the intent, and each other the states of the layer above it.
        intents             a head for a whole text, or None. It is given the first chain's states.

    clock: the summed weights of the steps so far, by which each Block averages itself
    """

    def __init__(self, int hidden, int n_dense, int n_extra, FrozenRows frozen=None):
        self.hidden = hidden
        self.H = H = padded(hidden)
        self.frozen = frozen or FrozenRows.quantise(np.zeros(0, np.uint64), np.zeros((0, H)))
        self.table, self.theta = Table(), Block(np.zeros((0, H)))
        self.bias, self.mixing = Block(np.zeros((1, H))), Block(np.eye(H))
        self.projections = Block(np.zeros((n_dense, H)))
        self.encoder_projection = Block(np.zeros((n_extra, H)))
        self.chains = []

    @property
    def heads(self):
        return [*self.chains, self.intents] if self.intents else self.chains

    @property
    def blocks(self):
        """All but `theta`, which grows."""
        own = [getattr(self, name) for name in INPUT_PARTS]
        return own + [getattr(head, name) for head in self.heads for name in HEAD_PARTS]

    def check(self, int n_dense):
        """The kernels do not check their indices, so each calls this first."""
        H, K = self.H, self.chains[0].K
        for name, n_rows in zip(INPUT_PARTS, (1, H, n_dense, self.encoder_projection.n_rows)):
            check_shape(getattr(self, name), name, (n_rows, H, 1))
        self.chains[0].check(H, self.intents.K if self.intents else 0)
        for head in self.heads[1:]:
            head.check(H, K)
        if any([head.K != K for head in self.chains]):
            raise ValueError("The layers differ in their states")
        if self.table.capacity > self.theta.n_rows or not (
            H == self.theta.width == self.frozen.rows.shape[1]
        ):
            raise ValueError("The rows of θ do not fit their table or the hidden units")

    def averaged(self):
        """A snapshot with the average of each of the `blocks`.

        `theta` is too large to copy, so it is shared, and is to be averaged as it is read.
        """
        cdef Parameters other = Parameters.__new__(Parameters)
        other.hidden, other.H, other.clock = self.hidden, self.H, self.clock
        other.table, other.theta, other.frozen = self.table, self.theta, self.frozen
        other.chains = [head.averaged(self.clock) for head in self.chains]
        other.intents = self.intents and self.intents.averaged(self.clock)
        return with_averages(other, self, INPUT_PARTS, self.clock)

    def reserve(self, int n_rows):
        """Make room for that many more learned rows."""
        size, old = self.table.size, self.theta
        if size + n_rows > self.table.capacity:
            capacity = 2 * (size + n_rows)
            self.theta = Block(old.values[:size], old.squares[:size], old.lags[:size], capacity)
            self.table = Table(self.table.keys(), capacity)


cdef check_shape(Block block, str name, tuple shape):
    """shape: its rows, their width, and AdaGrad's sums for each"""
    if (block.n_rows, block.width, block.squares.shape[1]) != shape:
        raise ValueError(f"The weights' {name} does not fit the features and labels")


cdef with_averages(copy, source, tuple names, double clock):
    for name in names:
        block = getattr(source, name)
        setattr(copy, name, Block(block.average(clock), block.squares))
    return copy
