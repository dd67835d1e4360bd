from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from ._table cimport Table, mix
from ._vector cimport Arena


cdef enum:
    # Flags of a word.
    SPACE = 1
    PARAGRAPH = 2
    SEEKS_MENTIONS = 4
    LINE_BREAK = 8
    # The entry of `Words` that is no word.
    OUTSIDE = 0
    # A token's place in a lexicon's match.
    UNMATCHED = 0
    FIRST = 1
    INNER = 2
    LAST = 3
    ONLY = 4
    # Kinds of view.
    OFFSET = 0
    BAG = 1
    MENTION = 2
    EVERY_KIND = 7  # a bit for each
    # How many other mentions a token sees on each side.
    MENTIONS = 4
    # The tokens that are scored together. Their activations stay in the first cache.
    CHUNK = 32


cdef struct View:  # which words a token looks at, and the runs of templates that it reads there
    int32_t kind, low, high
    int32_t first_feature, end_feature
    int32_t first_dense, end_dense


cdef struct Feature:  # of one word
    uint64_t seed  # the template's hash
    int64_t column  # of the word's attributes


cdef struct Dense:  # a template that reads a vector
    int32_t in_word  # where that starts among the word's vectors
    int32_t in_input  # and in the token's dense input
    int32_t width


cdef struct TokenTemplate:  # a conjunction, or one attribute of a token
    uint64_t seed
    int32_t first_part, end_part


cdef struct Part:
    int32_t of_token  # else of its word
    int32_t column
    int32_t offset
    int32_t is_flag  # a template of this part alone, which gives no feature for a value of 0


cdef struct Link:
    int32_t word
    int32_t view
    float weight


cdef class Words:
    cdef readonly Table table
    cdef readonly uint64_t[:, ::1] attributes
    cdef readonly float[:, ::1] vectors
    cdef readonly uint8_t[::1] flags
    cdef int16_t[:, :, ::1] rows
    cdef uint64_t[::1] stamps


cdef class Batch:
    cdef Arena arena
    cdef readonly Words words
    cdef readonly int n_tokens, n_inputs, n_sequences, n_texts
    cdef readonly object bounds
    cdef int32_t* starts  # the same
    cdef int32_t* text  # (sequences,) the document of each, among all that were given
    cdef int32_t* sizes  # (texts,) in tokens
    cdef int32_t* word
    cdef int32_t* origin
    cdef int32_t* first
    cdef int32_t* last
    cdef int32_t* document
    cdef int32_t* before
    cdef int32_t* after
    cdef uint64_t* attributes
    cdef int n_attributes
    cdef const uint64_t[::1] listed_keys
    cdef const float[::1] listed_weights
    cdef const int64_t[::1] listed_starts  # (tokens + 1,)
    cdef readonly int max_listed  # at one token
    cdef uint8_t* is_withheld  # for each of `words`, or NULL for none

    cdef inline uint64_t* attribute(self, size_t t, int column) noexcept nogil:
        return self.attributes + t * self.n_attributes + column

    cdef inline bint has_beside(self, int t, int offset) noexcept nogil:
        return self.first[t] <= t + offset < self.last[t]

    cdef inline int32_t beside(self, int t, int offset) noexcept nogil:
        """The word that far from token t."""
        return self.word[t + offset] if self.has_beside(t, offset) else OUTSIDE

    cdef inline void all_beside(self, int start, int n, int offset, int32_t* out) noexcept nogil:
        """The same for n tokens, in a loop that compilers vectorise. OUTSIDE is 0."""
        cdef const int32_t* word = self.word
        cdef const int32_t* first = self.first + start
        cdef const int32_t* last = self.last + start
        cdef Py_ssize_t i, at = start + offset
        cdef int32_t t
        memset(out, 0, n * sizeof(int32_t))
        for i in range(max(-at, 0), min(self.n_tokens - at, n)):
            t = <int32_t>at + <int32_t>i
            out[i] = word[at + i] & -(<int32_t>(t >= first[i]) & <int32_t>(t < last[i]))

    cdef inline bint seeks_mentions(self, int t) noexcept nogil:
        return self.words.flags[self.word[t]] & SEEKS_MENTIONS != 0


cdef class Extractor:
    cdef const View[::1] views
    cdef const Feature[::1] features
    cdef const Dense[::1] dense
    cdef const TokenTemplate[::1] token_templates
    cdef const Part[::1] parts
    cdef public list lexicons
    cdef public bint splits_lines
    cdef bint has_line_starts
    cdef int kinds  # of its views, a bit for each
    cdef int phrase_column
    cdef readonly int n_views, n_token_templates, n_dense_templates, n_lexicons, n_given
    cdef readonly int n_dense, max_links, max_keys

    cdef void lay_out(self, Batch batch, const uint64_t[:, :] tokens) noexcept nogil
    cdef void read_attributes(self, Batch batch, const uint64_t[:, :] tokens) noexcept nogil
    cdef int link_mentions(self, Batch batch, int32_t* latest) except -1
    cdef int mark(self, Batch batch, int lexicon, float hidden, uint64_t seed) except -1
    cdef int links(self, Batch batch, int t, int kinds, Link* out) noexcept nogil
    cdef int word_keys(self, Words words, int word, int view, uint64_t* out) noexcept nogil
    cdef void template_keys(
        self, Batch batch, int template, int start, int n, uint64_t* out
    ) noexcept nogil
    cdef int token_keys(self, Batch batch, int t, uint64_t* out) noexcept nogil


cdef inline uint32_t draw(uint64_t* state) noexcept nogil:
    """A uniform 32-bit number from a linear congruential generator's top half."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return state[0] >> 32
