"""Splits one chunk, a run of characters that are all white space or none, by a Tokenizer's rules.

spaCy describes the method: https://spacy.io/usage/linguistic-features#how-tokenizer-works
"""

from ..spelling import cuts_as_written, normalise
from . import gates

cdef uint32_t ASTRAL = gates.ASTRAL, EDGE = gates.EDGE

# Past these limits we leave spaCy's tokens, since its rules take time by the square of a length.
cdef enum:
    LONGEST_SUFFIX = 256
    LONGEST_WHOLE = 2048  # of a URL, or of a match of `token_match`
    MAX_PEELS = 64  # after which the rest of a chunk is split STRETCH characters at a time
    STRETCH = 64


cdef class Rule:
    """A function that searches a string, which is called only where it could find something."""

    def __init__(self, function):
        gate = gates.gate_of(function)
        self.function, self.has_gate = function, gate is not None
        if self.has_gate:
            self.gate = gate

    cdef object apply(self, str string):
        if not self.has_gate:
            return self.function(string) if self.function is not None else None
        cdef Py_ssize_t at = 0
        cdef Py_UCS4 character
        cdef uint32_t own, before = EDGE
        for character in string:
            own = min(<uint32_t>character, ASTRAL)
            if self.gate[before, 0] & self.gate[own, 1]:
                return self.function(string, at)
            before, at = own, at + 1
        return self.function(string, at) if self.gate[before, 0] & self.gate[EDGE, 1] else None

    cdef Py_ssize_t length(self, str string) except -1:
        match = self.apply(string)
        return 0 if match is None else match.end() - match.start()


cdef class Rules:
    """cases: the pieces of each special case"""

    def __init__(self, patterns):
        self.prefix, self.suffix = Rule(patterns.prefix_search), Rule(patterns.suffix_search)
        self.infix, self.cases = Rule(patterns.infix_finditer), patterns.cases
        self.token_match, self.url_match = patterns.token_match, patterns.url_match

    def may_split(self, str string):
        """Whether any rule finds something in it."""
        return bool(
            self.prefix.length(string) or self.suffix.length(string)
            or list(self.infix.apply(string) or ())
        )

    cpdef list split(self, str chunk, dict cases):
        """Where its normal spelling would be split, so that text that looks alike is cut alike."""
        cdef str normal = chunk if chunk.isascii() or chunk in cases else normalise(chunk)
        if normal == chunk or normal.isspace():
            return self.peel(chunk, cases)
        cdef list pieces = self.peel(normal, cases), written = []
        cdef Py_ssize_t start = 0
        texts = [piece[0] if type(piece) is tuple else piece for piece in pieces]
        for piece, end in zip(pieces, cuts_as_written(chunk, texts)):
            if end > start:
                text, start = chunk[start:end], end
                written.append((text, piece[1]) if type(piece) is tuple else text)
        return written

    cdef list peel(self, str chunk, dict cases):
        """Peel a prefix and a suffix at a time, until the rest is a special case or has none."""
        cdef list head = [], tail = []
        cdef Py_ssize_t start, end, size, n_peels = 0
        while chunk and chunk not in cases:
            n_peels += 1
            if n_peels > MAX_PEELS and len(chunk) > STRETCH:
                for start in range(0, len(chunk), STRETCH):
                    head += self.peel(chunk[start:start + STRETCH], cases)
                return head + tail[::-1]
            size, start = len(chunk), self.prefix.length(chunk)
            if 0 < start < size and chunk[start:] in cases:
                end = size
            else:
                end = size - self.suffix.length(chunk[max(start, size - LONGEST_SUFFIX):])
                if 0 < end < size and chunk[:end] in cases:
                    start = 0
            if end - start == size or (
                self.token_match and size <= LONGEST_WHOLE and self.token_match(chunk)
            ):
                break
            if start:
                head.append(chunk[:start])
            if end < size:
                tail.append(chunk[end:])
            chunk = chunk[start:end]
        if chunk:
            head += cases[chunk] if chunk in cases else self.split_inside(chunk)
        return head + tail[::-1]

    cdef bint is_whole(self, str string) except -1:
        return len(string) <= LONGEST_WHOLE and bool(
            (self.token_match and self.token_match(string))
            or (self.url_match and self.url_match(string))
        )

    cdef list split_inside(self, str string):
        cdef list cuts = [0]
        for match in self.infix.apply(string) or ():
            if match.start():
                cuts += match.start(), match.end()
        if len(cuts) == 1 or self.is_whole(string):
            return [string]
        cuts.append(len(string))
        return [string[a:b] for a, b in zip(cuts, cuts[1:]) if a < b]
