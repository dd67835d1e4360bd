"""Emission scores for tagging, from the averaged weights.

The activation is linear, so the part that comes from one word in one view is summed once, the
first time the word is seen, and kept beside it in 16 bits.
"""

from libc.stdint cimport int16_t, int32_t, uint64_t
from libc.string cimport memcpy, memset

from ._features cimport OUTSIDE, Batch, Extractor, Link, View, Words
from ._parameters cimport Parameters
from ._table cimport Table
from ._units cimport Activation, Emission, Found, Projected, Terms
from ._vector cimport Arena, Ops, current_ops, prefetch

import numpy as np

cdef enum:
    CHUNK = 32  # tokens whose rows are fetched together, and whose activations stay in L1
    STEPS = 512  # of a word's 16-bit rows in one unit of activation, so they reach ±64
    ROUND = 2048  # new words that are folded in one go


cdef struct Scratch:  # one call's buffers
    uint64_t* keys
    Found* found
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
        cdef int view, h, d, n_keys = 0, H = self.parameters.H
        cdef float* row = scratch.work + 2 * H
        cdef Terms terms = Terms(scratch.found, NULL, 0, scratch.inputs, 0)
        cdef const View* own
        cdef float value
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
            for h in range(H):
                value = row[h] * STEPS + 32768.5
                out[view * H + h] = <int32_t>min(max(value, <float>1), <float>65535) - 32768

    cdef void add_listed(self, float* a, Batch batch, int t, Scratch scratch) noexcept nogil:
        cdef Py_ssize_t start = batch.listed_starts[t]
        cdef int n = batch.listed_starts[t + 1] - start
        self.activation.prefetch_keys(&batch.listed_keys[start], n)
        self.activation.find(&batch.listed_keys[start], n, scratch.found)
        self.activation.add(
            a, Terms(scratch.found, &batch.listed_weights[start], n, NULL, 0), scratch.work,
            scratch.work + self.parameters.H,
        )

    def emissions(self, Batch batch, const float[:, ::1] extra=None, float[:, ::1] hidden=None):
        """The first chain's, as (tokens, Kp). The activations are copied to `hidden`, if given."""
        cdef Extractor extractor = self.extractor
        cdef Words words = batch.words
        cdef const Ops* ops = current_ops()
        cdef int H = self.parameters.H, n_extra = self.parameters.encoder_projection.n_rows
        cdef int max_links = extractor.max_links + 1, start, n, i, k, h, t
        if words.rows.shape[2] != H or words.rows.shape[1] < extractor.n_views:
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
        cdef float* a = arena.floats((CHUNK + 16) * H + CHUNK * max_links)
        cdef Scratch scratch = Scratch(
            <uint64_t*>arena.zeros(max_keys, sizeof(uint64_t)),
            <Found*>arena.zeros(max_keys, sizeof(Found)),
            <int32_t*>arena.zeros(extractor.n_views, sizeof(int32_t)),
            <Projected*>arena.zeros(extractor.n_dense_templates + 1, sizeof(Projected)),
            a + CHUNK * H,
        )
        cdef float* weights = scratch.work + 16 * H
        cdef const int16_t** rows = <const int16_t**>arena.zeros(CHUNK * max_links, sizeof(void*))
        cdef Link* links = <Link*>arena.zeros(max_links, sizeof(Link))
        cdef int32_t n_links[CHUNK]
        cdef int32_t key_starts[CHUNK + 1]
        cdef Projected encoded = Projected(NULL, self.parameters.encoder_projection.row(0), n_extra)
        cdef Terms terms = Terms(NULL, NULL, 0, &encoded, n_extra > 0)
        self.fold_new_words(batch, scratch)
        key_starts[0] = 0
        with nogil:
            for t in range((batch.n_tokens + CHUNK - 1) // CHUNK):
                start = t * CHUNK
                n = min(CHUNK, batch.n_tokens - start)
                for i in range(n):
                    key_starts[i + 1] = key_starts[i] + extractor.token_keys(
                        batch, start + i, scratch.keys + key_starts[i]
                    )
                self.activation.prefetch_keys(scratch.keys, key_starts[n])
                for i in range(n):
                    n_links[i] = extractor.links(batch, start + i, True, links)
                    for k in range(n_links[i]):
                        rows[i * max_links + k] = &words.rows[links[k].word, links[k].view, 0]
                        weights[i * max_links + k] = links[k].weight * (1.0 / STEPS)
                        for h in range(0, H, 32):
                            prefetch(rows[i * max_links + k] + h)
                self.activation.find(scratch.keys, key_starts[n], scratch.found)
                for i in range(n):
                    memcpy(a + i * H, self.parameters.bias.row(0), H * sizeof(float))
                    ops.add_rows_int16(
                        a + i * H, rows + i * max_links, weights + i * max_links, n_links[i], H
                    )
                for i in range(n):
                    terms.features = scratch.found + key_starts[i]
                    terms.n_features = key_starts[i + 1] - key_starts[i]
                    if n_extra:
                        encoded.values = &extra[start + i, 0]
                    self.activation.add(a + i * H, terms, scratch.work, scratch.work + H)
                    if start + CHUNK + i < batch.n_tokens:  # for the next chunk's conjunctions
                        prefetch(&words.attributes[batch.word[start + CHUNK + i], 0])
                if batch.max_listed:
                    for i in range(n):
                        self.add_listed(a + i * H, batch, start + i, scratch)
                if hidden is not None:
                    memcpy(&hidden[start, 0], a, n * H * sizeof(float))
                self.emission.emit(&out[start, 0], a, n, scratch.work)
        return result
