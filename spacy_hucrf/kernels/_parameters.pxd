from ._rows cimport Block, FrozenRows
from ._table cimport Table


cdef class Head:
    cdef readonly int hidden, H, K, Kp
    cdef public Block V, transitions, start, end, label_bias, given


cdef class Parameters:
    cdef readonly int hidden, H
    cdef public Table table
    cdef public FrozenRows frozen
    cdef public Block theta, bias, mixing, projections, encoder_projection
    cdef public list chains
    cdef public Head intents
    cdef public double clock
