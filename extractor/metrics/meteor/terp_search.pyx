"""TERp-A's search (Snover et al. 2009): greedy shifts, over an edit distance with stems, synonyms and paraphrases.

As in TER, each round lists the shifts that move a misaligned phrase to where the reference has it, and makes the one
that lowers the edit distance most. terp_distance.pyx has that distance, and terp_estimate.pyx a quick bound on it.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport labs, qsort

from extractor.metrics.edit.banded_distance cimport Rotation
from extractor.metrics.meteor.alignment.matcher cimport Link, Matcher, MatchKernel
from extractor.metrics.meteor.terp_distance cimport EditTable
from extractor.metrics.meteor.terp_estimate cimport ShiftEstimator
from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport eight_bytes, lowest_bit
from extractor.text.words cimport Segment

cdef double SHIFT = 0.5620538767397316

cdef enum:
    LONGEST_SHIFT = 10
    FARTHEST_SHIFT = 50
    MAX_WORK = 1 << 30  # in cells of the table, for one hypothesis. Only degenerate text gets that far


cdef class TerpKernel(MatchKernel):
    """Fills each row with the cost of the edits and the reference's length."""

    cdef _ShiftSearch search

    def __init__(self):
        self.search = _ShiftSearch(_ShiftSearch(None))

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        row[0] = self.search.edits(self.matcher, hypothesis, 0, self.matcher.reference.length)
        row[1] = self.matcher.reference.length
        return 0


