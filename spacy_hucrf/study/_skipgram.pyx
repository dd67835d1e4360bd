"""One pass of multi-sense skip-gram over a shard. skipgram.py documents the arrays."""

from libc.math cimport expf, sqrtf
from libc.stdint cimport int32_t, int64_t

from ..clusters._dot cimport dot

cdef enum:
    # A centre is the mean of about this many recent contexts: older ones were built from vectors
    # that have since moved.
    MEMORY = 200


cdef inline void add(float* to, float scale, const float* vector, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t d
    for d in range(n):
        to[d] += scale * vector[d]


cdef inline void learn(
    const float* sense, float* word, float target, float rate, float* step, Py_ssize_t n
) noexcept nogil:
    cdef float scale = rate * (target - 1 / (1 + expf(-dot(sense, word, n))))
    add(step, scale, word, n)
    add(word, scale, sense, n)


cdef int choose(
    const float* context, float* centres, int64_t* tallies, int room, float threshold, Py_ssize_t n
) noexcept nogil:
    """The sense nearest by cosine, or an unused one if none reaches `threshold`."""
    cdef int sense, best = 0
    cdef float cosine, nearest = -2, length = dot(context, context, n), share
    cdef float* centre
    for sense in range(room):
        if tallies[sense] == 0:
            if nearest < threshold:
                best = sense
            break
        centre = centres + sense * n
        cosine = dot(context, centre, n) / (sqrtf(length * dot(centre, centre, n)) + <float>1e-20)
        if cosine > nearest:
            best, nearest = sense, cosine
    tallies[best] += 1
    share = 1.0 / min(tallies[best], <int64_t>MEMORY)
    centre = centres + best * n
    add(centre, -share, centre, n)
    add(centre, share, context, n)
    return best


def train(
    const int32_t[::1] rows,
    const int32_t[:, ::1] windows,
    const int32_t[:, ::1] noise,
    const int32_t[::1] first,
    const int32_t[::1] room,
    float threshold,
    float rate,
    float[:, ::1] words,
    float[:, ::1] senses,
    float[:, ::1] centres,
    int64_t[::1] tallies,
    float[::1] scratch,
):
    cdef Py_ssize_t i, slot, sense, n = words.shape[1]
    cdef float* buffer = &scratch[0]
    with nogil:
        for i in range(rows.shape[0]):
            sense = first[rows[i]]
            scratch[:] = 0
            for slot in range(windows.shape[1]):
                add(buffer, 1, &words[windows[i, slot], 0], n)
            sense += choose(
                buffer, &centres[sense, 0], &tallies[sense], room[rows[i]], threshold, n
            )
            scratch[:] = 0
            for slot in range(windows.shape[1]):
                if windows[i, slot] != 0:
                    learn(&senses[sense, 0], &words[windows[i, slot], 0], 1, rate, buffer, n)
                    learn(&senses[sense, 0], &words[noise[i, slot], 0], 0, rate, buffer, n)
            add(&senses[sense, 0], 1, buffer, n)
