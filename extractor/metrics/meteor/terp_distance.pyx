"""TERp-A's edit distance, exactly as the original rounds it and breaks its ties.

Each kind of edit has its own cost, stems and synonyms match for free, and a phrase may be replaced by a paraphrase.
That costs according to the paraphrase's probability and the edits between its two sides, which an inner search counts.
"""

from libc.math cimport INFINITY, isnan, log10
from libc.string cimport memcpy, memset

from extractor.metrics.edit.banded_distance cimport put_rotated
from extractor.metrics.meteor.alignment.matcher cimport EXACT, PARAPHRASE
from extractor.metrics.meteor.lexicon.phrases cimport extended_key
from extractor.metrics.meteor.terp_estimate cimport DELETION, INSERTION, LONGEST_PHRASE, SUBSTITUTION


cdef class EditTable:
    """Computes one pair's distance, with the hypothesis as it is shifted so far or with one more shift."""

    def __init__(self, EditTable inner):
        self.inner = inner
        self.memory = Buffer()

    cdef double edits(self, Matcher matcher, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        """Returns the cost of all shifts and edits against `length` reference words from `start`. It is abstract."""
        with gil:
            raise NotImplementedError

    cdef int set_pair(self, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        """Lays out the working arrays, and fills `match_kind` and the table's first row."""
        cdef Py_ssize_t n = hypothesis.length
        cdef Py_ssize_t cells = (n + 1) * (length + 1)
        cdef Py_ssize_t i
        cdef Py_ssize_t for_words = n * (3 * sizeof(Paraphrasable) + 2 * sizeof(void*)) + (3 * n + 2 * length + 2) * 4
        self.hypothesis = hypothesis
        self.reference = Segment(self.matcher.reference.words + start, length)
        self.table = <double*>self.memory.reserve(cells * (3 * sizeof(double) + 1) + for_words + 8)
        self.trial_table = self.table + cells
        self.pairing_cost = self.table + 2 * cells
        self.words.phrases = <const Paraphrasable**>(self.table + 3 * cells)
        self.trial.phrases = self.words.phrases + n
        self.phrases = <Paraphrasable*>(self.words.phrases + 2 * n)
        self.trial_phrases = self.phrases + n
        self.spare_phrases = self.phrases + 2 * n
        self.words.order = <int32_t*>(self.phrases + 3 * n)
        self.trial.order = self.words.order + n
        self.wrong_before = self.words.order + 2 * n
        self.aligned = self.wrong_before + n + 1
        self.missed_before = self.wrong_before + n + 1 + length
        self.match_kind = <uint8_t*>memset(self.missed_before + length + 1, DIFFERENT, cells + 8)
        self.table[0] = 0
        self.wrong_before[0] = 0
        self.missed_before[0] = 0
        cdef const Link* link
        for i in range(n):
            self.words.order[i] = i
            link = self.matcher.links_of(Segment(hypothesis.words + i, 1), extended(self, 0, hypothesis.words[i]))
            while link.length:
                if link.module != PARAPHRASE and start <= link.start < start + length:
                    self.match_kind[i * length + link.start - start] = IDENTICAL if link.module == EXACT else SIMILAR
                link += 1
        for i in range(length):
            self.table[i + 1] = self.table[i] + DELETION
        for i in range(n * length):
            self.pairing_cost[i] = SUBSTITUTION if self.match_kind[i] == DIFFERENT else 0
        for i in range(n):
            self.words.phrases[i] = self.find_phrases(self.words.order, i, self.phrases + i)
        return 0

    cdef Paraphrasable* find_phrases(self, const int32_t* order, Py_ssize_t start,
                                     Paraphrasable* entry) except NULL nogil:
        """Fills and returns `entry`, for the phrases from this position."""
        cdef word_t[LONGEST_PHRASE] words
        cdef uint64_t key = 0
        cdef Py_ssize_t size
        cdef Link* link
        cdef bint may_grow = self.inner is not None and self.matcher.is_on[<int>PARAPHRASE]
        entry.sizes = 0
        entry.reach = 0
        while may_grow:
            entry.reach = size = entry.reach + 1
            if start + size > self.hypothesis.length:
                break
            words[size - 1] = self.hypothesis.words[order[start + size - 1]]
            key = extended(self, key, words[size - 1])
            link = self.matcher.links_of(Segment(&words[0], size), key)
            entry.first_link[size] = link - self.links()
            entry.sizes |= price_links(self, Segment(&words[0], size), entry.first_link[size]) << size
            may_grow = size < self.matcher.longest and self.matcher.may_grow(key, size)
        return entry

    cdef double cost_of(self, Arrangement words, Py_ssize_t unchanged, double* cells) noexcept nogil:
        """Returns the edit distance of these words.

        It writes the rows after the first `unchanged` words to `cells`, and reads the earlier rows from `table`.
        """
        cdef Py_ssize_t i, j, size, columns = self.reference.length + 1
        cdef const double* pairing
        cdef const Link* link
        cdef const double* above
        cdef const double* origin
        cdef double* row = self.table + unchanged * columns
        for i in range(unchanged + 1, self.hypothesis.length + 1):
            above = row
            row = cells + i * columns
            pairing = self.pairing_cost + words.order[i - 1] * (columns - 1)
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
        """Returns, of the cheapest edits into a cell of `table`, the one that the original takes.

        That is a paraphrase, of which one that starts earlier wins; else a pair of words, an insertion, a deletion.
        """
        if not (i and j):
            return Edit(i > 0, j > 0)
        cdef Py_ssize_t size, columns = self.reference.length + 1
        cdef const double* cell = self.table + i * columns + j
        cdef const Link* link
        cdef const double* origin
        cdef Edit edit = Edit(0, 0)
        if (cell - columns - 1)[0] + self.pairing_cost[self.words.order[i - 1] * (columns - 1) + j - 1] == cell[0]:
            edit = Edit(1, 1)
        for size in range(1, min(self.matcher.longest, i) + 1):
            if self.words.phrases[i - size].sizes >> size & 1:
                link = self.links() + self.words.phrases[i - size].first_link[size]
                origin = self.table + (i - size) * columns
                while link.length:
                    if link.start + link.length == j and origin[link.start] + link.cost == cell[0]:
                        if size > edit.hypothesis_words or link.length > edit.reference_words:
                            edit = Edit(size, link.length)
                    link += 1
        if edit.hypothesis_words:
            return edit
        return Edit(1, 0) if (cell - columns)[0] + INSERTION == cell[0] else Edit(0, 1)

    cdef void mark_errors(self) noexcept nogil:
        """Traces the cheapest path back through `table`, to fill `aligned`, `wrong_before` and `missed_before`."""
        cdef Py_ssize_t i = self.hypothesis.length
        cdef Py_ssize_t j = self.reference.length
        cdef Py_ssize_t at
        cdef Edit last
        cdef bint is_wrong
        while i or j:
            last = self.last_edit(i, j)
            i, j = i - last.hypothesis_words, j - last.reference_words
            is_wrong = not (last.hypothesis_words == last.reference_words == 1 and self.match_at(i, j) == IDENTICAL)
            for at in range(i, i + last.hypothesis_words):
                self.wrong_before[at + 1] = is_wrong
            for at in range(j, j + last.reference_words):
                self.missed_before[at + 1] = is_wrong
                self.aligned[at] = i if last.hypothesis_words else i - 1
        for at in range(self.hypothesis.length):
            self.wrong_before[at + 1] += self.wrong_before[at]
        for at in range(self.reference.length):
            self.missed_before[at + 1] += self.missed_before[at]

    cdef int set_trial(self, Rotation shift) except -1 nogil:
        """Sets `trial` to the words after this shift. Only phrases that reach over a seam are looked up anew."""
        cdef Py_ssize_t seam = shift.first + shift.last - shift.middle
        memcpy(self.trial.order, self.words.order, self.hypothesis.length * sizeof(int32_t))
        memcpy(self.trial.phrases, self.words.phrases, self.hypothesis.length * sizeof(void*))
        put_rotated(self.trial.order, self.words.order, shift)
        move_phrases(self, max(shift.first - self.matcher.longest, 0), shift.first, 0)
        move_phrases(self, shift.first, seam, shift.middle - shift.first)
        return move_phrases(self, seam, shift.last, shift.first - seam)

    cdef void keep_trial(self, Py_ssize_t unchanged, bint has_rows) noexcept nogil:
        """Makes the trial the hypothesis. `has_rows` tells whether its rows are in `trial_table` already."""
        cdef Py_ssize_t columns = self.reference.length + 1
        cdef Py_ssize_t first = (unchanged + 1) * columns
        cdef Py_ssize_t at
        if has_rows:
            memcpy(self.table + first, self.trial_table + first,
                   (self.hypothesis.length - unchanged) * columns * sizeof(double))
        else:
            self.cost_of(self.trial, unchanged, self.table)
        for at in range(self.hypothesis.length):
            self.spare_phrases[at] = self.trial.phrases[at][0]
            self.words.phrases[at] = self.spare_phrases + at
        self.words.order, self.trial.order = self.trial.order, self.words.order
        self.phrases, self.spare_phrases = self.spare_phrases, self.phrases


cdef inline uint64_t extended(EditTable self, uint64_t key, word_t word) noexcept nogil:
    return extended_key(key, self.matcher.vocabulary[word].key)


cdef inline int price_links(EditTable self, Segment phrase, Py_ssize_t at) except -1 nogil:
    """Gives the phrase's links their costs on first use, and returns whether any is finite.

    A cost is infinite unless the table has an entry from the reference's words to the phrase.
    """
    cdef Link link
    cdef double probability, edits
    cdef bint has_paraphrase = False
    while self.links()[at].length:
        link = self.links()[at]
        if isnan(link.cost):
            probability = self.matcher.paraphrases.probabilities[link.entry] if link.entry >= 0 else 0
            link.cost = INFINITY
            if probability > 0:
                edits = self.inner.edits(self.matcher, phrase, link.start, link.length)
                link.cost = paraphrase_cost(probability, edits)
            self.links()[at] = link
        has_paraphrase |= link.cost < INFINITY
        at += 1
    return has_paraphrase


cdef inline int move_phrases(EditTable self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t offset) except -1 nogil:
    """Sets the phrases of the trial's words start:end, which were `offset` further on."""
    cdef Py_ssize_t at
    for at in range(start, end):
        self.trial.phrases[at] = self.words.phrases[at + offset]
        if at + self.trial.phrases[at].reach > end:
            self.trial.phrases[at] = self.find_phrases(self.trial.order, at, self.trial_phrases + at)
    return 0


cdef inline void add_deletions(double* row, Py_ssize_t columns) noexcept nogil:
    """Lets each cell be reached by a deletion from the one before.

    Each cell waits for the one before. Four at a time they wait half as long, and the sums round as before.
    """
    cdef Py_ssize_t _, j
    cdef double cost = row[0]
    cdef double* four = row + 1
    for _ in range((columns - 1) // 4):
        for j in range(1, 4):
            four[j] = min(four[j], four[j - 1] + DELETION)
        for j in range(4):
            cost += DELETION
            four[j] = min(four[j], cost)
        cost = four[3]
        four = four + 4
    for j in range((columns - 1) % 4):
        four[j] = cost = min(four[j], cost + DELETION)


cdef inline double paraphrase_cost(double probability, double edits) noexcept nogil:
    """Returns the cost of a paraphrase, with the weights that TERp-A's authors tuned."""
    cdef double cost_per_edit = (
        -0.1469465037633749 * log10(probability) - 0.07843705907022736 * probability + 0.17708577297831574
    )
    return max(-0.2306579294476191 + edits * cost_per_edit, 0)
