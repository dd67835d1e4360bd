"""The tokens that a spaCy Tokenizer would give, with each distinct chunk split only once.

Like spaCy, it then looks at the tokens again for special cases that a chunk's edge or an infix has
hidden, such as "EE. UU.". It needs no Vocab, and forgets all that it has seen once that is large.
"""

from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_INCREF, PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from ...kernels._table cimport Table, hash_string, mix
from ...kernels._vector cimport prefetch
from ._rules cimport Rules

import threading

import numpy as np

from ...kernels._table import hash_prefixes


cdef extern from "Python.h" nogil:
    Py_UCS4 PyUnicode_READ(int kind, const void* data, Py_ssize_t index)
    int Py_UNICODE_ISSPACE(Py_UCS4 character)

cdef enum:
    CHUNK_BYTES = 80  # roughly what remembering one costs, and a word besides its characters
    WORD_BYTES = 200
    AHEAD = 8  # chunks, whose entries are being fetched
    LONG = 20_000  # characters, for which it pays to let go of the GIL


cdef struct Word:
    uint64_t key  # as `hash_strings` gives it
    PyObject* handle  # the one in `Seen.handles`
    int32_t length
    uint8_t opens_case  # of the second look
    uint8_t has_norm, is_in_vocab


cdef struct Token:
    int32_t word
    int32_t start


cdef struct Chunk:
    uint64_t key  # a hash of its characters
    int32_t start, end, number


cdef struct Text:
    const void* data
    int kind
    Py_ssize_t size, n_chunks, n_tokens, n_matches
    Chunk* chunks
    Token* tokens  # with room for one a character


cdef struct Match:
    int32_t first, stop  # tokens that may spell a special case


cdef class Buffer:
    """Memory that grows."""

    cdef void* data
    cdef size_t size

    cdef inline void* reserve(self, size_t size) except NULL:
        cdef void* grown
        if size >= self.size:
            grown = PyMem_Realloc(self.data, 2 * size + 1024)
            if grown == NULL:
                raise MemoryError()
            self.data, self.size = grown, 2 * size + 1024
        return self.data

    def __dealloc__(self):
        PyMem_Free(self.data)


cdef class Texts:
    """Some strings, and the memory for their chunks and tokens."""

    cdef list strings
    cdef Buffer memory
    cdef Text* each
    cdef Py_ssize_t n, size

    def __init__(self, list strings):
        self.strings, self.n, self.memory = [], len(strings), Buffer()
        for text in strings:
            if not isinstance(text, str):
                raise TypeError(f"A text must be a string, not {type(text).__name__}")
            if len(text) >= 2**30:
                raise ValueError(f"A text must have under 2**30 characters, not {len(text):,}")
            text = str.__str__(text)
            self.strings.append(text)
            self.size += len(text)
        self.each = <Text*>self.memory.reserve(
            self.n * sizeof(Text) + (self.size + 1) * sizeof(Chunk) + self.size * sizeof(Token)
        )
        cdef Chunk* chunks = <Chunk*>(self.each + self.n)
        cdef Token* tokens = <Token*>(chunks + self.size + 1)
        cdef Py_ssize_t i
        for i, text in enumerate(self.strings):
            self.each[i] = Text(
                PyUnicode_DATA(text), PyUnicode_KIND(text), len(text), 0, 0, 0, chunks, tokens
            )
            tokens += self.each[i].size


cdef Py_ssize_t find_chunks(const Text* text) noexcept nogil:
    """One space after a chunk of other characters belongs to none.

    Words are too short for a branch at their ends to be predicted, so there is no branch.
    """
    cdef Py_ssize_t i, n = 0, size = text.size
    cdef Chunk* chunks = text.chunks
    cdef const void* data = text.data
    cdef int kind = text.kind
    cdef Py_UCS4 character
    cdef int32_t start = 0, is_space, was_space = 1, skipped = 0, was_skipped = 1, opens
    cdef uint64_t key = 0
    for i in range(size):
        character = PyUnicode_READ(kind, data, i)
        is_space = Py_UNICODE_ISSPACE(character) != 0
        skipped = (character == " ") & (was_space ^ 1)
        opens = (is_space ^ was_space) | was_skipped
        chunks[n] = Chunk(key, start, i, -1)
        n += opens & (was_skipped ^ 1)
        start += (i - start) & -opens
        key = mix(key & <uint64_t><int64_t>(opens - 1), <uint64_t>character)
        was_space, was_skipped = is_space, skipped
    chunks[n] = Chunk(key, start, size, -1)
    return n + (was_skipped ^ 1)