@cython.final
cdef class _ShiftSearch(EditTable):
    cdef Py_ssize_t work_left
    cdef int64_t tried  # the shift whose rows are in `trial_table`
    cdef ShiftEstimator estimator
    cdef Buffer shifts, finalists

    def __init__(self, _ShiftSearch inner):
        EditTable.__init__(self, inner)
        self.estimator = ShiftEstimator()
        self.shifts = Buffer()
        self.finalists = Buffer()

    cdef double edits(self, Matcher matcher, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        if self.matcher is not matcher:
            with gil:
                self.matcher = matcher
        self.set_pair(hypothesis, start, length)
        self.estimator.set_pair(self.match_kind, hypothesis.length, length, matcher.longest)
        self.work_left = MAX_WORK
        cdef double shifted = 0, cost
        self.cost_of(self.words, 0, self.table)
        while True:
            cost = self.table[(hypothesis.length + 1) * (length + 1) - 1]
            self.mark_errors()
            self.find_shifts()
            if not (self.shifts.size and self.make_best_shift(cost)):
                return cost + shifted
            shifted += SHIFT

    cdef inline Py_ssize_t next_match(self, Py_ssize_t position, Py_ssize_t j) noexcept nogil:
        """Returns the first reference word from j on that this word matches, or a number past the end."""
        cdef const uint8_t* kinds = self.match_kind + self.words.order[position] * self.reference.length
        while j < self.reference.length and not eight_bytes(kinds + j):
            j += 8
        return j + (lowest_bit(eight_bytes(kinds + j)) >> 3) if j < self.reference.length else j

    cdef int find_shifts(self) except -1 nogil:
        """Lists the shifts to try, sorted so that the longest phrases come first."""
        cdef Py_ssize_t start, j
        self.shifts.size = 0
        for start in range(self.hypothesis.length):
            j = self.next_match(start, 0)
            while j < self.reference.length:
                self.grow_by_word(start, j, start, j)
                j = self.next_match(start, j + 1)
            self.grow_by_paraphrase(start, -1, start, -1)
        qsort(self.shifts.data, self.shifts.size // sizeof(int64_t), sizeof(int64_t), compare)
        return 0

    cdef int grow_by_word(self, Py_ssize_t start, Py_ssize_t reference_start, Py_ssize_t end,
                          Py_ssize_t reference_end) except -1 nogil:
        """Grows a pair of matching phrases by the words at `end` and `reference_end`, if those match.

        It lists the longer phrase's shifts, and grows it further. A phrase that moves may contain paraphrases, but must
        end in a matching word.
        """
        self.work_left -= 256
        if self.can_grow(start, end, reference_end) and self.match_at(end, reference_end):
            self.add_shifts(start, reference_start, end + 1, reference_end + 1)
            self.grow_by_word(start, reference_start, end + 1, reference_end + 1)
            self.grow_by_paraphrase(start, reference_start, end + 1, reference_end + 1)
        return 0

    cdef int grow_by_paraphrase(self, Py_ssize_t start, Py_ssize_t reference_start, Py_ssize_t end,
                                Py_ssize_t reference_end) except -1 nogil:
        """Grows a pair of matching phrases by each paraphrase that comes next on both sides.

        With -1 for the reference's positions, the paraphrase starts the pair, and may be anywhere in the reference.
        """
        cdef Py_ssize_t size, at, origin
        cdef Link link
        cdef uint32_t sizes = self.words.phrases[end].sizes if end < self.hypothesis.length else 0
        while sizes:
            size = lowest_bit(sizes)
            sizes = sizes & (sizes - 1)
            if not self.can_grow(start, end + size, reference_end):
                break
            at = self.words.phrases[end].first_link[size]
            while self.links()[at].length:
                link = self.links()[at]
                at = at + 1
                if link.cost < INFINITY and reference_end in (-1, link.start):
                    origin = link.start if reference_start < 0 else reference_start
                    self.grow_by_word(start, origin, end + size, link.start + link.length)
                    self.grow_by_paraphrase(start, origin, end + size, link.start + link.length)
        return 0

    cdef inline bint can_grow(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t reference_end) noexcept nogil:
        return self.work_left > 0 and (
            end - start < LONGEST_SHIFT and end < self.hypothesis.length and reference_end < self.reference.length
        )

    cdef int add_shifts(self, Py_ssize_t start, Py_ssize_t reference_start, Py_ssize_t end,
                        Py_ssize_t reference_end) except -1 nogil:
        """Lists the shifts of the words start:end to the words that are aligned with their match in the reference.

        The phrase moves only if each side has a word without an exact match, and a word that is no stop word. A shift
        is packed into one integer, which sorts in the order of trial.
        """
        cdef Py_ssize_t j, after, target = self.aligned[reference_start]
        cdef bint has_content = False
        cdef bint stands_for_content = False
        for j in range(start, end):
            has_content |= not self.matcher.vocabulary[self.hypothesis.words[self.words.order[j]]].is_function_word
        for j in range(reference_start, reference_end):
            stands_for_content |= not self.matcher.vocabulary[self.reference.words[j]].is_function_word
        if not (has_content and stands_for_content) or start <= target < end or labs(target - start) > FARTHEST_SHIFT:
            return 0
        if self.wrong_before[end] == self.wrong_before[start] or (
            self.missed_before[reference_end] == self.missed_before[reference_start]
        ):
            return 0
        cdef int64_t shift, size = min(max(end - start, reference_end - reference_start), LONGEST_SHIFT + 1)
        for j in range(reference_start - 1, min(reference_start + end - start, self.reference.length)):
            after = self.aligned[j] if j >= 0 else -1
            if j < 0 or (after != start and (j == reference_start or after != target)):
                shift = (LONGEST_SHIFT + 1 - size) << 48 | start << 32 | end << 16 | (after + 1)
                self.shifts.append(&shift, sizeof(shift))
        return 0

    cdef int make_best_shift(self, double cost) except -1 nogil:
        """Makes the shift that lowers the cost most, and returns whether any pays for itself.

        Like the original, it assumes that moving n words saves at most 2 n, and stops when no shorter phrase can win.
        Estimates decide where they can, and only the shifts that are too close to call get an exact trial.
        """
        cdef int64_t shift, previous = -1
        cdef double least = cost
        cdef double margin = self.estimator.margin()
        cdef double estimate
        cdef Rotation rotation
        self.estimator.set_words(self.words, self.links())
        self.finalists.size = 0
        self.tried = -1
        for shift in (<int64_t*>self.shifts.data)[:self.shifts.size // sizeof(int64_t)]:
            if self.work_left <= 0:
                break
            if cost - least >= most_saved(shift):  # by the estimates; within their margin, exact costs decide
                if cost - least - margin >= most_saved(shift) or cost - self.hold_final(cost) >= most_saved(shift):
                    break
            if shift == previous:
                continue
            previous = shift
            rotation = rotation_of(shift, self.hypothesis.length)
            self.work_left -= (self.hypothesis.length - rotation.first) * (self.reference.length + 1)
            self.set_trial(rotation)
            estimate = self.estimator.least_cost(self.trial, self.links(), rotation) + SHIFT
            if estimate <= least + margin:
                if estimate + margin < least:  # a clear gain leaves no other in the race
                    self.finalists.size = 0
                self.finalists.append(&shift, sizeof(shift))
                least = min(least, estimate)
        if self.finalists.size > <Py_ssize_t>sizeof(shift) or least + margin >= cost:
            self.hold_final(cost)
        if self.finalists.size:
            rotation = rotation_of((<int64_t*>self.finalists.data)[0], self.hypothesis.length)
            self.set_trial(rotation)
            self.keep_trial(rotation.first, self.tried == (<int64_t*>self.finalists.data)[0])
        return self.finalists.size > 0

    cdef double hold_final(self, double cost) except -1 nogil:
        """Keeps just the first of the finalists whose exact cost is least, if that is at most `cost`. Returns it."""
        cdef const int64_t* finalists = <int64_t*>self.finalists.data
        cdef int64_t best = -1
        cdef double trial
        cdef Rotation rotation
        cdef Py_ssize_t at
        for at in range(self.finalists.size // <Py_ssize_t>sizeof(int64_t) - 1, -1, -1):  # as the first mostly wins
            self.tried = finalists[at]
            rotation = rotation_of(finalists[at], self.hypothesis.length)
            self.set_trial(rotation)
            trial = self.cost_of(self.trial, rotation.first, self.trial_table) + SHIFT
            if trial <= cost:
                best = finalists[at]
                cost = trial
        self.finalists.size = 0
        if best >= 0:
            self.finalists.append(&best, sizeof(best))
        return cost

cdef inline int most_saved(int64_t shift) noexcept nogil:
    return 2 * (LONGEST_SHIFT + 1 - (shift >> 48))


cdef inline Rotation rotation_of(int64_t shift, int32_t length) noexcept nogil:
    """Returns the shift as a swap of two ranges. A place within the phrase counts as its new start."""
    cdef int32_t start = shift >> 32 & 0xFFFF
    cdef int32_t end = shift >> 16 & 0xFFFF
    cdef int32_t target = shift & 0xFFFF
    if target <= start:
        return Rotation(target, start, end)
    return Rotation(start, end, target if target > end else min(end + target - 1 - start, length))


cdef int compare(const void* first, const void* second) noexcept nogil:
    return ((<int64_t*>first)[0] > (<int64_t*>second)[0]) - ((<int64_t*>first)[0] < (<int64_t*>second)[0])
