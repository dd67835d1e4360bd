"""python-crfsuite's feature dicts, as hashed keys and weights.

    {"a": "x"}          the feature a:x
    {"a": 0.5}          the feature a, with that weight. True is 1, and False is 0.
    {"a": ["x", "y"]}   a:x and a:y
    {"a": {"b": ...}}   the same for the name a:b
    ["x", "y"]          x and y
"""

from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint64_t

from ..kernels._table cimport mix

from collections.abc import Mapping

import numpy as np

cdef enum:
    MAX_DEPTH = 20


cdef class Features:
    cdef uint64_t[::1] keys
    cdef float[::1] weights
    cdef Py_ssize_t size

    def __init__(self):
        self.keys, self.weights = np.empty(1024, np.uint64), np.empty(1024, np.float32)

    cdef int add(self, uint64_t key, float weight) except -1:
        if not isfinite(weight):
            raise TypeError("a weight is NaN or too large")
        if self.size == self.keys.shape[0]:
            self.keys, self.weights = np.tile(self.keys, 2), np.tile(self.weights, 2)
        self.keys[self.size], self.weights[self.size] = key, weight
        self.size += weight != 0
        return 0

    cdef int read(self, uint64_t prefix, features, int depth) except -1:
        if type(features) is dict and depth < MAX_DEPTH:
            for name, value in (<dict>features).items():
                self.read_value(extended(prefix, name), value, depth)
        elif isinstance(features, (list, tuple, set, frozenset)):
            for name in sorted(features) if isinstance(features, (set, frozenset)) else features:
                self.add(extended(prefix, name), 1)
        elif isinstance(features, Mapping) and depth < MAX_DEPTH:
            self.read(prefix, dict(features), depth)
        else:
            raise TypeError(f"{features!r:.40} is not a string, a number, a list or a flat dict")
        return 0

    cdef int read_value(self, uint64_t name, value, int depth) except -1:
        if value is True or value is False:
            return self.add(name, value is True)
        if isinstance(value, (str, bytes)):
            return self.add(extended(mix(name, ord(":")), value), 1)
        if isinstance(value, (float, int)) or hasattr(value, "__float__"):
            return self.add(name, float(value))
        return self.read(mix(name, ord(":")), value, depth + 1)


cdef inline uint64_t extended(uint64_t state, name) except? 0:
    """The hash of a name so far, with more of its characters."""
    cdef Py_UCS4 character
    if not isinstance(name, str):
        if not isinstance(name, bytes):
            raise TypeError(f"the name {name!r:.40} is not a string")
        name = name.decode("utf-8", "surrogateescape")
    for character in <str>name:
        state = mix(state, <uint64_t>character)
    return state


def read_dicts(list tokens):
    """The keys and weights of all the tokens' features, and where each token's start.

    A TypeError has the fault and the token's index.
    """
    cdef Features found = Features()
    result = np.zeros(len(tokens) + 1, np.int64)
    cdef int64_t[::1] starts = result
    cdef Py_ssize_t t
    for t, features in enumerate(tokens[:starts.shape[0] - 1]):
        try:
            found.read(1, features, 0)
        except (TypeError, OverflowError) as error:
            raise TypeError(str(error), t) from None
        starts[t + 1] = found.size
    return np.array(found.keys)[:found.size], np.array(found.weights)[:found.size], result
