from ._rows cimport Block, FrozenRows
from ._table cimport Table


cdef class Parameters:
    cdef readonly int hidden, H, K, Kp
    cdef public Table table
    cdef public FrozenRows frozen
    cdef public Block theta, bias, mixing, projections, encoder_projection
    cdef public Block V, transitions, start, end, label_bias
    cdef public double clock
