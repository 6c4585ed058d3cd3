"""Finds the edits from a source to a hypothesis that agree most with one annotator's.

The paper builds a lattice of all shortest edit paths, adds an edge for each run of steps that may merge into one edit,
and searches that. One pass of edit distance finds the same path, if a cost is a number with these digits, in falling
order of weight:

1. the distance, in which a substitution counts 2;
2. minus the gold edits matched: each is a jump in the table, wherever the hypothesis has its correction;
3. the steps outside those;
4. the other edits, into which neighbouring changes merge;
5. the unchanged words in the open edit, which tells whether the next change can still join it.
"""

from libc.string cimport memcmp

from extractor.native.spans cimport length, next_line, skip_spaces, take_word

from extractor.limits import MAX_TOKENS

cdef enum:
    CLOSED = MAX_UNCHANGED + 1  # as the last digit: no edit is open. It is also that digit's mask

cdef cost_t RADIX = 2 * MAX_TOKENS + 2
cdef cost_t EDIT = CLOSED + 1
cdef cost_t STEP = EDIT * RADIX
cdef cost_t MATCH = STEP * RADIX
cdef cost_t DISTANCE = MATCH * RADIX
cdef cost_t UNREACHABLE = DISTANCE * RADIX
cdef Py_ssize_t FIRST_BAND = 16


