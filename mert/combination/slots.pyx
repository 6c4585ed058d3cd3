"""Builds confusion networks from word alignments between the systems' outputs.

A network is a sequence of slots, each with at most one word from each system. The primary system's words make the first
slots and fix their order. The other systems join one by one: an aligned word goes into its partner's slot, and the rest
fill free slots nearby or open new ones.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove, memset

from extractor.metrics.meteor.alignment.beam cimport Aligner, Match
from extractor.metrics.meteor.alignment.matcher cimport MatchKernel
from extractor.native.buffer cimport Buffer
from extractor.text.words cimport Segment

import numpy as np

cdef enum:
    NOWHERE = -1


@cython.final
cdef class LinkKernel(MatchKernel):
    """Aligns as Meteor does. A row has, for each hypothesis word, 1 + its position in the reference, or else 0."""

    cdef Aligner aligner

    def __init__(self, stages):
        self.aligner = Aligner(stages)

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        cdef Match match
        self.aligner.align(self.matcher, hypothesis)
        for match in self.aligner.matches[:self.aligner.match_count]:
            row[match.hypothesis_start] = 1 + match.start
        return 0


def build_slots(const int32_t[:, :, ::1] links, const int64_t[::1] lengths, const int64_t[:, ::1] orders):
    """Returns an array (slots, systems) of word positions, -1 for no word; and where each network starts in it.

    `links[a, b, i]` is the position in output b of the word that is aligned with word i of output a, or -1. Each row of
    `orders` makes a network: it has the primary system, and then the others in the order in which they join.
    """
    cdef _NetworkBuilder builder = _NetworkBuilder(links, lengths)
    cdef Buffer slots = Buffer()
    cdef int64_t[::1] offsets = np.zeros(orders.shape[0] + 1, np.int64)
    cdef Py_ssize_t network, i, size = lengths.shape[0] * sizeof(int32_t)
    with nogil:
        for network in range(orders.shape[0]):
            builder.count = 0
            for i in range(orders.shape[1]):
                builder.join(&orders[network, 0], i)
            for i in range(builder.count):
                slots.append(&builder.words[builder.sequence[i], 0], size)
            offsets[network + 1] = offsets[network] + builder.count
    return slots.take_array(np.int32).reshape(-1, lengths.shape[0]), np.asarray(offsets)


@cython.final
cdef class _NetworkBuilder:
    """Builds one network at a time.

    Slots are numbered as they are made, and `sequence` lists them from left to right. `sizes` counts each slot's words.
    `tally` is scratch space, all zeros between calls.
    """

    cdef const int32_t[:, :, ::1] links
    cdef const int64_t[::1] lengths
    cdef int32_t[:, ::1] words  # by slot and system
    cdef int32_t[:, ::1] slot_of  # by system and position
    cdef int32_t[::1] sequence, sizes, tally
    cdef Py_ssize_t count

    def __init__(self, links, lengths):
        most = int(np.sum(lengths)) + 1
        self.links = links
        self.lengths = lengths
        self.words = np.empty((most, len(lengths)), np.int32)
        self.slot_of = np.empty((len(lengths), np.max(lengths) + 1), np.int32)
        self.sequence, self.sizes, self.tally = np.zeros((3, most), np.int32)

    cdef void join(self, const int64_t* order, Py_ssize_t rank) noexcept nogil:
        """Adds the words of the system `order[rank]`, in three passes.

        Words that are aligned with the primary go to their partners' slots, even if that reorders them. Then words that
        are aligned with other earlier systems do. Each run of the remaining words goes next to its neighbours.
        """
        cdef Py_ssize_t system = order[rank]
        cdef Py_ssize_t length = self.lengths[system]
        cdef Py_ssize_t i, end
        for i in range(length):
            self.slot_of[system, i] = NOWHERE
            if rank and self.links[system, order[0], i] >= 0:
                self.put(system, i, self.slot_of[order[0], self.links[system, order[0], i]])
        for i in range(length):
            if self.slot_of[system, i] == NOWHERE:
                self.join_partners(order, rank, i)
        i = 0
        while i < length:
            end = i
            while end < length and self.slot_of[system, end] == NOWHERE:
                end += 1
            if end > i:
                self.place_run(system, i, end)
            i = end + 1

    cdef void join_partners(self, const int64_t* order, Py_ssize_t rank, Py_ssize_t i) noexcept nogil:
        """Puts word i in the slot with most of its partners from earlier systems, among the slots still free for it."""
        cdef Py_ssize_t best = NOWHERE
        cdef Py_ssize_t system = order[rank]
        cdef Py_ssize_t earlier, slot
        for earlier in range(1, rank):
            if self.links[system, order[earlier], i] >= 0:
                slot = self.slot_of[order[earlier], self.links[system, order[earlier], i]]
                self.tally[slot] += 1
                if self.words[slot, system] == NOWHERE and (best == NOWHERE or self.tally[slot] > self.tally[best]):
                    best = slot
        memset(&self.tally[0], 0, self.count * sizeof(int32_t))
        if best != NOWHERE:
            self.put(system, i, best)

    cdef void place_run(self, Py_ssize_t system, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """Finds slots for the unaligned words start:end, keeping their order.

        They use the free slots right after the word before them. They use those right before the word after them if
        they start the sentence, or if only that side has any. Where those slots are too few, new ones are opened. Where
        they are too many, the fullest are taken, so that the words compete with other systems' words as substitutions.
        """
        cdef Py_ssize_t low = self.index_of(system, start - 1) + 1 if start else 0
        cdef Py_ssize_t high = low
        cdef Py_ssize_t left, right
        while high < self.count and self.words[self.sequence[high], system] == NOWHERE:
            high += 1
        right = left = self.index_of(system, end) if end < self.lengths[system] else self.count
        while left and self.words[self.sequence[left - 1], system] == NOWHERE:
            left -= 1
        if end < self.lengths[system] and (start == 0 or (high == low and left < right)):
            low, high = left, right
        while high - low < end - start:
            self.open_slot(high if start else low)
            high += 1
        cdef Py_ssize_t at, other, fuller, size_gap, wanted = end - start
        for at in range(low, high):  # choose all before filling any, since filling changes the sizes
            fuller = 0
            for other in range(low, high):
                size_gap = self.sizes[self.sequence[other]] - self.sizes[self.sequence[at]]
                if size_gap > 0 or (size_gap == 0 and other < at):
                    fuller += 1
            self.tally[at] = fuller < wanted
        for at in range(low, high):
            if self.tally[at]:
                self.put(system, start, self.sequence[at])
                start += 1
            self.tally[at] = 0

    cdef Py_ssize_t index_of(self, Py_ssize_t system, Py_ssize_t i) noexcept nogil:
        """Returns where in `sequence` the slot of the system's word i is."""
        cdef Py_ssize_t at = 0
        while self.sequence[at] != self.slot_of[system, i]:
            at += 1
        return at

    cdef void open_slot(self, Py_ssize_t at) noexcept nogil:
        """Inserts an empty slot at this index of `sequence`."""
        memmove(&self.sequence[at + 1], &self.sequence[at], (self.count - at) * sizeof(int32_t))
        memset(&self.words[self.count, 0], NOWHERE, self.words.shape[1] * sizeof(int32_t))
        self.sequence[at] = self.count
        self.sizes[self.count] = 0
        self.count += 1

    cdef inline void put(self, Py_ssize_t system, Py_ssize_t i, Py_ssize_t slot) noexcept nogil:
        self.words[slot, system] = i
        self.slot_of[system, i] = slot
        self.sizes[slot] += 1
