"""Builds confusion networks: one system's words fix the order of the slots, and the others' words join them."""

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
    """Meteor's alignment. A row holds, for each word of the hypothesis, 1 + its place in the reference, or 0."""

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
    """Returns an array (slots, systems) of each system's word's place or -1, and where each network starts in it.

    `links[a, b, i]` is the place in output b of the word that is aligned with word i of output a, or -1. Each row of
    `orders` makes a network: it has the primary system, and then the others in the order in which they join.
    """
    cdef Builder builder = Builder(links, lengths)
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
cdef class Builder:
    cdef const int32_t[:, :, ::1] links
    cdef const int64_t[::1] lengths
    cdef int32_t[:, ::1] words  # by slot and system
    cdef int32_t[:, ::1] slot_of  # by system and place
    cdef int32_t[::1] sequence, sizes, claims
    cdef Py_ssize_t count

    def __init__(self, links, lengths):
        most = int(np.sum(lengths)) + 1
        self.links, self.lengths, self.words = links, lengths, np.empty((most, len(lengths)), np.int32)
        self.slot_of = np.empty((len(lengths), np.max(lengths) + 1), np.int32)
        self.sequence, self.sizes, self.claims = np.zeros((3, most), np.int32)

    cdef void join(self, const int64_t* order, Py_ssize_t turn) noexcept nogil:
        """Aligned words go to their partners' slots, wherever those are. The others then go between them."""
        cdef Py_ssize_t i, end, system = order[turn], length = self.lengths[system]
        for i in range(length):
            self.slot_of[system, i] = NOWHERE
            if turn and self.links[system, order[0], i] >= 0:
                self.put(system, i, self.slot_of[order[0], self.links[system, order[0], i]])
        for i in range(length):
            if self.slot_of[system, i] == NOWHERE:
                self.follow_secondaries(order, turn, i)
        i = 0
        while i < length:
            end = i
            while end < length and self.slot_of[system, end] == NOWHERE:
                end += 1
            if end > i:
                self.place_run(system, i, end)
            i = end + 1

    cdef void follow_secondaries(self, const int64_t* order, Py_ssize_t turn, Py_ssize_t i) noexcept nogil:
        """Takes the free slot that holds most of the word's partners."""
        cdef Py_ssize_t earlier, slot, best = NOWHERE, system = order[turn]
        for earlier in range(1, turn):
            if self.links[system, order[earlier], i] >= 0:
                slot = self.slot_of[order[earlier], self.links[system, order[earlier], i]]
                self.claims[slot] += 1
                if self.words[slot, system] == NOWHERE and (best == NOWHERE or self.claims[slot] > self.claims[best]):
                    best = slot
        memset(&self.claims[0], 0, self.count * sizeof(int32_t))
        if best != NOWHERE:
            self.put(system, i, best)

    cdef void place_run(self, Py_ssize_t system, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """Unaligned words take the fullest free slots beside a neighbour's, as substitutes. Any left get new slots."""
        cdef Py_ssize_t low = self.place_of(system, start - 1) + 1 if start else 0, high = low, left, right
        while high < self.count and self.words[self.sequence[high], system] == NOWHERE:
            high += 1
        right = left = self.place_of(system, end) if end < self.lengths[system] else self.count
        while left and self.words[self.sequence[left - 1], system] == NOWHERE:
            left -= 1
        if end < self.lengths[system] and (start == 0 or high == low and left < right):
            low, high = left, right
        while high - low < end - start:
            self.open_slot(high if start else low)
            high += 1
        cdef Py_ssize_t at, other, fuller
        cdef Py_ssize_t wanted = end - start
        for at in range(low, high):  # all are judged before any is filled
            fuller = 0
            for other in range(low, high):
                fuller += self.sizes[self.sequence[other]] + (other < at) > self.sizes[self.sequence[at]]
            self.claims[at] = fuller < wanted
        for at in range(low, high):
            if self.claims[at]:
                self.put(system, start, self.sequence[at])
                start += 1
            self.claims[at] = 0

    cdef Py_ssize_t place_of(self, Py_ssize_t system, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t at = 0
        while self.sequence[at] != self.slot_of[system, i]:
            at += 1
        return at

    cdef void open_slot(self, Py_ssize_t at) noexcept nogil:
        memmove(&self.sequence[at + 1], &self.sequence[at], (self.count - at) * sizeof(int32_t))
        memset(&self.words[self.count, 0], NOWHERE, self.words.shape[1] * sizeof(int32_t))
        self.sequence[at], self.sizes[self.count] = self.count, 0
        self.count += 1

    cdef inline void put(self, Py_ssize_t system, Py_ssize_t i, Py_ssize_t slot) noexcept nogil:
        self.words[slot, system], self.slot_of[system, i] = i, slot
        self.sizes[slot] += 1
