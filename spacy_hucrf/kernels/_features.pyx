"""From tokens to the keys of their active features.

Most templates look at one word, so they are grouped into views: "the word at -1", "the words at
-14..-1", "the words after this word's other mentions". A token is linked to words through views.
Training expands each link into feature keys; tagging adds one row a link, summed ahead of time.
What is left has a key for each token: conjunctions, and attributes of a token and not of its word.
"""

from libc.math cimport sqrtf
from libc.string cimport memcpy

from ._vector cimport prefetch

import numpy as np

from ._vector import aligned_zeros

SPACE_FLAG, PARAGRAPH_FLAG = SPACE, PARAGRAPH
OFFSET_VIEW, BAG_VIEW, MENTION_VIEW = OFFSET, BAG, MENTION
MATCH_STARTS = FIRST, ONLY

# The structs of _features.pxd, for numpy.
VIEW = np.dtype([
    (name, "i4") for name in
    ("kind", "low", "high", "first_feature", "end_feature", "first_dense", "end_dense")
])
FEATURE = np.dtype([("seed", "u8"), ("column", "i8")])
DENSE = np.dtype([(name, "i4") for name in ("in_word", "in_input", "width")])
TOKEN_TEMPLATE = np.dtype([("seed", "u8"), ("first_part", "i4"), ("end_part", "i4")])
PART = np.dtype([(name, "i4") for name in ("of_token", "column", "offset", "is_flag")])


cdef copy_of(const int32_t* values, int n):
    result = np.empty(n, np.int32)
    cdef int32_t[::1] out = result
    if n:
        memcpy(&out[0], values, n * sizeof(int32_t))
    return result