cdef inline void fill(list items, Py_ssize_t i, item) noexcept:
    """A place in a new list."""
    Py_INCREF(item)
    PyList_SET_ITEM(items, i, item)


cdef Table with_room(Table table):
    return table if table.size < table.capacity else Table(table.keys(), 4 * table.capacity)


cdef class Seen:
    """The chunks and the words so far. Entries are only ever added."""

    cdef Table chunks, words
    cdef Buffer ends  # chunk i's pieces are pieces[ends[i]:ends[i + 1]]
    cdef Buffer pieces  # the numbers of words
    cdef Buffer facts  # a Word for each
    cdef list texts, norms
    cdef list handles  # for Docs: a word's key if the Vocab has it for good, else its text
    cdef Py_ssize_t size

    def __init__(self):
        self.chunks, self.words = Table(None, 4096), Table(None, 4096)
        self.ends, self.pieces, self.facts = Buffer(), Buffer(), Buffer()
        (<int32_t*>self.ends.reserve(sizeof(int32_t)))[0] = 0
        self.texts, self.norms, self.handles = [], [], []

    cdef int32_t add_word(self, piece, Table openings) except -1:
        text, norm = piece if type(piece) is tuple else (piece, None)
        cdef uint64_t key = hash_string(text), entry = key
        if norm is not None:
            self.add_word(text, openings)  # which `spell` finds by its key
            entry = mix(mix(1, key), hash_string(norm))
        cdef int32_t word = self.words.get(entry)
        if word < 0:
            self.words, word = with_room(self.words), self.words.size
            (<Word*>self.facts.reserve((word + 1) * sizeof(Word)))[word] = Word(
                key,
                <PyObject*>text,
                len(text),
                openings.get(mix(0, key)) >= 0,
                norm is not None,
                False,
            )
            self.texts.append(text)
            self.norms.append(norm)
            self.handles.append(text)
            self.words.put(entry)
            self.size += WORD_BYTES + 4 * len(text)
        return word

    cdef int32_t add_chunk(self, uint64_t key, list pieces, Table openings) except -1:
        cdef int32_t chunk = self.chunks.size
        cdef int32_t* ends = <int32_t*>self.ends.reserve((chunk + 2) * sizeof(int32_t))
        cdef int32_t end = ends[chunk]
        cdef int32_t* words = <int32_t*>self.pieces.reserve((end + len(pieces)) * sizeof(int32_t))
        for piece in pieces:
            words[end] = self.add_word(piece, openings)
            end += 1
        ends[chunk + 1], self.chunks = end, with_room(self.chunks)
        self.size += CHUNK_BYTES + 8 * len(pieces)
        return self.chunks.put(key)


cdef class Tokens:
    """Those of some texts, end to end: their `keys`, `starts` and `ends` in their own text.

    lengths: how many each text has
    """

    cdef readonly object keys, starts, ends
    cdef readonly list lengths
    cdef Seen seen

    def spell(self, list keys):
        cdef list texts = []
        cdef int32_t word
        for key in keys:
            word = self.seen.words.get(key)
            if word < 0:
                raise KeyError(key)
            texts.append(self.seen.texts[word])
        return texts


