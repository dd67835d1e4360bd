"""What is read from a new word's characters. Saved models depend on each function exactly."""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData

from ...kernels._features cimport LINE_BREAK, PARAGRAPH, SEEKS_MENTIONS, SPACE
from ...kernels._table cimport mix

from unicodedata import category

import numpy as np

cdef enum:
    LONGEST = 200

MAX_CHARACTERS = LONGEST  # of a word that patterns and shapes read


cpdef str without_digits(str text):
    """With each as 0."""
    cdef Py_UCS4 character
    for character in text:
        if character.isdecimal():
            return "".join(["0" if own.isdecimal() else own for own in text])
    return text


cpdef str shape(str word):
    """Each run of capitals as X, of small letters as x, and of caseless letters as a."""
    cdef Py_UCS4 classes[LONGEST]
    cdef Py_UCS4 own
    cdef Py_ssize_t i, n = 0
    for i in range(min(len(word), LONGEST)):
        own = word[i]
        if own > 127 and category(own).startswith("M"):  # accents and vowel signs
            continue
        if own.isupper():
            own = "X"
        elif own.islower():
            own = "x"
        elif own.isalpha():
            own = "a"
        if n == 0 or own != classes[n - 1]:
            classes[n] = own
            n += 1
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, classes, n)


cpdef str last_part(str word):
    """The letters and digits at its end, among its last 50 characters."""
    cdef Py_ssize_t end = len(word) - word.endswith("\n"), start = end
    while start > max(len(word) - 50, 0) and word[start - 1].isalnum():
        start -= 1
    return word[start:end]


cdef void hash_ngrams(str word, Py_ssize_t size, Py_ssize_t count, uint64_t* out) noexcept:
    """Of the first `count` runs of `size` characters in <word>, and 0 past its end."""
    cdef Py_ssize_t start, k, n = len(word)
    cdef Py_UCS4 own
    for start in range(count):
        out[start] = 0
    for start in range(min(count, n + 3 - size)):
        out[start] = mix(1, size)
        for k in range(start, start + size):
            own = <Py_UCS4>"<" if k == 0 else <Py_UCS4>">" if k == n + 1 else word[k - 1]
            out[start] = mix(out[start], <uint64_t>own)


cdef uint8_t flags_of(str text) except? 255:
    if text.isspace():
        return (
            SPACE | LINE_BREAK * (text.splitlines() != [text]) | PARAGRAPH * (text.count("\n") > 1)
        )
    return SEEKS_MENTIONS if text and text[0].isalpha() and not text.islower() else 0


def word_flags(list texts):
    return np.array([flags_of(text) for text in texts], np.uint8)
