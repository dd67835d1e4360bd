"""Emission scores for tagging, from the averaged weights.

The activation is linear, so the part that comes from one word in one view is summed once, the
first time the word is seen, and kept beside it in 16 bits.
"""

from libc.stdint cimport int16_t, int32_t, uint64_t
from libc.string cimport memcpy, memset

from ._features cimport BAG, CHUNK, MENTION, OFFSET, OUTSIDE, Batch, Extractor, Link, View, Words
from ._parameters cimport Parameters
from ._table cimport Table
from ._units cimport Activation, Emission, Found, Projected, Terms
from ._vector cimport Arena, current_ops, prefetch

import numpy as np

cdef enum:
    STEPS = 512  # of a word's 16-bit rows in one unit of activation, so they reach ±64
    ROUND = 2048  # new words that are folded in one go


cdef struct Scratch:  # one call's buffers
    uint64_t* keys
    uint64_t* by_template  # (token templates, CHUNK) the same keys, with 0 for none
    int32_t* owners  # the token of each key, in its chunk
    Found* found
    const int16_t** rows  # (CHUNK, max_links) of the tokens' words
    float* weights
    Link* links
    int32_t* counts  # (views,) of a word's keys
    Projected* inputs
    float* work  # (16, H)


cdef uint64_t scorers_made = 0