cdef class Splitter:
    """By a tokenizer's `Patterns`, for any number of threads.

    max_size: roughly the bytes that it may keep between calls
    longest: of a chunk that is split, if not 0. The rules take time by the square of its length.
    """

    cdef Rules rules
    cdef Table prefixes, phrases  # of the tokens that a special case has without special cases
    cdef Seen seen
    cdef object lock
    cdef public Py_ssize_t max_size
    cdef Py_ssize_t longest

    def __init__(self, patterns, Py_ssize_t max_size=64 << 20, Py_ssize_t longest=0):
        self.rules, self.seen, self.lock = Rules(patterns), Seen(), threading.Lock()
        self.max_size, self.longest, self.prefixes = max_size, longest, Table()
        cdef Texts texts = Texts([
            string for string in self.rules.cases
            if not patterns.faster_heuristics or " " in string or self.rules.may_split(string)
        ])
        self.by_chunk(texts, {})
        keys, lengths = [], []
        cdef Text text
        for text in texts.each[:texts.n]:
            lengths += [text.n_tokens] if text.n_tokens else []
            keys += [self.fact(text.tokens[t]).key for t in range(text.n_tokens)]
        hashes = hash_prefixes(np.array(keys, np.uint64), np.array(lengths, np.int32))
        self.prefixes = Table(hashes)
        self.phrases, self.seen = Table(hashes[np.cumsum(lengths, dtype=np.intp) - 1]), Seen()

    @property
    def size(self):
        return self.seen.size

    def split(self, list strings):
        cdef Tokens result = Tokens()
        cdef Texts texts = Texts(strings)
        cdef Py_ssize_t i, t, n = 0
        cdef uint64_t[::1] keys
        cdef int32_t[::1] starts, ends
        cdef Token token
        with self.lock:
            result.seen = self.tokenize(texts)
            result.lengths = [texts.each[i].n_tokens for i in range(texts.n)]
            keys = result.keys = np.empty(sum(result.lengths), np.uint64)
            starts = result.starts = np.empty(len(keys), np.int32)
            ends = result.ends = np.empty(len(keys), np.int32)
            with nogil:
                for i in range(texts.n):
                    for t in range(texts.each[i].n_tokens):
                        token = texts.each[i].tokens[t]
                        keys[n], starts[n] = self.fact(token).key, token.start
                        ends[n] = token.start + self.fact(token).length
                        n += 1
        return result

    def for_doc(self, text, strings):
        """A Doc's `words` and `spaces`, and (index, norm) for the tokens that have their own.

        strings: always the same StringStore, or None while what is added to it would not last
        """
        cdef Texts texts = Texts([text])
        cdef list words, spaces, norms = []
        cdef Py_ssize_t t, n, following
        cdef Token* tokens
        cdef Word* word
        cdef Seen seen
        with self.lock:
            seen = self.tokenize(texts)
            tokens, n = texts.each.tokens, texts.each.n_tokens
            for t in range(n):
                word = self.fact(tokens[t])
                if not word.is_in_vocab and strings is not None:
                    handle = seen.handles[tokens[t].word] = strings.add(<object>word.handle)
                    word.handle, word.is_in_vocab = <PyObject*>handle, True
                if word.has_norm:
                    norms.append((t, seen.norms[tokens[t].word]))
                prefetch(word.handle)
            words, spaces = PyList_New(n), PyList_New(n)
            for t in range(n):
                word = self.fact(tokens[t])
                following = tokens[t + 1].start if t + 1 < n else texts.size
                fill(words, t, <object>word.handle)
                fill(spaces, t, tokens[t].start + word.length < following)
        return words, spaces, norms

    cdef inline Word* fact(self, Token token) noexcept nogil:
        return <Word*>self.seen.facts.data + token.word

    cdef Seen tokenize(self, Texts texts):
        """Write the texts' tokens, and return what their words are numbers in."""
        if self.seen.size > self.max_size:
            self.seen = Seen()
        self.by_chunk(texts, self.rules.cases)
        cdef Py_ssize_t i
        for i in range(texts.n):
            if texts.each[i].n_matches:
                self.apply_cases(texts.strings[i], texts.each + i)
        return self.seen

    cdef int by_chunk(self, Texts texts, dict cases) except -1:
        """Only chunks that are new need the GIL."""
        if texts.size < LONG:
            self.look_up(texts)
        else:
            with nogil:
                self.look_up(texts)
        cdef Py_ssize_t i, k
        cdef Chunk* chunk
        for i in range(texts.n):
            for k in range(texts.each[i].n_chunks):
                chunk = texts.each[i].chunks + k
                if chunk.number < 0:
                    chunk.number = self.learn(texts.strings[i], chunk[0], cases)
        if texts.size < LONG:
            self.write_tokens(texts)
        else:
            with nogil:
                self.write_tokens(texts)
        return 0

    cdef void look_up(self, Texts texts) noexcept nogil:
        cdef Chunk* chunks = texts.each.chunks if texts.n else NULL
        cdef Py_ssize_t i, n = 0
        for i in range(texts.n):
            texts.each[i].chunks = chunks + n
            texts.each[i].n_chunks = find_chunks(texts.each + i)
            n += texts.each[i].n_chunks
        for i in range(-AHEAD, n):
            if i + AHEAD < n:
                self.seen.chunks.prefetch_key(chunks[i + AHEAD].key)
            if i >= 0:
                chunks[i].number = self.seen.chunks.get(chunks[i].key)
                prefetch(<int32_t*>self.seen.ends.data + max(chunks[i].number, 0))

    cdef int32_t learn(self, str text, Chunk chunk, dict cases) except -1:
        cdef int32_t number = self.seen.chunks.get(chunk.key)  # it may have come since `look_up`
        if number >= 0:
            return number
        string = text[chunk.start:chunk.end]
        pieces = [string] if 0 < self.longest < len(string) else self.rules.split(string, cases)
        return self.seen.add_chunk(chunk.key, pieces, self.prefixes)

    cdef int write_tokens(self, Texts texts) except -1 nogil:
        cdef const int32_t* ends = <int32_t*>self.seen.ends.data
        cdef const int32_t* pieces = <int32_t*>self.seen.pieces.data
        cdef const Word* facts = <Word*>self.seen.facts.data
        cdef Py_ssize_t i, k, piece, start, n
        cdef Text* text
        cdef Chunk chunk
        for i in range(texts.n):
            text, n = texts.each + i, 0
            for k in range(text.n_chunks):
                if k + AHEAD < text.n_chunks:
                    prefetch(pieces + ends[text.chunks[k + AHEAD].number])
                chunk = text.chunks[k]
                start = chunk.start
                for piece in range(ends[chunk.number], ends[chunk.number + 1]):
                    if not 0 < facts[pieces[piece]].length <= chunk.end - start:
                        with gil:
                            raise ValueError(
                                f"The rules cannot split {texts.strings[i][start:chunk.end]!r:.80}"
                            )
                    text.tokens[n] = Token(pieces[piece], start)
                    start += facts[pieces[piece]].length
                    n += 1
            text.n_tokens = n
            text.n_matches = self.find_cases(text, NULL)
        return 0

    cdef Py_ssize_t find_cases(self, const Text* text, Match* out) noexcept nogil:
        """Count the runs that may spell a special case, and write them unless `out` is NULL."""
        cdef Py_ssize_t t, i, n = 0
        cdef uint64_t state
        for t in range(text.n_tokens):
            if self.fact(text.tokens[t]).opens_case:
                state = 0
                for i in range(t, text.n_tokens):
                    state = mix(state, self.fact(text.tokens[i]).key)
                    if self.prefixes.get(state) < 0:
                        break
                    if self.phrases.get(state) >= 0:
                        if out != NULL:
                            out[n] = Match(t, i + 1)
                        n += 1
        return n

    cdef int apply_cases(self, str string, Text* text) except -1:
        """Longest and then leftmost first. Even a run that loses blocks those that end in it."""
        cdef Buffer spare = Buffer()
        cdef Match* matches = <Match*>spare.reserve(text.n_matches * sizeof(Match))
        cdef Token* tokens = text.tokens
        cdef Py_ssize_t i, t, stop, at, done = 0, n = self.find_cases(text, matches)
        cdef set covered = set()
        cdef list chosen = []
        runs = [(matches[i].first - matches[i].stop, matches[i].first) for i in range(n)]
        for length, t in sorted(runs):
            stop = t - length
            if t not in covered and stop - 1 not in covered:
                at = tokens[stop - 1].start + self.fact(tokens[stop - 1]).length
                pieces = self.rules.cases.get(string[tokens[t].start:at])
                if pieces is not None:
                    chosen.append((t, stop, pieces))
            covered.update(range(t, stop))
        if not chosen:
            return 0
        cdef Token* mended = <Token*>spare.reserve(text.size * sizeof(Token))
        n = 0
        for t, stop, pieces in [*sorted(chosen), (text.n_tokens, text.n_tokens, ())]:
            for i in range(done, t):
                mended[n] = tokens[i]
                n += 1
            at, done = tokens[t].start if pieces else 0, stop
            for piece in pieces:
                mended[n] = Token(self.seen.add_word(piece, self.prefixes), at)
                at += self.fact(mended[n]).length
                n += 1
        for i in range(n):
            tokens[i] = mended[i]
        text.n_tokens = n
        return 0
