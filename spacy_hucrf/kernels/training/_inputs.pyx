"""From a sequence's tokens to their features after dropout, and on to their activations."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .._features cimport EVERY_KIND, MENTION, Dense, View, draw
from .._units cimport Terms
from .._vector cimport current_ops


cdef inline uint32_t threshold(float share) noexcept nogil:
    """`draw` falls under this with probability `share`."""
    return <uint32_t>(share * 4294967295.0)


cdef int n_before_flags(Extractor extractor) noexcept nogil:
    """The token templates that give a key at every token. The flags follow them."""
    cdef int n = extractor.n_token_templates
    while n and extractor.parts[extractor.token_templates[n - 1].first_part].is_flag:
        n -= 1
    return n


cdef class Inputs:
    """Its buffers hold one sequence of up to `longest` tokens."""

    def __init__(
        self, Extractor extractor, Parameters parameters, settings, size_t longest, uint64_t seed,
        size_t max_listed,
    ):
        self.extractor, self.parameters, self.random = extractor, parameters, seed
        self.activation = Activation(parameters, False, learns_mixing=settings.rate_mixing > 0)
        self.dropout, self.word_dropout = settings.dropout, settings.word_dropout
        self.context_dropout = settings.context_dropout
        self.H, self.n_dense = parameters.H, extractor.n_dense
        self.n_extra = parameters.encoder_projection.n_rows
        cdef size_t max_keys = longest * (extractor.max_keys + max_listed) + 1
        cdef Arena arena = Arena()
        self.arena = arena
        self.keys = <uint64_t*>arena.zeros(max_keys, sizeof(uint64_t))
        self.weights = arena.floats(max_keys)
        self.found = <Found*>arena.zeros(max_keys, sizeof(Found))
        self.key_starts = <int32_t*>arena.zeros(longest + 1, sizeof(int32_t))
        self.pretrained, self.a = arena.floats(longest * self.H), arena.floats(longest * self.H)
        self.vectors = arena.floats(longest * self.n_dense)
        self.has_vector = <uint8_t*>arena.zeros(longest * extractor.n_dense_templates, 1)
        self.encoded = arena.floats(longest * self.n_extra)
        self.links = <Link*>arena.zeros(extractor.max_links, sizeof(Link))
        self.projected = <Projected*>arena.zeros(extractor.n_dense_templates + 1, sizeof(Projected))
        self.work = arena.floats(self.H)

    cdef void read(self, Batch batch, const int32_t* tokens, int n) noexcept nogil:
        """Fill the keys, their weights and the vectors. What dropout spares is scaled up."""
        cdef float boost = 1 / (1 - self.dropout)
        cdef bint sees_mentions = draw(&self.random) >= self.context_dropout * 4294967295.0
        cdef int kinds = EVERY_KIND if sees_mentions else EVERY_KIND ^ 1 << MENTION
        cdef int t, k, count, flags, n_conjoined, end = 0, n_steady = n_before_flags(self.extractor)
        cdef Link link
        memset(self.vectors, 0, n * self.n_dense * sizeof(float))
        memset(self.has_vector, 0, n * self.extractor.n_dense_templates)
        for t in range(n):
            for k in range(self.extractor.links(batch, tokens[t], kinds, self.links)):
                if draw(&self.random) < threshold(self.word_dropout):
                    continue
                link = self.links[k]
                count = self.extractor.word_keys(batch.words, link.word, link.view, self.keys + end)
                if batch.is_withheld != NULL and batch.is_withheld[link.word]:
                    count = self.keep_known(end, count)
                self.read_vectors(batch, t, link, link.weight * boost)
                end = self.keep(end, count, link.weight * boost)
            count = self.extractor.token_keys(batch, tokens[t], self.keys + end)
            flags, n_conjoined = end + n_steady, n_steady
            if batch.is_withheld != NULL and self.conjoins_withheld(batch, tokens[t]):
                n_conjoined = self.keep_known(end, n_steady)
            end = self.keep(end, n_conjoined, boost)
            for k in range(count - n_steady):  # without its flag, a token would seem to lack it
                self.keys[end], self.weights[end] = self.keys[flags + k], 1
                end += 1
            if batch.max_listed:
                end = self.read_listed(batch, tokens[t], end, boost)
            self.key_starts[t + 1] = end
            self.activation.prefetch_keys(self.keys + self.key_starts[t], end - self.key_starts[t])

    cdef inline void read_vectors(
        self, Batch batch, int t, Link link, float weight
    ) noexcept nogil:
        cdef const View* view = &self.extractor.views[link.view]
        cdef Dense dense
        cdef int d
        for d in range(view.first_dense, view.end_dense):
            if draw(&self.random) >= threshold(self.dropout):
                dense = self.extractor.dense[d]
                self.has_vector[t * self.extractor.n_dense_templates + d] = True
                current_ops().add_scaled(
                    self.vectors + t * self.n_dense + dense.in_input,
                    &batch.words.vectors[link.word, dense.in_word], weight, dense.width,
                )

    cdef int read_listed(self, Batch batch, int t, int start, float boost) noexcept nogil:
        """Add a token's listed features from `start` on, and return the end of those kept."""
        cdef uint32_t dropped = threshold(self.dropout)
        cdef Py_ssize_t i
        cdef int end = start
        for i in range(batch.listed_starts[t], batch.listed_starts[t + 1]):
            self.keys[end] = batch.listed_keys[i]
            self.weights[end] = batch.listed_weights[i] * boost
            end += draw(&self.random) >= dropped
        return end

    cdef inline int keep(self, int start, int count, float weight) noexcept nogil:
        """Apply dropout to the `count` keys from `start` on, and return the end of those kept."""
        cdef uint32_t dropped = threshold(self.dropout)
        cdef int i, end = start
        for i in range(start, start + count):
            self.keys[end], self.weights[end] = self.keys[i], weight
            end += draw(&self.random) >= dropped
        return end

    cdef bint conjoins_withheld(self, Batch batch, int t) noexcept nogil:
        """Whether a token template reads a withheld word at token t."""
        cdef int k, i
        for k in range(self.extractor.parts.shape[0]):
            i = t + self.extractor.parts[k].offset
            if batch.first[t] <= i < batch.last[t] and batch.is_withheld[batch.word[i]]:
                return True
        return False

    cdef int keep_known(self, int start, int count) noexcept nogil:
        """Of the `count` keys from `start` on, keep those that have a row, and return how many."""
        cdef int n = 0
        cdef uint64_t key
        for key in self.keys[start:start + count]:
            self.keys[start + n] = key
            n += self.parameters.table.get(key) >= 0 or self.parameters.frozen.table.get(key) >= 0
        return n

    cdef void activate(self, int n) noexcept nogil:
        cdef int t, d, start, H = self.H, n_templates = self.extractor.n_dense_templates
        cdef Terms terms
        cdef Dense dense
        self.activation.find(self.keys, self.key_starts[n], self.found)
        for t in range(n):
            start = self.key_starts[t]
            terms = Terms(
                self.found + start, self.weights + start, self.key_starts[t + 1] - start,
                self.projected, 0,
            )
            for d in range(n_templates):
                dense = self.extractor.dense[d]
                self.projected[terms.n_inputs] = Projected(
                    self.vectors + t * self.n_dense + dense.in_input,
                    self.parameters.projections.row(dense.in_input), dense.width,
                )
                terms.n_inputs += self.has_vector[t * n_templates + d]
            self.projected[terms.n_inputs] = Projected(
                self.encoded + t * self.n_extra, self.parameters.encoder_projection.row(0),
                self.n_extra,
            )
            terms.n_inputs += self.n_extra > 0
            memcpy(self.a + t * H, self.parameters.bias.row(0), H * sizeof(float))
            self.activation.add(self.a + t * H, terms, self.pretrained + t * H, self.work)

    cdef void move_dense(self, int to, int t) noexcept nogil:
        """Overwrite an earlier token's dense inputs with those of token t."""
        move_row(self.pretrained, self.H, to, t)
        move_row(self.vectors, self.n_dense, to, t)
        move_row(self.encoded, self.n_extra, to, t)


cdef inline void move_row(float* matrix, int width, int to, int t) noexcept nogil:
    memcpy(matrix + to * width, matrix + t * width, width * sizeof(float))
