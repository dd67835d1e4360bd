"""What is read from a new word's characters. Saved models depend on each function exactly.

A hash is that which `hash_strings` gives the substring, without making it.
"""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport uint8_t, uint64_t

from ...kernels._features cimport LINE_BREAK, PARAGRAPH, SEEKS_MENTIONS, SPACE
from ...kernels._table cimport mix

import re
from unicodedata import category

import numpy as np

cdef enum:
    LONGEST = 200

MAX_CHARACTERS = LONGEST  # of a word that patterns and shapes read

cdef object replace_digits = re.compile(r"\d").sub


def zero_digits(list texts):
    cdef list words = []
    cdef str text
    cdef Py_UCS4 character
    for text in texts:
        for character in text:
            if character.isdecimal():
                text = replace_digits("0", text)
                break
        words.append(text)
    return words


def lower_all(list words):
    return [word.lower() for word in words]


def shape(str word not None):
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


def last_part(str word not None):
    """The letters and digits at its end, among its last 50 characters."""
    cdef Py_ssize_t end = len(word) - word.endswith("\n"), start = end
    while start > max(len(word) - 50, 0) and word[start - 1].isalnum():
        start -= 1
    return word[start:end]


def hash_affixes(list words, Py_ssize_t size):
    """Of each word's first `size` characters or, if that is negative, its last."""
    result = np.empty(len(words), np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef Py_ssize_t i, k, n, start
    cdef str word
    for i in range(len(words)):
        word = words[i]
        n = min(len(word), abs(size))
        start, hashes[i] = 0 if size > 0 else len(word) - n, mix(1, n)
        for k in range(start, start + n):
            hashes[i] = mix(hashes[i], <uint64_t>word[k])
    return result


def hash_ngrams(list words, Py_ssize_t size, Py_ssize_t count):
    """(words, count): of the first runs of `size` characters in <word>, and 0 past its end."""
    result = np.zeros((len(words), count), np.uint64)
    cdef uint64_t[:, ::1] hashes = result
    cdef Py_ssize_t i, start, k, n
    cdef uint64_t state
    cdef Py_UCS4 own
    cdef str word
    for i in range(len(words)):
        word = words[i]
        n = len(word)
        for start in range(min(count, n + 3 - size)):
            state = mix(1, size)
            for k in range(start, start + size):
                own = <Py_UCS4>"<" if k == 0 else <Py_UCS4>">" if k == n + 1 else word[k - 1]
                state = mix(state, <uint64_t>own)
            hashes[i, start] = state
    return result


def word_flags(list texts):
    result = np.zeros(len(texts), np.uint8)
    cdef uint8_t[::1] flags = result
    cdef Py_ssize_t i
    cdef str text
    for i in range(len(texts)):
        text = texts[i]
        if text.isspace():
            flags[i] = SPACE | LINE_BREAK * (text.splitlines() != [text])
            flags[i] |= PARAGRAPH * (text.count("\n") > 1)
        elif text and text[0].isalpha() and not text.islower():
            flags[i] = SEEKS_MENTIONS
    return result