cdef class Scorer:
    """For any number of threads. Make a new one after each update.

    parameters: from `Parameters.averaged`
    """

    cdef Extractor extractor
    cdef readonly Parameters parameters
    cdef readonly Activation activation
    cdef readonly Emission emission
    cdef uint64_t stamp

    def __init__(self, Extractor extractor, Parameters parameters, bint maximise):
        global scorers_made
        parameters.check(extractor.n_dense)
        self.extractor, self.parameters = extractor, parameters
        self.activation = Activation(parameters, averaged=True)
        self.emission = Emission(parameters.chains[0], maximise)
        scorers_made += 1
        self.stamp = scorers_made

    cdef int fold_new_words(self, Batch batch, Scratch scratch) except -1:
        """Rows are summed aside, without the GIL, and take their place with it. So no thread reads
        a row that another is writing, though two may sum the same one."""
        cdef Words words = batch.words
        cdef Py_ssize_t size = self.extractor.n_views * self.parameters.H, t = -1, i, n
        cdef int32_t new[ROUND]
        cdef int32_t word
        cdef Table listed = None
        cdef Arena arena = None
        cdef int16_t* rows = NULL
        while t < batch.n_tokens:
            n = 0
            while t < batch.n_tokens and n < ROUND:
                word, t = batch.word[t] if t >= 0 else OUTSIDE, t + 1
                if words.stamps[word] != self.stamp:
                    if n == 0:
                        listed = Table(None, min(ROUND, batch.n_tokens + 1))
                    new[n] = word
                    n += listed.put(word) == n
            if n == 0:
                break
            if arena is None:  # no later round is larger
                arena = Arena()
                rows = <int16_t*>arena.zeros(n * size, sizeof(int16_t))
            with nogil:
                for i in range(n):
                    self.fold(words, new[i], rows + i * size, scratch)
            for i in range(n):
                if words.stamps[new[i]] != self.stamp:
                    memcpy(&words.rows[new[i], 0, 0], rows + i * size, size * sizeof(int16_t))
                    words.stamps[new[i]] = self.stamp
        return 0

    cdef void fold(self, Words words, int word, int16_t* out, Scratch scratch) noexcept nogil:
        """Sum all that a word adds to an activation, for each view, and round it to 16 bits."""
        cdef int view, d, n_keys = 0, H = self.parameters.H
        cdef float* row = scratch.work + 2 * H
        cdef Terms terms = Terms(scratch.found, NULL, 0, scratch.inputs, 0)
        cdef const View* own
        for view in range(self.extractor.n_views):  # all at once, so that their fetches overlap
            scratch.counts[view] = self.extractor.word_keys(
                words, word, view, scratch.keys + n_keys
            )
            n_keys += scratch.counts[view]
        self.activation.prefetch_keys(scratch.keys, n_keys)
        self.activation.find(scratch.keys, n_keys, scratch.found)
        for view in range(self.extractor.n_views):
            terms.features += terms.n_features
            terms.n_features, terms.n_inputs = scratch.counts[view], 0
            own = &self.extractor.views[view]
            for d in range(own.first_dense, own.end_dense):
                scratch.inputs[terms.n_inputs] = Projected(
                    &words.vectors[word, self.extractor.dense[d].in_word],
                    self.parameters.projections.row(self.extractor.dense[d].in_input),
                    self.extractor.dense[d].width,
                )
                terms.n_inputs += 1
            memset(row, 0, H * sizeof(float))
            self.activation.add(row, terms, scratch.work, scratch.work + H)
            current_ops().to_int16(out + view * H, row, STEPS, H)

    cdef void add_listed(self, float* a, Batch batch, int t, Scratch scratch) noexcept nogil:
        cdef Py_ssize_t start = batch.listed_starts[t]
        cdef int n = batch.listed_starts[t + 1] - start
        self.activation.prefetch_keys(&batch.listed_keys[start], n)
        self.activation.find(&batch.listed_keys[start], n, scratch.found)
        self.activation.add(
            a, Terms(scratch.found, &batch.listed_weights[start], n, NULL, 0), scratch.work,
            scratch.work + self.parameters.H,
        )

    cdef int list_keys(self, Batch batch, int start, int n, Scratch scratch) noexcept nogil:
        """Those of the token templates in a chunk, with their owners. Returns their number."""
        cdef int i, k, n_keys = 0, n_templates = self.extractor.n_token_templates
        for k in range(n_templates):
            self.extractor.template_keys(batch, k, start, n, scratch.by_template + k * CHUNK)
        for i in range(n):
            for k in range(n_templates):
                scratch.keys[n_keys], scratch.owners[n_keys] = scratch.by_template[k * CHUNK + i], i
                n_keys += scratch.keys[n_keys] != 0
        return n_keys

    cdef int find_rows(self, int n_keys, Scratch scratch) noexcept nogil:
        """Keep the listed keys that have a row. Returns their number."""
        cdef int i, n = 0
        self.activation.find(scratch.keys, n_keys, scratch.found)
        for i in range(n_keys):
            scratch.found[n], scratch.owners[n] = scratch.found[i], scratch.owners[i]
            n += scratch.found[i].learned & scratch.found[i].frozen >= 0
        return n

    cdef int list_neighbours(self, Batch batch, int start, int n, Scratch scratch) noexcept nogil:
        """Each token's rows in the views at a fixed offset. Returns how many each has."""
        cdef Py_ssize_t view, i, n_rows = 0, step = self.extractor.max_links
        cdef Py_ssize_t size = batch.words.rows.shape[1] * self.parameters.H
        cdef int32_t words[CHUNK]
        cdef const int16_t* first
        for view in range(self.extractor.n_views):
            if self.extractor.views[view].kind == OFFSET:
                batch.all_beside(start, n, self.extractor.views[view].low, words)
                first = &batch.words.rows[0, view, 0]
                for i in range(n):
                    scratch.rows[i * step + n_rows] = first + words[i] * size
                    prefetch(first + words[i] * size)
                    prefetch(first + words[i] * size + 32)
                scratch.weights[n_rows] = 1.0 / STEPS
                n_rows += 1
        return n_rows

    cdef void add_words(
        self, float* a, Batch batch, int t, const int16_t** rows, int n, Scratch scratch
    ) noexcept nogil:
        """Add the rows of token t's n neighbours, and those of its bags and other mentions."""
        cdef Link link
        cdef int k
        if self.extractor.kinds & 1 << BAG or batch.before[t] != batch.after[t]:
            for k in range(self.extractor.links(batch, t, 1 << BAG | 1 << MENTION, scratch.links)):
                link = scratch.links[k]
                rows[n] = &batch.words.rows[link.word, link.view, 0]
                scratch.weights[n] = link.weight * (1.0 / STEPS)
                n += 1
        current_ops().add_rows_int16(a, rows, scratch.weights, n, self.parameters.H)

    cdef void activate(
        self, float* a, Batch batch, int start, int n, Scratch scratch
    ) noexcept nogil:
        """Of a chunk of tokens. Each step starts to fetch what the step after the next one reads.

        The loops are over tokens, and not over a token's features, so their branches are foreseen.
        """
        cdef int i, H = self.parameters.H, n_keys = self.list_keys(batch, start, n, scratch)
        cdef const int16_t** rows
        self.activation.prefetch_keys(scratch.keys, n_keys)
        cdef int n_neighbours = self.list_neighbours(batch, start, n, scratch)
        n_keys = self.find_rows(n_keys, scratch)
        for i in range(n):
            memcpy(a + i * H, self.parameters.bias.row(0), H * sizeof(float))
            rows = scratch.rows + i * self.extractor.max_links
            self.add_words(a + i * H, batch, start + i, rows, n_neighbours, scratch)
        self.activation.add_apart(a, scratch.found, scratch.owners, n_keys, scratch.work)
        for i in range(start + CHUNK, min(start + 2 * CHUNK, batch.n_tokens)):
            prefetch(&batch.words.attributes[batch.word[i], 0])
        for i in range(n if batch.max_listed else 0):
            self.add_listed(a + i * H, batch, start + i, scratch)

    def emissions(self, Batch batch, const float[:, ::1] extra=None, float[:, ::1] hidden=None):
        """The first chain's, as (tokens, Kp). The activations are copied to `hidden`, if given."""
        cdef Extractor extractor = self.extractor
        cdef int H = self.parameters.H, n_extra = self.parameters.encoder_projection.n_rows
        cdef int max_links = extractor.max_links + 1, start, n, i, chunk
        if batch.words.rows.shape[2] != H or batch.words.rows.shape[1] < extractor.n_views:
            raise ValueError("The batch was made for another model")
        if n_extra and (
            extra is None or extra.shape[0] != batch.n_tokens or extra.shape[1] != n_extra
        ):
            raise ValueError(f"The model needs {n_extra} extra inputs a token")
        if hidden is not None and (hidden.shape[0] != batch.n_tokens or hidden.shape[1] != H):
            raise ValueError("There is no room for the activations")
        result = np.empty((batch.n_tokens, self.emission.head.Kp), np.float32)
        cdef float[:, ::1] out = result
        cdef Arena arena = Arena()
        cdef size_t max_keys = CHUNK * extractor.n_token_templates + extractor.max_keys + 1
        max_keys += batch.max_listed
        cdef float* a = arena.floats((CHUNK + 16) * H)
        cdef Scratch scratch = Scratch(
            keys=<uint64_t*>arena.zeros(max_keys, sizeof(uint64_t)),
            by_template=<uint64_t*>arena.zeros(max_keys, sizeof(uint64_t)),
            owners=<int32_t*>arena.zeros(max_keys, sizeof(int32_t)),
            found=<Found*>arena.zeros(max_keys, sizeof(Found)),
            rows=<const int16_t**>arena.zeros(CHUNK * max_links, sizeof(void*)),
            weights=arena.floats(max_links),
            links=<Link*>arena.zeros(max_links, sizeof(Link)),
            counts=<int32_t*>arena.zeros(extractor.n_views, sizeof(int32_t)),
            inputs=<Projected*>arena.zeros(extractor.n_dense_templates + 1, sizeof(Projected)),
            work=a + CHUNK * H,
        )
        cdef const float* projection = self.parameters.encoder_projection.row(0)
        self.fold_new_words(batch, scratch)
        with nogil:
            for chunk in range((batch.n_tokens + CHUNK - 1) // CHUNK):
                start = chunk * CHUNK
                n = min(CHUNK, batch.n_tokens - start)
                self.activate(a, batch, start, n, scratch)
                for i in range(n if n_extra else 0):
                    current_ops().add_product(
                        a + i * H, &extra[start + i, 0], 1, projection, n_extra, H
                    )
                if hidden is not None:
                    memcpy(&hidden[start, 0], a, n * H * sizeof(float))
                self.emission.emit(&out[start, 0], a, n, scratch.work)
        return result