cdef class Words:
    """What is known of up to `capacity` word types. Entries are only ever added.

    Word OUTSIDE stands for the positions outside a sequence. Attribute 0 is the lower-cased word.
    `rows` and `stamps` belong to the scorer: a word's summed rows, and which scorer made them.
    """

    def __init__(self, int capacity, int n_attributes, int width, int n_views, int H):
        self.table = Table(np.array([2**64 - 1], np.uint64), capacity)
        self.attributes = aligned_zeros((capacity, (n_attributes + 7) // 8 * 8), np.uint64)
        self.attributes[OUTSIDE, :] = 1
        self.vectors = aligned_zeros((capacity, max(width, 1)))
        self.flags = np.zeros(capacity, np.uint8)
        self.rows = aligned_zeros((capacity, max(n_views, 1), H), np.int16)
        self.stamps = np.zeros(capacity, np.uint64)


cdef class Batch:
    """Tokens, less white space, in sequences and documents. Made by `Extractor.batch`.

    For token t: `word` is its entry in `words`, `origin` its row in the input, [first, last) its
    sequence, `before` and `after` its word's nearest other mentions in its document, or -1.
    Its `attributes` are its place in each lexicon's match, whether it starts a line if the
    templates ask, and then those that were given. 0 is also their value outside a sequence.
    """

    def list_features(self, keys, weights, starts):
        """Give token t the features keys[starts[t]:starts[t + 1]], besides its templates'."""
        sizes = np.diff(starts)
        if len(sizes) != self.n_tokens or starts[0] or (sizes < 0).any() or not (
            starts[self.n_tokens] == len(keys) == len(weights)
        ):
            raise ValueError("The listed features do not fit the tokens")
        self.listed_keys, self.listed_weights, self.listed_starts = keys, weights, starts
        self.max_listed = sizes.max(initial=0)

    def withhold(self, const uint8_t[::1] is_rare):
        """For training: no feature that reads one of these input tokens' words gets a new row."""
        if is_rare.shape[0] != self.n_inputs:
            raise ValueError("Each token needs a flag")
        self.is_withheld = <uint8_t*>self.arena.zeros(self.words.table.capacity, 1)
        cdef int t
        for t in range(self.n_tokens):
            self.is_withheld[self.word[t]] |= is_rare[self.origin[t]]

    @property
    def origins(self):
        return copy_of(self.origin, self.n_tokens)

    @property
    def entries(self):
        """Each token's `word`."""
        return copy_of(self.word, self.n_tokens)

    @property
    def token_attributes(self):
        result = np.zeros((self.n_tokens, self.n_attributes), np.uint64)
        cdef uint64_t[:, ::1] out = result
        if result.size:
            memcpy(&out[0, 0], self.attributes, result.nbytes)
        return result

    def distinct_attributes(self, int start, int stop):
        """Those columns of `words.attributes`, once for each distinct word of the tokens."""
        if not 0 <= start < stop <= self.words.attributes.shape[1]:
            raise IndexError(start, stop)
        result = np.empty((self.n_tokens, stop - start), np.uint64)
        cdef uint64_t[:, ::1] out = result
        cdef Table seen = Table(None, self.n_tokens)
        cdef int t, n = 0
        for t in range(self.n_tokens):
            if seen.put(self.word[t]) == n:
                memcpy(&out[n, 0], &self.words.attributes[self.word[t], start], 8 * (stop - start))
                n += 1
        return result[:n]

    def spread(
        self, const int32_t[::1] path, const uint64_t[:, ::1] values, const uint64_t[:, ::1] gaps
    ):
        """A row of `values[label]` for each input token.

        White space takes `gaps[the next token's label]`, or the last row of `gaps` at the end.
        """
        cdef int i, c, t = 0, width = values.shape[1]
        if path.shape[0] != self.n_tokens:
            raise ValueError("The path needs a label for each token")
        result = np.empty((self.n_inputs, width), np.uint64)
        cdef uint64_t[:, ::1] out = result
        cdef const uint64_t* row
        for i in range(self.n_inputs):
            if t == self.n_tokens:
                row = &gaps[gaps.shape[0] - 1, 0]
            elif self.origin[t] == i:
                row = &values[path[t], 0]
                t += 1
            else:
                row = &gaps[path[t], 0]
            for c in range(width):
                out[i, c] = row[c]
        return result


cdef class Extractor:
    """Compiled templates, as arrays of the structs in _features.pxd.

    lexicons: for each, a Table of all its entries' prefixes, one of its whole entries, and whether
        those are hashed by atoms, as features/lexicon.py does, or by words, as up to format 2
    phrase_column: where a word's two steps of that hash are among its attributes
    n_given: how many attributes of each token come with it
    splits_lines: whether any line break ends a sequence, and not only a paragraph's
    """

    def __init__(
        self, *, views, features, dense, token_templates, parts, list lexicons,
        int phrase_column, bint has_line_starts, int n_given,
    ):
        self.views, self.features, self.dense = views, features, dense
        self.token_templates, self.parts, self.lexicons = token_templates, parts, lexicons
        self.phrase_column, self.has_line_starts = phrase_column, has_line_starts
        self.n_given = n_given
        self.n_views, self.n_token_templates = len(views), len(token_templates)
        self.n_lexicons, self.n_dense_templates = len(lexicons), len(dense)
        self.n_dense = dense["width"].sum()
        mentions = views["kind"] == MENTION
        links = np.where(mentions, 2 * MENTIONS, views["high"] - views["low"] + 1)
        self.kinds, self.max_links = np.bitwise_or.reduce(1 << views["kind"]), links.sum()
        self.max_keys = links @ (views["end_feature"] - views["first_feature"])
        self.max_keys += self.n_token_templates

    def batch(self, Words words, const uint64_t[:, :] tokens, list lengths):
        """Lay out documents of the given lengths, or return None if `words` lacks a token.

        tokens: a row for each: the key of its word, 1 if it starts a sentence, and in the last
            columns its given attributes
        """
        cdef Py_ssize_t size = tokens.shape[0]
        if sum(lengths) != size or tokens.shape[1] < 2 + self.n_given:
            raise ValueError("The documents' lengths do not fit the tokens")
        cdef Batch batch = Batch()
        batch.words, batch.n_inputs, batch.n_texts, batch.arena = words, size, len(lengths), Arena()
        batch.word = <int32_t*>batch.arena.zeros(10 * size + 1 + batch.n_texts, sizeof(int32_t))
        batch.origin, batch.first = batch.word + size, batch.word + 2 * size
        batch.last, batch.document = batch.word + 3 * size, batch.word + 4 * size
        batch.before, batch.after = batch.word + 5 * size, batch.word + 6 * size
        batch.text, batch.starts = batch.word + 8 * size, batch.word + 9 * size
        batch.sizes = batch.starts + size + 1
        cdef Py_ssize_t i
        for i in range(batch.n_texts):
            batch.sizes[i] = lengths[i]
        for i in range(size):  # with the GIL, since other threads add to the table
            if i + 8 < size:
                words.table.prefetch_key(tokens[i + 8, 0])
            batch.word[i] = words.table.get(tokens[i, 0])
            if batch.word[i] < 0:
                return None
        with nogil:
            self.lay_out(batch, tokens)
        batch.bounds = copy_of(batch.starts, batch.n_sequences + 1)
        if self.kinds & 1 << MENTION:
            self.link_mentions(batch, batch.word + 7 * size)
        batch.n_attributes = self.n_lexicons + self.has_line_starts + self.n_given
        if batch.n_attributes:
            batch.attributes = <uint64_t*>batch.arena.zeros(size * batch.n_attributes, 8)
            for i in range(self.n_lexicons):
                self.mark(batch, i, 0, 0)
            self.read_attributes(batch, tokens)
        return batch

    cdef void lay_out(self, Batch batch, const uint64_t[:, :] tokens) noexcept nogil:
        """Drop the white space from `word` and `sizes`, and find the sequences."""
        cdef int text, s, word, flags, document, i = 0, t = 0, n_sequences = 0
        cdef int boundary = LINE_BREAK if self.splits_lines else PARAGRAPH
        cdef bint opens
        for text in range(batch.n_texts):
            opens, document = True, t
            for _ in range(batch.sizes[text]):
                word = batch.word[i]
                flags = batch.words.flags[word]
                opens = opens or tokens[i, 1] == 1 or flags & boundary != 0
                if flags & SPACE == 0:
                    batch.starts[n_sequences], batch.text[n_sequences] = t, text
                    n_sequences += opens
                    batch.word[t], batch.origin[t], batch.document[t] = word, i, document
                    opens = False
                    t += 1
                i += 1
            batch.sizes[text] = t - document
        batch.n_tokens = batch.starts[n_sequences] = t
        batch.n_sequences = n_sequences
        for s in range(n_sequences):
            for t in range(batch.starts[s], batch.starts[s + 1]):
                batch.first[t], batch.last[t] = batch.starts[s], batch.starts[s + 1]

    cdef void read_attributes(self, Batch batch, const uint64_t[:, :] tokens) noexcept nogil:
        cdef int t, i, word, first = batch.n_attributes - self.n_given
        if self.has_line_starts and batch.n_tokens < batch.n_inputs:
            for t in range(batch.n_tokens):
                if t == batch.document[t]:
                    continue
                for i in range(batch.origin[t - 1] + 1, batch.origin[t]):  # white space
                    word = batch.words.table.get(tokens[i, 0])
                    if batch.words.flags[word] & LINE_BREAK:
                        batch.attribute(t, self.n_lexicons)[0] = True
        for i in range(self.n_given):
            for t in range(batch.n_tokens):
                batch.attribute(t, first + i)[0] = (
                    1 + tokens[batch.origin[t], tokens.shape[1] - self.n_given + i]
                )

    def hide_matches(self, Batch batch, float words, float matches, uint64_t seed):
        """For training: hide the words of a share of the lexicons' matches, and a share of those.

        The first teaches a model to trust the list, and the second to do without it. Words are
        swapped for others of the batch, since a blank would itself show that there is a match.
        """
        cdef int t, lexicon
        cdef double chance = 1
        cdef uint64_t* mark
        for lexicon in range(self.n_lexicons if matches else 0):
            self.mark(batch, lexicon, matches, seed)
        for lexicon in range(self.n_lexicons):
            for t in range(batch.n_tokens):
                mark = batch.attribute(t, lexicon)
                if mark[0] == UNMATCHED:
                    continue
                if mark[0] == FIRST or mark[0] == ONLY:
                    chance = draw(&seed) / 4294967296.0
                if chance < words:
                    batch.word[t] = batch.word[draw(&seed) % batch.n_tokens]

    cdef int link_mentions(self, Batch batch, int32_t* latest) except -1:
        """Chain the mentions of each word that seeks them in a document, whatever their case."""
        cdef int t, group, n_seekers = 0
        cdef const uint64_t* lower = &batch.words.attributes[0, 0]
        cdef Py_ssize_t stride = batch.words.attributes.shape[1]
        for t in range(batch.n_tokens):
            n_seekers += batch.seeks_mentions(t)
        cdef Table seen = Table(None, 2 * n_seekers)
        with nogil:
            for t in range(batch.n_tokens):
                if t + 16 < batch.n_tokens:
                    prefetch(lower + batch.word[t + 16] * stride)
                if batch.seeks_mentions(t):
                    latest[seen.put(lower[batch.word[t] * stride] + batch.document[t])] = -1
            for t in range(batch.n_tokens):
                batch.before[t] = batch.after[t] = -1
                group = seen.get(lower[batch.word[t] * stride] + batch.document[t])
                if group >= 0:
                    batch.before[t] = latest[group]
                    if latest[group] >= 0:
                        batch.after[latest[group]] = t
                    latest[group] = t
        return 0

    cdef int mark(self, Batch batch, int lexicon, float hidden, uint64_t seed) except -1:
        """Give each token its place in a leftmost-longest match.

        hidden: the share of matches to pass over, in all lexicons alike, as if none had the entry
        """
        cdef Table prefixes, entries
        cdef bint by_atoms
        prefixes, entries, by_atoms = self.lexicons[lexicon]
        cdef int t = 0, i, end
        cdef uint64_t state
        cdef const uint64_t* word
        while t < batch.n_tokens:
            state, end = 0, t
            for i in range(t, batch.last[t]):
                word = &batch.words.attributes[batch.word[i], 0]
                if by_atoms:
                    state = state * word[self.phrase_column] + word[self.phrase_column + 1]
                else:
                    state = mix(state, word[0])
                if prefixes.get(state) < 0:
                    break
                if entries.get(state) >= 0 and (
                    mix(mix(seed, batch.first[t]), state) >> 32 >= hidden * 4294967296.0
                ):
                    end = i + 1
            batch.attribute(t, lexicon)[0] = UNMATCHED
            for i in range(t, end):
                batch.attribute(i, lexicon)[0] = (
                    ONLY if end == t + 1 else FIRST if i == t else LAST if i == end - 1 else INNER
                )
            t = max(end, t + 1)
        return 0

    cdef int links(self, Batch batch, int t, int kinds, Link* out) noexcept nogil:
        """The words that token t sees through each view of some kinds, given as a bit for each."""
        cdef int32_t others[2 * MENTIONS]
        cdef int view, i, k, n = 0, n_others = 0, first = batch.first[t], last = batch.last[t]
        cdef float weight = 0
        cdef const View* views = &self.views[0]
        cdef View own
        if kinds & self.kinds & 1 << MENTION and batch.seeks_mentions(t):
            i = batch.before[t]
            while i >= 0 and n_others < MENTIONS:
                others[n_others], i = i, batch.before[i]
                n_others += 1
            i, k = batch.after[t], n_others + MENTIONS
            while i >= 0 and n_others < k:
                others[n_others], i = i, batch.after[i]
                n_others += 1
            weight = 1 / sqrtf(max(n_others, 1))
        for view in range(self.n_views):
            own = views[view]
            if not kinds & 1 << own.kind:
                continue
            if own.kind == OFFSET:
                out[n] = Link(batch.beside(t, own.low), view, 1)
                n += 1
            elif own.kind == BAG:
                for i in range(max(first, t + own.low), min(last, t + own.high + 1)):
                    out[n] = Link(batch.word[i], view, 0.5)
                    n += 1
            else:
                for k in range(n_others):
                    out[n] = Link(batch.beside(others[k], own.low), view, weight)
                    n += 1
        return n

    cdef int word_keys(self, Words words, int word, int view, uint64_t* out) noexcept nogil:
        """The keys of a word's features in one view. An attribute of 0 gives no feature."""
        cdef int i, n = 0
        cdef const uint64_t* values = &words.attributes[word, 0]
        for i in range(self.views[view].first_feature, self.views[view].end_feature):
            out[n] = mix(self.features[i].seed, values[self.features[i].column])
            n += values[self.features[i].column] != 0
        return n

    cdef void template_keys(
        self, Batch batch, int template, int start, int n, uint64_t* out
    ) noexcept nogil:
        """A token template's keys at up to CHUNK tokens, with 0 for a lone flag that is off."""
        cdef TokenTemplate own = self.token_templates[template]
        cdef Py_ssize_t i, k, stride = batch.words.attributes.shape[1]
        cdef int32_t words[CHUNK]
        cdef const uint64_t* values
        cdef uint64_t value
        cdef Part part
        for i in range(n):
            out[i] = own.seed
        for k in range(own.first_part, own.end_part):
            part = self.parts[k]
            if part.of_token:
                for i in range(n):
                    value = 0
                    if batch.has_beside(start + i, part.offset):
                        value = batch.attribute(start + i + part.offset, part.column)[0]
                    out[i] = mix(out[i], value) if value or not part.is_flag else 0
            else:
                batch.all_beside(start, n, part.offset, words)
                values = &batch.words.attributes[0, part.column]
                for i in range(n):
                    out[i] = mix(out[i], values[words[i] * stride])

    cdef int token_keys(self, Batch batch, int t, uint64_t* out) noexcept nogil:
        """The keys that the token templates have at token t."""
        cdef int template, n = 0
        for template in range(self.n_token_templates):
            self.template_keys(batch, template, t, 1, out + n)
            n += out[n] != 0
        return n

    def expand(self, Batch batch, const int32_t[::1] tokens):
        """The keys and weights of the tokens' active features, and where each token's end."""
        cdef Py_ssize_t i, k, j, added, n = 0, size = tokens.shape[0] * self.max_keys + 1
        results = np.empty(size, np.uint64), np.ones(size, np.float32), np.empty_like(tokens)
        cdef uint64_t[::1] keys = results[0]
        cdef float[::1] weights = results[1]
        cdef int32_t[::1] ends = results[2]
        cdef Arena arena = Arena()
        cdef Link* links = <Link*>arena.zeros(self.max_links, sizeof(Link))
        for i in range(tokens.shape[0]):
            if not 0 <= tokens[i] < batch.n_tokens:
                raise IndexError(tokens[i])
            for k in range(self.links(batch, tokens[i], EVERY_KIND, links)):
                added = self.word_keys(batch.words, links[k].word, links[k].view, &keys[n])
                for j in range(added):
                    weights[n + j] = links[k].weight
                n += added
            n += self.token_keys(batch, tokens[i], &keys[n])
            ends[i] = n
        return results[0][:n], results[1][:n], results[2]

    def links_of(self, Batch batch, int t):
        """(word, view, weight) for each link of token t."""
        if not 0 <= t < batch.n_tokens:
            raise IndexError(t)
        cdef Arena arena = Arena()
        cdef Link* links = <Link*>arena.zeros(self.max_links, sizeof(Link))
        return [
            (links[k].word, links[k].view, links[k].weight)
            for k in range(self.links(batch, t, EVERY_KIND, links))
        ]


def any_bits(const uint64_t[:, :] tokens, int column, uint64_t bits):
    """Whether any token has one of `bits` in a column: quicker than numpy on a lone sentence."""
    cdef Py_ssize_t i
    cdef uint64_t seen = 0
    for i in range(tokens.shape[0] if 0 <= column < tokens.shape[1] else 0):
        seen |= tokens[i, column]
    return seen & bits != 0
