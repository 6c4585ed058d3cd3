"""Meteor's aligner: a beam search, along the reference, for matches that cover most words in the fewest chunks.

The candidates are all matches that the Matcher finds. At each reference position, a path takes a candidate that starts
there and whose hypothesis words it has not used, or skips the word. Paths are ranked by their gain (the words covered),
then by their chunks, and then by the distance between their matches' positions on the two sides. The three are packed
into one integer cost, the gain negated, so that one comparison ranks two paths.

Meteor's scores depend on the very order in which it tries and prunes paths, so that order is kept. So are two quirks,
described in `Aligner.extend` and `match_of`.
"""

cimport cython
from libc.stdint cimport UINT64_MAX, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcmp, memcpy

from extractor.metrics.meteor.alignment.matcher cimport EXACT, PARAPHRASE, Link
from extractor.native.compiler cimport eight_bytes
from extractor.metrics.meteor.lexicon.phrases cimport extended_key
from extractor.text.words cimport word_t

from extractor.metrics.meteor.lexicon.lexicon import MODULES

cdef enum:  # the fields of a path's cost, from the top: 0xFFFF - gain, chunks, distance
    GAIN_SHIFT = 48
    CHUNK_SHIFT = 36
    MAX_CHUNKS = (1 << (GAIN_SHIFT - CHUNK_SHIFT)) - 1

cdef enum:
    MAX_CACHE_BYTES = 1 << 20  # of cached solutions
    SKIP = -1  # the candidate that matches nothing: all zeros
    CONTESTED = -2  # in place of a candidate, where paths may differ


