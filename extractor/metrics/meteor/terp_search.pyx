"""TERp-A's search (Snover et al. 2009): greedy shifts, over an edit distance with stems, synonyms and paraphrases.

As in TER, each round lists the shifts that move a misaligned phrase to where the reference has it, and makes the one
that lowers the edit distance most. Here each kind of edit has its own cost, stems and synonyms match for free, and a
phrase may be replaced by a paraphrase. That costs according to the paraphrase's probability and the edits between its
two sides, which a second, inner search counts. terp_estimate.pyx rules out most shifts before their exact trial.
"""

cimport cython
from libc.math cimport INFINITY, isnan, log10
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport labs, qsort
from libc.string cimport memcpy, memset

from extractor.metrics.meteor.alignment.matcher cimport EXACT, PARAPHRASE, MatchKernel, Link, Matcher
from extractor.metrics.edit.banded_distance cimport Rotation, put_rotated
from extractor.metrics.meteor.terp_estimate cimport DELETION, INSERTION, LONGEST_PHRASE, SUBSTITUTION
from extractor.metrics.meteor.terp_estimate cimport Arrangement, Paraphrasable, ShiftEstimator
from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport lowest_bit
from extractor.metrics.meteor.lexicon.phrases cimport extended_key
from extractor.text.words cimport Segment, word_t

cdef double SHIFT = 0.5620538767397316

cdef enum:
    LONGEST_SHIFT = 10
    FARTHEST_SHIFT = 50
    MAX_WORK = 1 << 30  # in cells of the table, for one hypothesis. Only degenerate text gets that far

cdef enum MatchKind:
    DIFFERENT, SIMILAR, IDENTICAL  # stems and synonyms are similar


cdef struct Edit:
    int32_t hypothesis_words, reference_words


cdef class TerpKernel(MatchKernel):
    """A row holds the cost of the edits and the reference's length."""

    cdef _ShiftSearch search

    def __init__(self):
        self.search = _ShiftSearch(_ShiftSearch(None))

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        row[0] = self.search.edits(self.matcher, hypothesis, 0, self.matcher.reference.length)
        row[1] = self.matcher.reference.length
        return 0


