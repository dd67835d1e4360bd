"""Lines of JSON, as `json.dumps` writes them with ensure_ascii=False, straight to UTF-8.

A span needs no dict here, and a tagger of parts of speech has a span a token.
"""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.math cimport isnan
from libc.stdint cimport int32_t, uint32_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy, strchr, strlen

import json

import numpy as np


cdef extern from "Python.h":
    uint32_t PyUnicode_READ(int kind, const void* data, Py_ssize_t index)


cdef packed struct Row:
    int32_t start, end, label, first, stop
    double confidence  # or NaN


ROW = np.dtype(
    [*((name, "i4") for name in ("start", "end", "label", "first", "stop")), ("confidence", "f8")]
)

cdef object encode = json.JSONEncoder(ensure_ascii=False).encode
cdef const char* ESCAPED = b'"\\\b\f\n\r\t'
cdef const char* ESCAPES = b'"\\bfnrt'


cdef inline char* spell(char* out, uint32_t code) noexcept:
    """Write a character that is not plain ASCII, and return the end.

    Three of those that are escaped end a line for some readers. Half of an emoji has no UTF-8.
    """
    cdef const char* place = strchr(ESCAPED, code) if 0 < code < 0x80 else NULL
    cdef int i, n = 1 + (code >= 0x800) + (code >= 0x10000)  # the bytes after the first
    if place != NULL:
        out[0], out[1] = b"\\", ESCAPES[place - ESCAPED]
        return out + 2
    if code < 0x20 or code == 0x85 or 0x2028 <= code <= 0x2029 or 0xd800 <= code <= 0xdfff:
        return out + snprintf(out, 7, b"\\u%04x", code)
    out[0] = <char>(0xff80 >> n | code >> 6 * n)
    for i in range(1, n + 1):
        out[i] = <char>(0x80 | code >> 6 * (n - i) & 0x3f)
    return out + n + 1


cdef class Lines:
    cdef bytearray data
    cdef Py_ssize_t size

    def __cinit__(self):
        self.data = bytearray()

    def __bytes__(self):
        return PyByteArray_AS_STRING(self.data)[:self.size]

    cdef char* room(self, Py_ssize_t size) except NULL:
        if self.size + size >= len(self.data):
            PyByteArray_Resize(self.data, 2 * (self.size + size) + 1)
        return PyByteArray_AS_STRING(self.data) + self.size

    cdef inline int put(self, const char* ascii) except -1:
        cdef size_t n = strlen(ascii)
        memcpy(self.room(n), ascii, n)
        self.size += n
        return 0

    cdef int put_count(self, uint32_t count) except -1:
        if count >= 10:
            self.put_count(count // 10)
        self.room(1)[0] = <char>(48 + count % 10)
        self.size += 1
        return 0

    cdef int put_part(self, str text, Py_ssize_t start, Py_ssize_t stop, bint quotes) except -1:
        """quotes: whether it is to become a string. If not, it is JSON already."""
        cdef char* first = self.room(6 * (stop - start) + 2)
        cdef char* out = first + quotes
        cdef const void* data = PyUnicode_DATA(text)
        cdef int kind = PyUnicode_KIND(text)
        cdef uint32_t code
        cdef Py_ssize_t i
        first[0] = b'"'
        for i in range(start, stop):
            code = PyUnicode_READ(kind, data, i)
            if 0x20 <= code < 0x80 and not ((code == 0x22 or code == 0x5c) and quotes):
                out[0] = <char>code
                out += 1
            else:
                out = spell(out, code)
        out[0] = b'"'
        self.size += out + quotes - first
        return 0

    cdef int put_value(self, value) except -1:
        if type(value) is str:
            return self.put_part(value, 0, len(<str>value), True)
        cdef str written = repr(value) if type(value) is int else encode(value)
        return self.put_part(written, 0, len(written), False)

    cdef int put_fields(self, dict fields) except -1:
        cdef const char* before = b"{"
        for key, value in fields.items():
            self.put(before)
            self.put_value(<str?>key)
            self.put(b": ")
            self.put_value(value)
            before = b", "
        return 0 if fields else self.put(before)

    def add(self, dict record not None):
        self.put_fields(record)
        self.put(b"}\n")

    def add_with_spans(self, dict record not None, rows, list labels not None, str sure not None):
        """With the `spans` of its `text` as its last field. sure: the key of their confidence"""
        if rows.dtype != ROW:
            raise ValueError("The rows are not spans")
        cdef bytes packed = rows.tobytes()  # quicker than a view, which parses the type each time
        cdef const Row* spans = <const Row*><const char*>packed
        cdef str text = <str?>record["text"]
        cdef Py_ssize_t i
        cdef Row row
        self.put_fields(record)
        self.put(b', "spans": [')
        for i in range(len(rows)):
            row = spans[i]
            if not (0 <= row.label < len(labels) and 0 <= row.start <= row.end <= len(text)):
                raise IndexError("A span does not fit its text or the labels")
            self.put(b', {"start": ' if i else b'{"start": ')
            self.put_count(row.start)
            self.put(b', "end": ')
            self.put_count(row.end)
            self.put(b', "label": ')
            self.put_value(labels[row.label])
            self.put(b', "text": ')
            self.put_part(text, row.start, row.end, True)
            if not isnan(row.confidence):
                self.put(b", ")
                self.put_value(sure)
                number = f": {row.confidence!r}".encode()
                self.put(number)
            self.put(b"}")
        self.put(b"]}\n")