@cython.final
cdef class Aligner:
    """Aligns hypotheses with one reference at a time, as Meteor does. Each thread needs its own."""
    def __init__(self, stages):
        self.stage_of = [stages.index(module) if module in stages else -1 for module in MODULES]
        self.unsorted = Buffer()
        self.candidate_memory = Buffer()
        self.count_memory = Buffer()
        self.mask_memory = Buffer()
        self.beams = Buffer()
        self.solutions = Buffer()
        self.solution_of = KeyTable()

    cdef int align(self, Matcher matcher, Segment hypothesis) except -1 nogil:
        """Sets `matches`, `match_count` and `chunks` for the hypothesis against the matcher's reference.

        Many hypotheses differ only in words that match nothing, and so have the same candidates. Solutions are
        therefore cached by their candidates.
        """
        self.find_candidates(matcher, hypothesis)
        if self.solutions.size > MAX_CACHE_BYTES:
            self.solutions.size = 0
            self.solution_of.clear()
        cdef uint64_t part, key = matcher.reference.length
        for part in (<uint64_t*>self.unsorted.data)[:self.unsorted.size // 8]:
            key = key * 0x100000001B3ULL + part
        cdef Py_ssize_t start = self.solution_of.slot_of(key).number - 1
        cdef Solution* solution = <Solution*>(self.solutions.data + start)
        cdef bint is_cached = (
            start >= 0
            and solution.reference_length == matcher.reference.length
            and solution.size == self.unsorted.size
            and memcmp(solution + 1, self.unsorted.data, self.unsorted.size) == 0
        )
        if not is_cached:
            self.solution_of.put(key, self.solutions.size + 1)
            solution = self.solve(matcher.reference.length, hypothesis.length)
        self.match_count = solution.match_count
        self.chunks = solution.chunks
        self.matches = <Match*>(<char*>(solution + 1) + 2 * solution.size) - solution.match_count
        return 0

    cdef Solution* solve(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except NULL nogil:
        """Runs the search, with a beam for each reference position, and caches the result."""
        self.order_candidates(reference_length, hypothesis_length)
        cdef Py_ssize_t position, mask_words = hypothesis_length // 64 + 1
        cdef uint64_t* used = <uint64_t*>self.mask_memory.zeroed(2 * (BEAM_SIZE + 1) * mask_words * sizeof(uint64_t))
        cdef uint64_t* next_used = used + (BEAM_SIZE + 1) * mask_words
        cdef Beam* beams = <Beam*>self.beams.reserve((reference_length + 1) * sizeof(Beam))
        beams[0].paths[0], beams[0].count = Path(0xFFFFULL << GAIN_SHIFT, 0, SKIP), 1
        cdef int32_t forced = SKIP, forced_before
        for position in range(reference_length):
            forced_before = forced
            forced = self.forced_at(position)
            if forced != CONTESTED and forced_before != CONTESTED:
                extend_forced(&beams[position], self.candidates, forced)
            else:
                self.extend(&beams[position], position, forced, used, mask_words)
                mark_used(&beams[position + 1], self.candidates, used, next_used, mask_words)
                used, next_used = next_used, used
        return self.keep_best(beams, reference_length)

    cdef int find_candidates(self, Matcher matcher, Segment hypothesis) except -1 nogil:
        """Fills `unsorted` with the matches of each phrase.

        A hypothesis that equals the reference uses only the first stage.
        """
        cdef Py_ssize_t start, length
        cdef uint64_t key
        cdef const Link* link
        cdef int32_t stage
        cdef bint is_identical = hypothesis.length == matcher.reference.length and (
            memcmp(hypothesis.words, matcher.reference.words, hypothesis.length * sizeof(word_t)) == 0
        )
        self.unsorted.size = 0
        for start in range(hypothesis.length):
            key = 0
            for length in range(1, min(matcher.longest, hypothesis.length - start) + 1):
                key = extended_key(key, matcher.vocabulary[hypothesis.words[start + length - 1]].key)
                link = matcher.links_of(Segment(hypothesis.words + start, length), key)
                while link.length:
                    stage = self.stage_of[<int>link.module]
                    if stage == 0 or not is_identical:
                        (<Match*>self.unsorted.room_for(sizeof(Match)))[0] = match_of(link, start, length, stage)
                        self.unsorted.size += sizeof(Match)
                    link += 1
                if not matcher.may_grow(key, length):
                    break
        return 0

    cdef int order_candidates(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except -1 nogil:
        """Sorts the candidates by reference position and then `try_order`, and counts how many cover each word."""
        cdef Match* unsorted = <Match*>self.unsorted.data
        cdef Py_ssize_t i, at, count = self.unsorted.size // sizeof(Match)
        self.candidates = <Match*>self.candidate_memory.reserve(sizeof(Match) + self.unsorted.size) + 1
        self.candidates[<int>SKIP] = Match(0, 0, 0, 0, 0, 0, 0)
        self.first_candidate = <int32_t*>self.count_memory.zeroed(
            (3 * reference_length + hypothesis_length + 1) * sizeof(int32_t)
        )
        cdef int32_t* filled = self.first_candidate + reference_length + 1
        self.reference_covers = filled + reference_length
        self.hypothesis_covers = filled + 2 * reference_length
        for i in range(count):
            self.first_candidate[unsorted[i].start + 1] += 1
            for at in range(unsorted[i].length):
                self.reference_covers[unsorted[i].start + at] += 1
            for at in range(unsorted[i].hypothesis_length):
                self.hypothesis_covers[unsorted[i].hypothesis_start + at] += 1
        for at in range(reference_length):
            self.first_candidate[at + 1] += self.first_candidate[at]
        cdef Match* group
        for i in range(count):
            group = self.candidates + self.first_candidate[unsorted[i].start]
            at = filled[unsorted[i].start]
            filled[unsorted[i].start] += 1
            while at and group[at - 1].try_order > unsorted[i].try_order:
                group[at] = group[at - 1]
                at -= 1
            group[at] = unsorted[i]
        return 0

    cdef int32_t forced_at(self, Py_ssize_t position) noexcept nogil:
        """Returns the candidate that every path takes here, because no other covers any of its words.

        It is SKIP if no candidate covers this position, and CONTESTED in all other cases.
        """
        cdef int32_t first = self.first_candidate[position]
        if self.first_candidate[position + 1] == first + 1 and is_uncontested(self, &self.candidates[first]):
            return first
        return CONTESTED if self.reference_covers[position] else SKIP

    cdef void extend(self, Beam* beam, Py_ssize_t position, int32_t forced, const uint64_t* used,
                     Py_ssize_t mask_words) noexcept nogil:
        """Fills the next beam. `used` has, for each path, a bit mask of the hypothesis words that it has matched.

        Meteor's quirk: a candidate's distance is not charged to the path that takes it, but to those that take a later
        candidate here, or skip the word.
        """
        cdef Py_ssize_t first = self.first_candidate[position]
        cdef Py_ssize_t end = self.first_candidate[position + 1]
        cdef Py_ssize_t p, c
        cdef Py_ssize_t count = 0
        cdef Py_ssize_t skip_count = 0
        cdef Path[BEAM_SIZE] skips
        cdef const Match* candidates = self.candidates
        cdef Path* paths = (beam + 1).paths
        cdef const Match* last
        cdef uint64_t cost, most_gain = 0
        for c in range(first, end):
            most_gain = max(most_gain, <uint64_t>candidates[c].gain << GAIN_SHIFT)
        for p in range(beam.count):
            cost = beam.paths[p].cost
            last = &candidates[beam.paths[p].candidate]
            if count == BEAM_SIZE and cost - most_gain >= paths[BEAM_SIZE - 1].cost:
                break  # the later paths cost no less
            if position < last.start + last.length:
                count = insert_path(paths, count, Path(cost, p, beam.paths[p].candidate))
            elif forced != CONTESTED:
                count = insert_path(paths, count, Path(forced_cost(cost, last, &candidates[forced]), p, forced))
            else:
                for c in range(first, end):
                    if not overlaps(used + p * mask_words, &candidates[c]):
                        count = insert_path(paths, count, Path(cost_after(cost, last, &candidates[c]), p, c))
                        cost += distance_of(&candidates[c])
                skips[skip_count] = Path(close_chunk(cost, last), p, SKIP)
                skip_count += 1
        for p in range(skip_count):  # last, since most would be pushed out of the beam again
            count = insert_path(paths, count, skips[p])
        (beam + 1).count = count

    cdef Solution* keep_best(self, Beam* beams, Py_ssize_t reference_length) except NULL nogil:
        """Traces the cheapest complete path back, and appends it to the cache as a Solution."""
        cdef Path path, best = Path(UINT64_MAX, 0, SKIP)
        for path in beams[reference_length].paths[:beams[reference_length].count]:
            path.cost = close_chunk(path.cost, &self.candidates[path.candidate])
            if path.cost < best.cost:
                best = path
        cdef Solution* solution = <Solution*>self.solutions.room_for(sizeof(Solution) + 2 * self.unsorted.size)
        self.solutions.size += sizeof(Solution) + 2 * self.unsorted.size
        solution[0] = Solution(reference_length, self.unsorted.size, 0, best.cost >> CHUNK_SHIFT & MAX_CHUNKS)
        memcpy(solution + 1, self.unsorted.data, self.unsorted.size)
        cdef Match* end = <Match*>(self.solutions.data + self.solutions.size)
        cdef Py_ssize_t position
        for position in range(reference_length - 1, -1, -1):
            if best.candidate != SKIP and self.candidates[best.candidate].start == position:
                solution.match_count += 1
                (end - solution.match_count)[0] = self.candidates[best.candidate]
            best = beams[position].paths[best.previous]
        return solution


cdef inline Match match_of(const Link* link, int32_t start, int32_t length, int32_t stage) noexcept nogil:
    """Makes a candidate. Meteor's quirk: an inexact match gains half of its words on each side, rounded down.

    Candidates are tried by stage. Paraphrases whose table entry leads from the reference to the hypothesis go before
    the other paraphrases, by length and then in the table's order. Ties keep the order in which they were found.
    """
    cdef int64_t try_order = <int64_t>stage << 48
    if link.module == PARAPHRASE:
        try_order += (<int64_t>link.length << 32) + link.entry if link.entry >= 0 else 1LL << 47
    cdef int32_t gain = 2 if link.module == EXACT else link.length // 2 + length // 2
    return Match(link.start, link.length, start, length, stage, gain, try_order)


cdef inline bint is_uncontested(Aligner aligner, const Match* match) noexcept nogil:
    """Returns whether no other candidate covers any of the match's words, on either side."""
    cdef Py_ssize_t i, covers = 0
    for i in range(match.length):
        covers += aligner.reference_covers[match.start + i]
    for i in range(match.hypothesis_length):
        covers += aligner.hypothesis_covers[match.hypothesis_start + i]
    return covers == match.length + match.hypothesis_length


cdef inline bint overlaps(const uint64_t* used, const Match* match) noexcept nogil:
    """Returns whether any of the match's hypothesis words is used. A phrase is short enough for one 64-bit load."""
    cdef uint64_t bits = eight_bytes(<uint8_t*>used + (match.hypothesis_start >> 3)) >> (match.hypothesis_start & 7)
    return bits << (64 - match.hypothesis_length) != 0


cdef inline void extend_forced(Beam* beam, const Match* candidates, int32_t forced) noexcept nogil:
    """Fills the next beam more quickly than `extend`, where this position and the one before are both forced.

    All paths then end in the same candidate and take the same next one, so their costs change equally and their order
    stays.
    """
    cdef uint64_t change = forced_cost(0, &candidates[beam.paths[0].candidate], &candidates[forced])
    cdef Py_ssize_t p
    for p in range(beam.count):
        (beam + 1).paths[p] = Path(beam.paths[p].cost + change, p, forced)
    (beam + 1).count = beam.count


cdef inline void mark_used(const Beam* beam, const Match* candidates, const uint64_t* used_before, uint64_t* used,
                           Py_ssize_t mask_words) noexcept nogil:
    """Sets each new path's mask of used hypothesis words: that of the path it extends, plus its last match."""
    cdef Py_ssize_t p, word, offset
    cdef const Match* match
    cdef uint64_t bits
    for word in range(mask_words):
        for p in range(beam.count):
            match = &candidates[beam.paths[p].candidate]
            bits, offset = (1ULL << match.hypothesis_length) - 1, match.hypothesis_start - 64 * word
            bits = bits << offset if 0 <= offset < 64 else bits >> -offset if -64 < offset < 0 else 0
            used[p * mask_words + word] = used_before[beam.paths[p].previous * mask_words + word] | bits


cdef inline uint64_t distance_of(const Match* match) noexcept nogil:
    return abs(match.start - match.hypothesis_start)


cdef inline uint64_t close_chunk(uint64_t cost, const Match* last) noexcept nogil:
    """Returns the cost once the open chunk is counted."""
    return cost + (<uint64_t>(last.length > 0) << CHUNK_SHIFT)


cdef inline uint64_t cost_after(uint64_t cost, const Match* last, const Match* match) noexcept nogil:
    """Returns the cost once `match` follows `last`, without its distance. A chunk ends unless they are adjacent."""
    cdef int32_t chunk_end = last.hypothesis_start + last.hypothesis_length
    cdef uint64_t breaks = (last.length > 0) & (match.hypothesis_start != chunk_end)
    return cost + (breaks << CHUNK_SHIFT) - (<uint64_t>match.gain << GAIN_SHIFT)


cdef inline uint64_t forced_cost(uint64_t cost, const Match* last, const Match* match) noexcept nogil:
    return cost_after(cost, last, match) + distance_of(match) if match.length else close_chunk(cost, last)


cdef inline Py_ssize_t insert_path(Path* paths, Py_ssize_t count, Path path) noexcept nogil:
    """Inserts a path into a sorted beam, and returns the beam's new size. Ties go by the order of the previous beam."""
    cdef Py_ssize_t at = count
    while at and paths[at - 1].cost + (paths[at - 1].previous > path.previous) > path.cost:
        paths[at] = paths[at - 1]
        at -= 1
    paths[at] = path
    return count + (count < BEAM_SIZE)
