"""Spans as JSON, without a dict for each: a tagger of parts of speech has a span a token."""

from libc.math cimport isnan
from libc.stdint cimport int32_t

from json.encoder import encode_basestring

import numpy as np


cdef packed struct Row:
    int32_t start, end, label, first, stop
    double confidence  # or NaN


ROW = np.dtype(
    [*((name, "i4") for name in ("start", "end", "label", "first", "stop")), ("confidence", "f8")]
)


def spans_as_json(str text, rows, list labels, str sure):
    """As `json.dumps` writes them with ensure_ascii=False. sure: the confidence's key"""
    if rows.dtype != ROW:
        raise ValueError("The rows are not spans")
    cdef bytes packed = rows.tobytes()  # quicker than a view, which parses the type each time
    cdef const Row* spans = <const Row*><const char*>packed
    cdef list parts = []
    cdef Row row
    cdef str label, words, last
    cdef object quoted = encode_basestring
    for row in spans[:len(packed) // sizeof(Row)]:
        if not 0 <= row.label < len(labels):
            raise IndexError(row.label)
        label, words = quoted(labels[row.label]), quoted(text[row.start:row.end])
        last = "" if isnan(row.confidence) else f', "{sure}": {row.confidence!r}'
        parts.append(
            f'{{"start": {row.start}, "end": {row.end}, "label": {label}, "text": {words}{last}}}'
        )
    return f"[{', '.join(parts)}]"