cdef class MaxMatch:
    """Holds one thread's search. It fills only cells within `band` of the diagonal, as no short path leaves them."""

    def __init__(self, GoldEdits gold, int max_unchanged):
        self.gold = gold
        self.max_unchanged = max_unchanged
        self.vocabulary = Vocabulary()
        self.source_memory = Buffer()
        self.hypothesis_memory = Buffer()
        self.start_memory = Buffer()
        self.spelling = Buffer()
        self.rows = Buffer()
        self.common_memory = Buffer()

    cdef int set_hypothesis(self, Py_ssize_t sentence_id, Span line) except -1 nogil:
        """Numbers both sides' words, and spells the hypothesis as corrections are spelt, word j at `word_starts[j]`."""
        self.sentence = &self.gold.sentences[sentence_id]
        self.vocabulary.clear(64)
        self.source_memory.size = self.hypothesis_memory.size = self.start_memory.size = self.spelling.size = 0
        cdef Span word, source = self.sentence.source
        cdef int32_t number
        while skip_spaces(&source):
            number = self.vocabulary.add(take_word(&source))
            self.source_memory.append(&number, sizeof(number))
        self.start_memory.append(&self.spelling.size, sizeof(Py_ssize_t))
        while skip_spaces(&line):
            word = take_word(&line)
            number = self.vocabulary.add(word)
            self.hypothesis_memory.append(&number, sizeof(number))
            self.spelling.append(word.start, length(word))
            if self.gold.keeps_spaces:
                self.spelling.append(b" ", 1)
            self.start_memory.append(&self.spelling.size, sizeof(Py_ssize_t))
        self.source = <int32_t*>self.source_memory.data
        self.source_length = self.source_memory.size // sizeof(number)
        self.hypothesis = <int32_t*>self.hypothesis_memory.data
        self.word_starts = <Py_ssize_t*>self.start_memory.data
        self.hypothesis_length = self.hypothesis_memory.size // sizeof(number)
        self.band = max(self.source_length - self.hypothesis_length, self.hypothesis_length - self.source_length)
        self.band += FIRST_BAND
        return 0

    cdef int count(self, Annotation annotation, EditCounts* counts) except -1 nogil:
        cdef cost_t cost = self.cheapest_path(annotation)
        if distance_of(cost) > self.band:  # a shorter path may lie outside this band, but not outside the wider one
            self.band = distance_of(cost)
            cost = self.cheapest_path(annotation)
        counts.correct = distance_of(cost) * RADIX - cost // MATCH
        counts.proposed = counts.correct + cost // EDIT % RADIX
        return 0

    cdef cost_t cheapest_path(self, Annotation annotation) except -1 nogil:
        """Returns the cost of the cheapest path.

        Row i, column j is the cost from i source words to j hypothesis words. A row stays while a jump needs it.
        """
        cdef Py_ssize_t i, j, first, last, width = self.hypothesis_length + 2
        cdef Py_ssize_t kept = min(annotation.longest, self.source_length) + 2
        cdef cost_t* rows = <cost_t*>self.rows.reserve(kept * width * sizeof(cost_t))
        cdef cost_t* row = rows
        cdef const cost_t* above
        cdef const GoldEdit* edit = annotation.edits
        cdef cost_t diagonal
        for i in range(self.source_length + 1):
            above = row
            row = rows + i % kept * width
            first = max(i - self.band, 0)
            last = min(i + self.band, self.hypothesis_length)
            if i == 0:
                for j in range(last + 1):
                    row[j] = UNREACHABLE if j else CLOSED
            else:
                row[first] = changed(above[first], 1)
                for j in range(max(first, 1), last + 1):
                    if self.source[i - 1] == self.hypothesis[j - 1]:
                        diagonal = unchanged(above[j - 1], self.max_unchanged)
                    else:
                        diagonal = changed(above[j - 1], 2)
                    row[j] = min(diagonal, changed(above[j], 1))
            row[last + 1] = UNREACHABLE
            self.insert_along(row, first, last)
            while edit < annotation.edits + annotation.gold_count and edit.end == i:
                for j in range(last, first - 1, -1):  # from the right, so that an insertion cannot follow itself
                    row[j] = min(row[j], self.through_gold(edit, rows + edit.start % kept * width, j))
                self.insert_along(row, first, last)
                edit += 1
        return row[self.hypothesis_length]

    cdef void insert_along(self, cost_t* row, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(first + 1, last + 1):
            row[j] = min(row[j], changed(row[j - 1], 1))

    cdef cost_t through_gold(self, const GoldEdit* edit, const cost_t* start_row, Py_ssize_t column) except -1 nogil:
        """Returns the cost of reaching the column by this gold edit, if the words before it are a correction of it."""
        cdef Span correction, corrections = edit.corrections
        cdef Py_ssize_t first, start, common, distance
        cdef cost_t best = UNREACHABLE
        while next_line(&corrections, &correction):
            start = self.word_starts[column] - length(correction)
            first = column
            if start < 0:
                continue
            if length(correction) and memcmp(self.spelling.data + start, correction.start, length(correction)):
                continue
            while self.word_starts[first] > start:
                first -= 1
            if self.word_starts[first] == start and -self.band <= first - edit.start <= self.band:
                common = self.words_in_common(edit, first, column)
                distance = edit.end - edit.start + column - first - 2 * common
                if distance > 0 and common <= self.max_unchanged:
                    best = min(best, (start_row[first] | CLOSED) + distance * DISTANCE - MATCH)
        return best

    cdef Py_ssize_t words_in_common(self, const GoldEdit* edit, Py_ssize_t first, Py_ssize_t end) except -1 nogil:
        """Returns the length of the longest common subsequence of the edit's source and these hypothesis words."""
        cdef Py_ssize_t i, j, diagonal, reached = 0
        cdef Py_ssize_t* common = <Py_ssize_t*>self.common_memory.zeroed((end - first) * sizeof(Py_ssize_t))
        if end <= first:
            return 0
        for i in range(edit.start, edit.end):
            diagonal = reached = 0
            for j in range(end - first):
                reached = diagonal + 1 if self.source[i] == self.hypothesis[first + j] else max(reached, common[j])
                diagonal = common[j]
                common[j] = reached
        return reached


cdef inline cost_t changed(cost_t cost, cost_t distance) noexcept nogil:
    """Returns the cost after an insertion, deletion or substitution, which joins the open edit or else opens one."""
    return cost + distance * DISTANCE + STEP + (EDIT - CLOSED if (cost & CLOSED) == CLOSED else 0)


cdef inline cost_t unchanged(cost_t cost, int max_unchanged) noexcept nogil:
    return STEP + (cost + 1 if (cost & CLOSED) < max_unchanged else cost | CLOSED)


cdef inline Py_ssize_t distance_of(cost_t cost) noexcept nogil:
    """Returns a cost's first digit, the distance. It rounds up, since the next digit is negative."""
    return (cost // MATCH + RADIX - 1) // RADIX
