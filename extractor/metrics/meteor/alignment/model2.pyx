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
cdef double TENSION = 4
cdef double NULL_PRIOR = 0.08
cdef double SMOOTHING = 50  # added to each source word's count, so that a rare one does not collect all links


def align_words(sources, targets, hints=()):
    """Returns, for each target word, the position of its source word, or -1.

    Each side is a list of sentences, each of hashable words. `hints` are (source, target) pairs of words that a
    dictionary has, or that are spelt similarly. Each counts as one more co-occurrence, which helps a small corpus.
    """
    source_ids = {None: 0}  # None is the source of words that translate nothing
    target_ids = {}
    flat_sources = _flattened([[None, *sentence] for sentence in sources], source_ids)
    model = _Model2(*flat_sources, *_flattened(targets, target_ids))
    links = model.train([(source_ids[source], target_ids[target]) for source, target in hints]).tolist()
    ends = np.cumsum([len(sentence) for sentence in targets], dtype=np.int64).tolist()
    return [links[end - len(sentence):end] for sentence, end in zip(targets, ends)]


def _flattened(sentences, ids):
    """Returns the sentences' word ids end to end, and where each sentence starts. New words are added to `ids`."""
    words = [ids.setdefault(word, len(ids)) for sentence in sentences for word in sentence]
    return np.array(words, np.int32), np.cumsum([0, *map(len, sentences)], dtype=np.int64)


@cython.final
cdef class _Model2:
    """Trains the model. Its table has a *cell* for each pair of a source and a target word that share a sentence."""

    cdef const int32_t[::1] sources, targets
    cdef const int64_t[::1] source_offsets, target_offsets
    cdef KeyTable cells  # numbers each pair of words
    cdef double[::1] probabilities, counts, posteriors
    cdef int32_t[::1] links, row_cells

    def __init__(self, sources, source_offsets, targets, target_offsets):
        if len(source_offsets) != len(target_offsets):
            raise ValueError("each sentence needs a source")
        self.sources = sources
        self.source_offsets = source_offsets
        self.targets = targets
        self.target_offsets = target_offsets
        self.cells = KeyTable()
        self.links = np.empty(len(targets), np.int32)
        longest = np.diff(source_offsets).max(initial=0)
        self.posteriors = np.empty(longest)
        self.row_cells = np.empty(longest, np.int32)

    def train(self, hints):
        """Runs EM, and returns each target word's most likely source position in the last pass."""
        cdef Py_ssize_t sentence, i, j
        cdef int32_t source, target
        source_of_cell = [0]
        for sentence in range(self.source_offsets.shape[0] - 1):
            for i in range(self.source_offsets[sentence], self.source_offsets[sentence + 1]):
                for j in range(self.target_offsets[sentence], self.target_offsets[sentence + 1]):
                    if not self.cell_of(self.sources[i], self.targets[j]):
                        self.cells.put(cell_key(self.sources[i], self.targets[j]), len(source_of_cell))
                        source_of_cell.append(self.sources[i])
        source_of_cell = np.array(source_of_cell)
        prior = np.zeros(len(source_of_cell))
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
        return self.cells.slot_of(cell_key(source, target)).number

    cdef void expect(self, Py_ssize_t sentence, Py_ssize_t j) noexcept nogil:
        """Makes the E step for target word j: it counts each source word's posterior, and links the likeliest."""
        cdef Py_ssize_t first = self.source_offsets[sentence]
        cdef Py_ssize_t count = self.source_offsets[sentence + 1] - first
        cdef Py_ssize_t best = 0
        cdef Py_ssize_t length = self.target_offsets[sentence + 1] - self.target_offsets[sentence]
        cdef Py_ssize_t i
        cdef double position = (j - self.target_offsets[sentence] + 0.5) / length
        cdef double prior_sum = 0
        cdef double total = 0
        for i in range(1, count):
            self.posteriors[i] = exp(-TENSION * fabs((i - 0.5) / (count - 1) - position))
            prior_sum += self.posteriors[i]
        for i in range(count):
            self.row_cells[i] = self.cell_of(self.sources[first + i], self.targets[j])
            self.posteriors[i] = self.posteriors[i] * (1 - NULL_PRIOR) / prior_sum if i else NULL_PRIOR
            self.posteriors[i] *= self.probabilities[self.row_cells[i]]
            total += self.posteriors[i]
            if self.posteriors[i] > self.posteriors[best]:
                best = i
        for i in range(count):
            self.counts[self.row_cells[i]] += self.posteriors[i] / total
        self.links[j] = best - 1


cdef inline uint64_t cell_key(int32_t source, int32_t target) noexcept nogil:
    return <uint64_t>source << 32 | <uint64_t>target