@cython.final
cdef class _ShiftSearch:
    """The search for one pair of segments. `inner` compares a paraphrase's two sides; without it, none are used."""

    cdef _ShiftSearch inner
    cdef Matcher matcher
    cdef Segment hypothesis, reference
    cdef Py_ssize_t work_left
    cdef uint8_t* match_kind  # a MatchKind for each hypothesis word, as before any shift, and each reference word
    cdef double* pairing_cost  # likewise
    cdef Arrangement words, trial  # as shifted so far, and with one more shift
    cdef Paraphrasable* phrases  # for each position of `words`, and then for each of `trial`
    cdef ShiftEstimator estimator
    cdef double* table  # a row for each count of the hypothesis' words, and a column for each of the reference's
    cdef double* trial_table
    cdef int32_t* aligned  # for each reference word, the position of its hypothesis word, or of the last before it
    cdef int32_t* wrong_before  # how many of the hypothesis' words before each position are not matched exactly
    cdef int32_t* missed_before  # the same for the reference
    cdef Buffer memory, shifts, finalists

    def __init__(self, _ShiftSearch inner):
        self.inner, self.memory, self.shifts = inner, Buffer(), Buffer()
        self.estimator, self.finalists = ShiftEstimator(), Buffer()

    cdef double edits(self, Matcher matcher, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        """The cost of all shifts and edits against `length` words of the matcher's reference, from `start`."""
        if self.matcher is not matcher:
            with gil:
                self.matcher = matcher
        self.set_pair(hypothesis, start, length)
        cdef Py_ssize_t position, unchanged = 0
        cdef double shifted = 0, cost
        while True:
            for position in range(hypothesis.length):
                self.words.phrases[position] = self.find_phrases(self.words.order, position, self.phrases + position)
            cost = self.cost_of(self.words, unchanged, self.table)
            self.mark_errors()
            self.find_shifts()
            if not (self.shifts.size and self.make_best_shift(cost, &unchanged)):
                return cost + shifted
            shifted += SHIFT

    cdef int set_pair(self, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        """Lays out the working arrays, and fills `match_kind` and the table's first row."""
        cdef Py_ssize_t i, n = hypothesis.length, cells = (n + 1) * (length + 1)
        cdef Py_ssize_t for_words = 2 * n * (sizeof(Paraphrasable) + sizeof(void*)) + (3 * n + 2 * length + 2) * 4
        self.hypothesis, self.reference = hypothesis, Segment(self.matcher.reference.words + start, length)
        self.table = <double*>self.memory.reserve(cells * (3 * sizeof(double) + 1) + for_words)
        self.trial_table, self.pairing_cost = self.table + cells, self.table + 2 * cells
        self.words.phrases = <const Paraphrasable**>(self.table + 3 * cells)
        self.trial.phrases, self.phrases = self.words.phrases + n, <Paraphrasable*>(self.words.phrases + 2 * n)
        self.words.order = <int32_t*>(self.phrases + 2 * n)
        self.trial.order, self.wrong_before = self.words.order + n, self.words.order + 2 * n
        self.aligned, self.missed_before = self.wrong_before + n + 1, self.wrong_before + n + 1 + length
        self.match_kind = <uint8_t*>memset(self.missed_before + length + 1, DIFFERENT, cells)
        self.table[0], self.wrong_before[0], self.missed_before[0], self.work_left = 0, 0, 0, MAX_WORK
        cdef const Link* link
        for i in range(n):
            self.words.order[i] = i
            link = self.matcher.links_of(Segment(hypothesis.words + i, 1), self.extended(0, hypothesis.words[i]))
            while link.length:
                if link.module != PARAPHRASE and start <= link.start < start + length:
                    self.match_kind[i * length + link.start - start] = IDENTICAL if link.module == EXACT else SIMILAR
                link += 1
        for i in range(length):
            self.table[i + 1] = self.table[i] + DELETION
        for i in range(n * length):
            self.pairing_cost[i] = SUBSTITUTION * (self.match_kind[i] == DIFFERENT)
        return self.estimator.set_pair(self.match_kind, n, length)

    cdef inline uint64_t extended(self, uint64_t key, word_t word) noexcept nogil:
        return extended_key(key, self.matcher.vocabulary[word].key)

    cdef inline Link* links(self) noexcept nogil:
        """They move whenever a new phrase is looked up."""
        return <Link*>self.matcher.links.data

    cdef Paraphrasable* find_phrases(self, const int32_t* order, Py_ssize_t start,
                                     Paraphrasable* found) except NULL nogil:
        """Fills and returns `found`, for the phrases from this position."""
        cdef word_t[LONGEST_PHRASE] words
        cdef uint64_t key = 0
        cdef Py_ssize_t size
        cdef Link* link
        cdef bint may_grow = self.inner is not None and self.matcher.is_on[<int>PARAPHRASE]
        found.sizes, found.reach = 0, 0
        while may_grow:
            found.reach = size = found.reach + 1
            if start + size > self.hypothesis.length:
                break
            words[size - 1] = self.hypothesis.words[order[start + size - 1]]
            key = self.extended(key, words[size - 1])
            link = self.matcher.links_of(Segment(&words[0], size), key)
            found.first_link[size] = link - self.links()
            found.sizes |= self.price_links(Segment(&words[0], size), found.first_link[size]) << size
            may_grow = size < self.matcher.longest and self.matcher.may_grow(key, size)
        return found

    cdef inline int price_links(self, Segment phrase, Py_ssize_t at) except -1 nogil:
        """Gives the phrase's links their costs on first use, and returns whether any is finite.

        A cost is infinite unless the table has an entry from the reference's words to the phrase.
        """
        cdef Link link
        cdef double probability
        cdef bint has_paraphrase = False
        while self.links()[at].length:
            link = self.links()[at]
            if isnan(link.cost):
                probability = self.matcher.paraphrases.probabilities[link.entry] if link.entry >= 0 else 0
                link.cost = INFINITY if probability <= 0 else paraphrase_cost(
                    probability, self.inner.edits(self.matcher, phrase, link.start, link.length)
                )
                self.links()[at] = link
            has_paraphrase |= link.cost < INFINITY
            at += 1
        return has_paraphrase

    cdef double cost_of(self, Arrangement words, Py_ssize_t unchanged, double* cells) noexcept nogil:
        """The edit distance of these words.

        It writes the rows after the first `unchanged` words to `cells`, and reads the earlier rows from `table`.
        """
        cdef Py_ssize_t i, j, size, columns = self.reference.length + 1
        cdef const double* pairing
        cdef const Link* link
        cdef const double* above
        cdef const double* origin
        cdef double* row = self.table + unchanged * columns
        for i in range(unchanged + 1, self.hypothesis.length + 1):
            above, row, pairing = row, cells + i * columns, self.pairing_cost + words.order[i - 1] * (columns - 1)
            row[0] = above[0] + INSERTION
            for j in range(1, columns):
                row[j] = min(above[j - 1] + pairing[j - 1], above[j] + INSERTION)
            for size in range(1, min(self.matcher.longest, i) + 1):
                if words.phrases[i - size].sizes >> size & 1:
                    link = self.links() + words.phrases[i - size].first_link[size]
                    origin = (cells if i - size > unchanged else self.table) + (i - size) * columns
                    while link.length:
                        j = link.start + link.length
                        row[j] = min(row[j], origin[link.start] + link.cost)
                        link += 1
            add_deletions(row, columns)
        return row[columns - 1]

    cdef Edit last_edit(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """Of the cheapest edits into a cell of `table`, the one that the original takes.

        That is a paraphrase, of which one that starts earlier wins; else a pair of words, an insertion, a deletion.
        """
        if not (i and j):
            return Edit(i > 0, j > 0)
        cdef Py_ssize_t size, columns = self.reference.length + 1
        cdef const double* cell = self.table + i * columns + j
        cdef const Link* link
        cdef Edit edit = Edit(0, 0)
        if (cell - columns - 1)[0] + self.pairing_cost[self.words.order[i - 1] * (columns - 1) + j - 1] == cell[0]:
            edit = Edit(1, 1)
        for size in range(1, min(self.matcher.longest, i) + 1):
            if self.words.phrases[i - size].sizes >> size & 1:
                link = self.links() + self.words.phrases[i - size].first_link[size]
                while link.length:
                    if link.start + link.length == j and (cell - size * columns - link.length)[0] + link.cost == cell[0]:
                        if size > edit.hypothesis_words or link.length > edit.reference_words:
                            edit = Edit(size, link.length)
                    link += 1
        if edit.hypothesis_words:
            return edit
        return Edit(1, 0) if (cell - columns)[0] + INSERTION == cell[0] else Edit(0, 1)

    cdef void mark_errors(self) noexcept nogil:
        """Traces the cheapest path back through `table`, to fill `aligned`, `wrong_before` and `missed_before`."""
        cdef Py_ssize_t at, i = self.hypothesis.length, j = self.reference.length
        cdef Edit last
        cdef bint is_wrong
        while i or j:
            last = self.last_edit(i, j)
            i, j = i - last.hypothesis_words, j - last.reference_words
            is_wrong = not (last.hypothesis_words == last.reference_words == 1 and self.match_at(i, j) == IDENTICAL)
            for at in range(i, i + last.hypothesis_words):
                self.wrong_before[at + 1] = is_wrong
            for at in range(j, j + last.reference_words):
                self.missed_before[at + 1], self.aligned[at] = is_wrong, i if last.hypothesis_words else i - 1
        for at in range(self.hypothesis.length):
            self.wrong_before[at + 1] += self.wrong_before[at]
        for at in range(self.reference.length):
            self.missed_before[at + 1] += self.missed_before[at]

    cdef inline uint8_t match_at(self, Py_ssize_t position, Py_ssize_t j) noexcept nogil:
        return self.match_kind[self.words.order[position] * self.reference.length + j]

    cdef int find_shifts(self) except -1 nogil:
        """Lists the shifts to try, sorted so that the longest phrases come first."""
        cdef Py_ssize_t start, j
        self.shifts.size = 0
        for start in range(self.hypothesis.length):
            for j in range(self.reference.length):
                if self.match_at(start, j):
                    self.grow_by_word(start, j, start, j)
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
            size, sizes = lowest_bit(sizes), sizes & sizes - 1
            if not self.can_grow(start, end + size, reference_end):
                break
            at = self.words.phrases[end].first_link[size]
            while self.links()[at].length:
                link, at = self.links()[at], at + 1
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
        cdef bint has_content = False, stands_for_content = False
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
            if j < 0 or after != start and (j == reference_start or after != target):
                shift = (LONGEST_SHIFT + 1 - size) << 48 | start << 32 | end << 16 | after + 1
                self.shifts.append(&shift, sizeof(shift))
        return 0

    cdef int make_best_shift(self, double cost, Py_ssize_t* unchanged) except -1 nogil:
        """Makes the shift that lowers the cost most, and returns whether any pays for itself.

        Like the original, it assumes that moving n words saves at most 2 n, and stops when no shorter phrase can win.
        Estimates decide where they can, and only the shifts that are too close to call get an exact trial.
        """
        cdef int64_t shift, tried = -1
        cdef double estimate, least = cost, margin = self.estimator.margin()
        cdef Rotation rotation
        self.estimator.set_words(self.words, self.links())
        self.finalists.size = 0
        for shift in (<int64_t*>self.shifts.data)[:self.shifts.size // sizeof(int64_t)]:
            if self.work_left <= 0 or cost - least >= most_saved(shift) and (
                cost - least - margin >= most_saved(shift) or cost - self.hold_final(cost) >= most_saved(shift)
            ):
                break
            if shift == tried:
                continue
            tried, rotation = shift, rotation_of(shift, self.hypothesis.length)
            self.work_left -= (self.hypothesis.length - rotation.first) * (self.reference.length + 1)
            self.set_trial(rotation)
            estimate = self.estimator.least_cost(self.trial, self.links(), rotation) + SHIFT
            if estimate <= least + margin:
                self.finalists.size *= estimate + margin >= least  # a clear gain leaves no other in the race
                self.finalists.append(&shift, sizeof(shift))
                least = min(least, estimate)
        if self.finalists.size > sizeof(shift) or least + margin >= cost:
            self.hold_final(cost)
        if self.finalists.size:
            rotation = rotation_of((<int64_t*>self.finalists.data)[0], self.hypothesis.length)
            self.set_trial(rotation)
            self.words.order, self.trial.order, unchanged[0] = self.trial.order, self.words.order, rotation.first
        return self.finalists.size > 0

    cdef double hold_final(self, double cost) except -1 nogil:
        """Keeps just the first of the finalists whose exact cost is least, if that is at most `cost`. Returns it."""
        cdef int64_t shift, best = -1
        cdef double trial
        cdef Rotation rotation
        for shift in (<int64_t*>self.finalists.data)[:self.finalists.size // sizeof(int64_t)]:
            rotation = rotation_of(shift, self.hypothesis.length)
            self.set_trial(rotation)
            trial = self.cost_of(self.trial, rotation.first, self.trial_table) + SHIFT
            if trial < cost or trial == cost and best < 0:
                best, cost = shift, trial
        self.finalists.size = 0
        self.finalists.append(&best, sizeof(best) if best >= 0 else 0)
        return cost

    cdef int set_trial(self, Rotation shift) except -1 nogil:
        """Only the phrases that reach over a seam of the shift are looked up anew."""
        cdef Py_ssize_t seam = shift.first + shift.last - shift.middle
        memcpy(self.trial.order, self.words.order, self.hypothesis.length * sizeof(int32_t))
        memcpy(self.trial.phrases, self.words.phrases, self.hypothesis.length * sizeof(void*))
        put_rotated(self.trial.order, self.words.order, shift)
        self.move_phrases(max(shift.first - self.matcher.longest, 0), shift.first, 0)
        self.move_phrases(shift.first, seam, shift.middle - shift.first)
        return self.move_phrases(seam, shift.last, shift.first - seam)

    cdef inline int move_phrases(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t offset) except -1 nogil:
        """For the trial's words start:end, which were `offset` further on."""
        cdef Py_ssize_t at
        for at in range(start, end):
            self.trial.phrases[at] = self.words.phrases[at + offset]
            if at + self.trial.phrases[at].reach > end:
                self.trial.phrases[at] = self.find_phrases(
                    self.trial.order, at, self.phrases + self.hypothesis.length + at
                )
        return 0


cdef inline void add_deletions(double* row, Py_ssize_t columns) noexcept nogil:
    """Each cell waits for the one before. Four at a time they wait half as long, and the sums round as before."""
    cdef Py_ssize_t block, j
    cdef double cost = row[0]
    cdef double* four = row + 1
    for block in range((columns - 1) // 4):
        for j in range(1, 4):
            four[j] = min(four[j], four[j - 1] + DELETION)
        for j in range(4):
            cost += DELETION
            four[j] = min(four[j], cost)
        cost, four = four[3], four + 4
    for j in range((columns - 1) % 4):
        four[j] = cost = min(four[j], cost + DELETION)


cdef inline int most_saved(int64_t shift) noexcept nogil:
    return 2 * (LONGEST_SHIFT + 1 - (shift >> 48))


cdef inline Rotation rotation_of(int64_t shift, int32_t length) noexcept nogil:
    """A place within the phrase counts as its new start."""
    cdef int32_t start = shift >> 32 & 0xFFFF, end = shift >> 16 & 0xFFFF, target = shift & 0xFFFF
    if target <= start:
        return Rotation(target, start, end)
    return Rotation(start, end, target if target > end else min(end + target - 1 - start, length))


cdef inline double paraphrase_cost(double probability, double edits) noexcept nogil:
    return max(-0.2306579294476191 + edits * (
        -0.1469465037633749 * log10(probability) - 0.07843705907022736 * probability + 0.17708577297831574
    ), 0)


cdef int compare(const void* first, const void* second) noexcept nogil:
    return ((<int64_t*>first)[0] > (<int64_t*>second)[0]) - ((<int64_t*>first)[0] < (<int64_t*>second)[0])
