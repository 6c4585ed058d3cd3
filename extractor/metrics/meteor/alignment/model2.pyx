"""Aligns a corpus' words with its source's: IBM Model 2 with a pull to the diagonal (Dyer, Chahuneau and Smith 2013).

Nothing is random, so one corpus has one alignment. Time is linear in the pairs of words that share a sentence.
"""

cimport cython
from libc.math cimport exp, fabs
from libc.stdint cimport int32_t, int64_t, uint64_t

from extractor.native.key_table cimport KeyTable

import numpy as np

cdef enum:
    ITERATIONS = 5
cdef double TENSION = 4, NULL_SHARE = 0.08
cdef double SMOOTHING = 50  # as many unseen uses of each source word keep a rare one from collecting all links


def align_words(sources, targets, hints=()):
    """For each target word the position of its source word, or -1.

    A side is a list of sentences, each of hashable words. `hints` are pairs of words that a dictionary has, or that
    look alike. Each counts as one more use, which helps a small corpus.
    """
    source_ids, target_ids = {None: 0}, {}  # None is the source of words that translate nothing
    model = Model2(
        *flattened([[None, *sentence] for sentence in sources], source_ids), *flattened(targets, target_ids)
    )
    links = model.train([(source_ids[source], target_ids[target]) for source, target in hints]).tolist()
    ends = np.cumsum([len(sentence) for sentence in targets], dtype=np.int64).tolist()
    return [links[end - len(sentence):end] for sentence, end in zip(targets, ends)]


def flattened(sentences, ids):
    words = [ids.setdefault(word, len(ids)) for sentence in sentences for word in sentence]
    return np.array(words, np.int32), np.cumsum([0, *map(len, sentences)], dtype=np.int64)


@cython.final
cdef class Model2:
    cdef const int32_t[::1] sources, targets
    cdef const int64_t[::1] source_offsets, target_offsets
    cdef KeyTable cells  # numbers each pair of words
    cdef double[::1] probabilities, counts, shares
    cdef int32_t[::1] links, row_cells

    def __init__(self, sources, source_offsets, targets, target_offsets):
        if len(source_offsets) != len(target_offsets):
            raise ValueError("each sentence needs a source")
        self.sources, self.source_offsets, self.targets = sources, source_offsets, targets
        self.target_offsets, self.cells, self.links = target_offsets, KeyTable(), np.empty(len(targets), np.int32)
        longest = np.diff(source_offsets).max(initial=0)
        self.shares, self.row_cells = np.empty(longest), np.empty(longest, np.int32)

    def train(self, hints):
        cdef Py_ssize_t sentence, i, j
        cdef int32_t source, target
        source_of_cell = [0]
        for sentence in range(self.source_offsets.shape[0] - 1):
            for i in range(self.source_offsets[sentence], self.source_offsets[sentence + 1]):
                for j in range(self.target_offsets[sentence], self.target_offsets[sentence + 1]):
                    if not self.cell_of(self.sources[i], self.targets[j]):
                        self.cells.put(key_of(self.sources[i], self.targets[j]), len(source_of_cell))
                        source_of_cell.append(self.sources[i])
        source_of_cell, prior = np.array(source_of_cell), np.zeros(len(source_of_cell))
        prior[[self.cell_of(source, target) for source, target in hints]] = 1
        self.probabilities = prior + 1
        for _ in range(ITERATIONS + 1):
            self.counts = counts = prior.copy()
            with nogil:
                for sentence in range(self.source_offsets.shape[0] - 1):
                    for j in range(self.target_offsets[sentence], self.target_offsets[sentence + 1]):
                        self.expect(sentence, j)
            self.probabilities = (counts + 1e-9) / (np.bincount(source_of_cell, counts) + SMOOTHING)[source_of_cell]
        return np.asarray(self.links)

    cdef inline int32_t cell_of(self, int32_t source, int32_t target) noexcept nogil:
        return self.cells.slot_of(key_of(source, target)).number

    cdef void expect(self, Py_ssize_t sentence, Py_ssize_t j) noexcept nogil:
        """Shares the target word out among the source words, and notes who gets most."""
        cdef Py_ssize_t first = self.source_offsets[sentence], count = self.source_offsets[sentence + 1] - first
        cdef Py_ssize_t i, best = 0, length = self.target_offsets[sentence + 1] - self.target_offsets[sentence]
        cdef double place = (j - self.target_offsets[sentence] + 0.5) / length, pull = 0, total = 0
        for i in range(1, count):
            self.shares[i] = exp(-TENSION * fabs((i - 0.5) / (count - 1) - place))
            pull += self.shares[i]
        for i in range(count):
            self.row_cells[i] = self.cell_of(self.sources[first + i], self.targets[j])
            self.shares[i] = self.shares[i] * (1 - NULL_SHARE) / pull if i else NULL_SHARE
            self.shares[i] *= self.probabilities[self.row_cells[i]]
            total += self.shares[i]
            best = i if self.shares[i] > self.shares[best] else best
        for i in range(count):
            self.counts[self.row_cells[i]] += self.shares[i] / total
        self.links[j] = best - 1


cdef inline uint64_t key_of(int32_t source, int32_t target) noexcept nogil:
    return <uint64_t>source << 32 | <uint64_t>target
