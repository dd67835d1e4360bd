"""Greedy merging of word classes (Brown et al. 1992).

With f(x) = x log x, the mutual information of adjacent classes is, up to constants,
Σ f(n[a, b]) - 2 Σ f(size[a]). With g(x, y) = f(x + y) - f(x) - f(y), merging i and j loses

    local(i, j) - Σ g(n[i, c], n[j, c]) + g(n[c, i], n[c, j])    over classes c other than i, j

where local(i, j) holds the sizes and the four counts among i and j. One count enters only O(k) of
these terms, so the table of losses is kept exact count by count. A word costs O(k²) at worst, and
far less if it has few neighbours, as nearly all have.

Classes 0 to k are the slots that can merge. The next holds all words not yet added, and the rest
are the rows before `first_word`.
"""

import numpy as np

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t

cdef enum:
    CACHED = 1 << 20


cdef inline double f(const double* cache, int64_t x) noexcept nogil:
    return cache[x] if x < CACHED else x * log(<double>x)


cdef class Merger:
    """Row w of the CSR matrix counts the word x before w in column x, and after w in rows + x.

    `merges` [words - 1, 2] receives each merge as a word of the class kept and one of the other.
    """

    cdef const int64_t[::1] indptr, indices, data
    cdef int32_t[:, ::1] merges
    cdef int32_t[::1] parent  # [rows]: a word of the same class, or the word itself at the root
    cdef int32_t[::1] class_of  # [rows], up to date at the roots
    cdef int32_t[::1] root  # [slots], or -1 for an empty slot
    cdef int64_t[::1] size  # [slots]
    cdef int64_t[:, :, ::1] n  # [2, classes, classes]: counts by left class, and by right class
    cdef int64_t[:, ::1] moving  # [2, classes]: one word's counts
    cdef double[:, ::1] loss, local  # [slots, slots], above the diagonal
    cdef double[::1] cache
    cdef int slots, classes, rows, used, n_merges

    def __init__(self, indptr, indices, data, int first_word, int k, merges):
        self.indptr, self.indices, self.data, self.merges = indptr, indices, data, merges
        self.rows = len(indptr) - 1
        self.slots = k + 1
        self.classes = self.slots + 1 + first_word
        class_of = np.full(self.rows, self.slots, np.int32)
        class_of[:first_word] += 1 + np.arange(first_word, dtype=np.int32)
        self.class_of = class_of
        self.parent = np.arange(self.rows, dtype=np.int32)
        self.root = np.full(self.slots, -1, np.int32)
        self.size = np.zeros(self.slots, np.int64)
        self.n = np.zeros((2, self.classes, self.classes), np.int64)
        self.moving = np.zeros((2, self.classes), np.int64)
        self.loss = np.zeros((self.slots, self.slots))
        self.local = np.zeros((self.slots, self.slots))
        counts = np.arange(CACHED)
        self.cache = counts * np.log(np.maximum(counts, 1))

    def add(self, int start, int stop):
        """Give each of these words a class, and merge two whenever there are more than k."""
        cdef int word
        with nogil:
            for word in range(start, stop):
                self._add(word)
                if self.used == self.slots:
                    self._merge_best()

    def finish(self):
        """Merge the remaining classes down to one."""
        with nogil:
            while self.used > 1:
                self._merge_best()

    cdef int _class(self, int word) noexcept nogil:
        while self.parent[word] != word:
            self.parent[word] = self.parent[self.parent[word]]
            word = self.parent[word]
        return self.class_of[word]

    cdef void _add(self, int word) noexcept nogil:
        cdef int slot = 0, waiting = self.slots, c, after
        cdef int64_t at, itself
        while self.root[slot] >= 0:
            slot += 1
        self.root[slot] = word
        self.class_of[word] = slot
        self.used += 1
        self.moving[:, :] = 0
        for at in range(self.indptr[word], self.indptr[word + 1]):
            after = self.indices[at] >= self.rows
            self.moving[after, self._class(self.indices[at] - after * self.rows)] += self.data[at]
            self.size[slot] += after * self.data[at]
        itself = self.moving[1, slot]
        for c in range(self.classes):
            if c != slot:
                self._change(c, waiting, -self.moving[0, c] * (c < self.slots))
                self._change(c, slot, self.moving[0, c])
                self._change(waiting, c, -self.moving[1, c] * (c < self.slots))
                self._change(slot, c, self.moving[1, c])
        self._change(slot, slot, itself)
        self._refresh_local(slot)

    cdef void _merge_best(self) noexcept nogil:
        cdef int i, j, c, kept = 0, gone = 0
        cdef int64_t count
        cdef double best = INFINITY
        cdef const double* row
        for i in range(self.slots):
            if self.root[i] >= 0:
                row = &self.loss[i, 0]
                for j in range(i + 1, self.slots):
                    if row[j] < best and self.root[j] >= 0:
                        best, kept, gone = row[j], i, j
        if self.size[kept] < self.size[gone]:  # The smaller class has fewer counts to move.
            kept, gone = gone, kept
        for c in range(self.classes):
            count = self.n[0, gone, c]
            self._change(gone, c, -count)
            self._change(kept, c, count)
        for c in range(self.classes):
            count = self.n[1, gone, c]
            self._change(c, gone, -count)
            self._change(c, kept, count)
        self.merges[self.n_merges, 0] = self.root[kept]
        self.merges[self.n_merges, 1] = self.root[gone]
        self.n_merges += 1
        self.parent[self.root[gone]] = self.root[kept]
        self.size[kept] += self.size[gone]
        self.size[gone] = 0
        self.root[gone] = -1
        self.used -= 1
        self._refresh_local(kept)

    cdef void _change(self, int left, int right, int64_t by) noexcept nogil:
        if by == 0:
            return
        cdef int64_t old = self.n[0, left, right]
        if left != right:
            self._change_losses(left, right, &self.n[1, right, 0], old, old + by)
            self._change_losses(right, left, &self.n[0, left, 0], old, old + by)
        self.n[0, left, right] = self.n[1, right, left] = old + by

    cdef void _change_losses(
        self, int i, int c, const int64_t* with_c, int64_t old, int64_t new
    ) noexcept nogil:
        """Class i's count with c goes from `old` to `new`. `with_c` holds every class's."""
        if i >= self.slots:
            return
        cdef const double* cache = &self.cache[0]
        cdef double* loss = &self.loss[0, 0]
        cdef double own = f(cache, new) - f(cache, old)
        cdef Py_ssize_t j, slots = self.slots
        for j in range(slots):
            if with_c[j] != 0 and j != i and j != c:
                loss[j * slots + i if j < i else i * slots + j] -= (
                    f(cache, new + with_c[j]) - f(cache, old + with_c[j]) - own
                )

    cdef void _refresh_local(self, int slot) noexcept nogil:
        cdef const double* cache = &self.cache[0]
        cdef int other, i, j
        cdef int64_t ii, ij, ji, jj
        cdef double local
        for other in range(self.slots):
            if other != slot:
                i, j = min(slot, other), max(slot, other)
                ii, jj = self.n[0, slot, slot], self.n[0, other, other]
                ij, ji = self.n[0, slot, other], self.n[1, slot, other]
                local = 2 * f(cache, self.size[i] + self.size[j])
                local -= 2 * (f(cache, self.size[i]) + f(cache, self.size[j]))
                local -= f(cache, ii + ij + ji + jj)
                local += f(cache, ii) + f(cache, ij) + f(cache, ji) + f(cache, jj)
                self.loss[i, j] += local - self.local[i, j]
                self.local[i, j] = local
