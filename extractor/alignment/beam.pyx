"""Meteor's aligner: a beam search, along the reference, for matches that cover most words in the fewest chunks.

Its scores depend on the very order in which the original tries and prunes, so that order is kept, with two quirks
that are marked below.
"""

cimport cython
from libc.stdint cimport uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcmp, memcpy

from extractor.alignment.matcher cimport EXACT, PARAPHRASE, Link
from extractor.compiler cimport eight_bytes
from extractor.lexicon.phrases cimport extended
from extractor.text.words cimport word_t

from extractor.lexicon.lexicon import MODULES

cdef enum:  # a path's cost is one number: the gain that it lacks, above its chunks, above its distance
    GAIN_SHIFT = 48
    CHUNK_SHIFT = 36
    MOST_CHUNKS = (1 << (GAIN_SHIFT - CHUNK_SHIFT)) - 1

cdef enum:
    MOST_REMEMBERED = 1 << 20  # bytes

cdef enum:  # steps that take no candidate
    SKIP = -1
    WAIT = -2  # within a match of several words


cdef struct Trail:
    int32_t before
    int32_t candidate


@cython.final
cdef class Aligner:
    def __init__(self, stages):
        self.stage_of = [stages.index(module) if module in stages else -1 for module in MODULES]
        self.found, self.candidate_memory, self.count_memory = Buffer(), Buffer(), Buffer()
        self.mask_memory, self.trails, self.solutions, self.solution_of = Buffer(), Buffer(), Buffer(), KeyTable()

    cdef int align(self, Matcher matcher, Segment hypothesis) except -1 nogil:
        """Many hypotheses differ only in words that match nothing, so equal candidates are searched once."""
        self.find_candidates(matcher, hypothesis)
        if self.solutions.size > MOST_REMEMBERED:
            self.solutions.size = 0
            self.solution_of.clear()
        cdef uint64_t part, key = matcher.reference.length
        for part in (<uint64_t*>self.found.data)[:self.found.size // 8]:
            key = key * 0x100000001B3ULL + part
        cdef Py_ssize_t start = self.solution_of.slot_of(key).number - 1
        cdef Solution* solution = <Solution*>(self.solutions.data + start)
        if start < 0 or solution.reference_length != matcher.reference.length or solution.size != self.found.size or (
            memcmp(solution + 1, self.found.data, self.found.size)
        ):
            self.solution_of.put(key, self.solutions.size + 1)
            solution = self.solve(matcher.reference.length, hypothesis.length)
        self.match_count, self.chunks = solution.match_count, solution.chunks
        self.matches = <Match*>(<char*>(solution + 1) + 2 * solution.size) - solution.match_count
        return 0

    cdef Solution* solve(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except NULL nogil:
        cdef Py_ssize_t position
        self.order_candidates(reference_length, hypothesis_length)
        self.mask_words = hypothesis_length // 64 + 2
        self.used = <uint64_t*>self.mask_memory.zeroed(2 * BEAM * self.mask_words * sizeof(uint64_t))
        self.spare_used = self.used + BEAM * self.mask_words
        self.paths[0], self.path_count, self.trails.size = Path(0xFFFFULL << GAIN_SHIFT, 0, -1, -1), 1, 0
        for position in range(reference_length):
            self.propose_steps(position)
            self.take_steps(position)
        return self.keep_best(reference_length)

    cdef int find_candidates(self, Matcher matcher, Segment hypothesis) except -1 nogil:
        cdef Py_ssize_t start, length
        cdef uint64_t key
        cdef const Link* link
        cdef bint is_identical = hypothesis.length == matcher.reference.length and (
            memcmp(hypothesis.words, matcher.reference.words, hypothesis.length * sizeof(word_t)) == 0
        )
        self.found.size = 0
        for start in range(hypothesis.length):
            key = 0
            for length in range(1, min(matcher.longest, hypothesis.length - start) + 1):
                key = extended(key, matcher.vocabulary[hypothesis.words[start + length - 1]].key)
                link = matcher.links_of(Segment(hypothesis.words + start, length), key)
                while link.length:
                    if self.stage_of[<int>link.module] == 0 or not is_identical:
                        (<Match*>self.found.room_for(sizeof(Match)))[0] = match_of(
                            link, start, length, self.stage_of[<int>link.module]
                        )
                        self.found.size += sizeof(Match)
                    link += 1
                if not matcher.may_grow(key, length):
                    break
        return 0

    cdef int order_candidates(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except -1 nogil:
        cdef Match* found = <Match*>self.found.data
        cdef Py_ssize_t i, at, count = self.found.size // sizeof(Match)
        self.candidates = <Match*>self.candidate_memory.reserve(self.found.size)
        self.first_candidate = <int32_t*>self.count_memory.zeroed(
            (3 * reference_length + hypothesis_length + 1) * sizeof(int32_t)
        )
        cdef int32_t* filled = self.first_candidate + reference_length + 1
        self.reference_claims, self.hypothesis_claims = filled + reference_length, filled + 2 * reference_length
        for i in range(count):
            self.first_candidate[found[i].start + 1] += 1
            for at in range(found[i].length):
                self.reference_claims[found[i].start + at] += 1
            for at in range(found[i].hypothesis_length):
                self.hypothesis_claims[found[i].hypothesis_start + at] += 1
        for at in range(reference_length):
            self.first_candidate[at + 1] += self.first_candidate[at]
        cdef Match* own
        for i in range(count):
            own, at = self.candidates + self.first_candidate[found[i].start], filled[found[i].start]
            filled[found[i].start] += 1
            while at and own[at - 1].turn > found[i].turn:
                own[at] = own[at - 1]
                at -= 1
            own[at] = found[i]
        return 0

    cdef void propose_steps(self, Py_ssize_t position) noexcept nogil:
        cdef Py_ssize_t p, c, first = self.first_candidate[position], end = self.first_candidate[position + 1]
        cdef bint is_forced = end == first + 1 and is_uncontested(self, &self.candidates[first])
        cdef const Match* match
        cdef Path path
        cdef uint64_t most_gain = 0
        for c in range(first, end):
            most_gain = max(most_gain, <uint64_t>self.candidates[c].gain << GAIN_SHIFT)
        self.step_count = 0
        for p in range(self.path_count):
            path = self.paths[p]
            if self.step_count == BEAM and path.cost - most_gain >= self.steps[BEAM - 1].cost:
                break  # the later paths cost no less
            if position < path.next_free:
                offer(self, Step(path.cost, p, WAIT))
            elif is_forced:
                match = &self.candidates[first]
                offer(self, Step(cost_after(path, match) + abs(match.start - match.hypothesis_start), p, first))
            else:
                for c in range(first, end):
                    match = &self.candidates[c]
                    if not overlaps(self.used + p * self.mask_words, match):
                        offer(self, Step(cost_after(path, match), p, c))
                        # A quirk: the distance falls on the later candidates and the skip, not on this one.
                        path.cost += abs(match.start - match.hypothesis_start)
                offer(self, Step(closed(path), p, SKIP))

    cdef int take_steps(self, Py_ssize_t position) except -1 nogil:
        cdef Path[BEAM] before
        cdef Trail* trails = <Trail*>self.trails.room_for(BEAM * sizeof(Trail))
        cdef Py_ssize_t i, at, first_trail = self.trails.size // sizeof(Trail)
        cdef uint64_t* used
        cdef const Match* match
        cdef Step step
        cdef Path path
        memcpy(before, self.paths, self.path_count * sizeof(Path))
        for i in range(self.step_count):
            step, used = self.steps[i], self.spare_used + i * self.mask_words
            path = before[step.path]
            for at in range(self.mask_words):
                used[at] = self.used[step.path * self.mask_words + at]
            if step.candidate >= 0:
                match, trails[i] = &self.candidates[step.candidate], Trail(path.trail, step.candidate)
                path = Path(0, position + match.length, match.hypothesis_start + match.hypothesis_length,
                            first_trail + i)
                mark_used(used, match)
            elif step.candidate == SKIP:
                path.chunk_end = -1
            path.cost = step.cost
            self.paths[i] = path
        self.used, self.spare_used, self.path_count = self.spare_used, self.used, self.step_count
        self.trails.size += self.step_count * sizeof(Trail)
        return 0

    cdef Solution* keep_best(self, Py_ssize_t reference_length) except NULL nogil:
        cdef Path path, best = self.paths[0]
        for path in self.paths[:self.path_count]:
            if closed(path) < closed(best):
                best = path
        cdef Solution* solution = <Solution*>self.solutions.room_for(sizeof(Solution) + 2 * self.found.size)
        self.solutions.size += sizeof(Solution) + 2 * self.found.size
        solution[0] = Solution(reference_length, self.found.size, 0, closed(best) >> CHUNK_SHIFT & MOST_CHUNKS)
        memcpy(solution + 1, self.found.data, self.found.size)
        cdef Match* end = <Match*>(self.solutions.data + self.solutions.size)
        cdef Trail trail = Trail(best.trail, 0)
        while trail.before >= 0:
            trail = (<Trail*>self.trails.data)[trail.before]
            solution.match_count += 1
            (end - solution.match_count)[0] = self.candidates[trail.candidate]
        return solution


cdef inline Match match_of(const Link* link, int32_t start, int32_t length, int32_t stage) noexcept nogil:
    """Paraphrases of the reference's words go first, by length and the table's order; all else by place."""
    cdef int64_t turn = <int64_t>stage << 48
    if link.module == PARAPHRASE:
        turn += (<int64_t>link.length << 32) + link.entry if link.entry >= 0 else 1LL << 47
    # A quirk: an inexact match gains half of its words on each side, rounded down.
    cdef int32_t gain = 2 if link.module == EXACT else link.length // 2 + length // 2
    return Match(link.start, link.length, start, length, stage, gain, turn)


cdef inline bint is_uncontested(Aligner aligner, const Match* match) noexcept nogil:
    cdef Py_ssize_t i, claims = 0
    for i in range(match.length):
        claims += aligner.reference_claims[match.start + i]
    for i in range(match.hypothesis_length):
        claims += aligner.hypothesis_claims[match.hypothesis_start + i]
    return claims == match.length + match.hypothesis_length


cdef inline bint overlaps(const uint64_t* used, const Match* match) noexcept nogil:
    """A phrase is short enough for one load."""
    cdef uint64_t bits = eight_bytes(<uint8_t*>used + (match.hypothesis_start >> 3)) >> (match.hypothesis_start & 7)
    return bits << (64 - match.hypothesis_length) != 0


cdef inline void mark_used(uint64_t* used, const Match* match) noexcept nogil:
    cdef uint64_t bits = (1ULL << match.hypothesis_length) - 1
    cdef Py_ssize_t word = match.hypothesis_start >> 6, shift = match.hypothesis_start & 63
    used[word] |= bits << shift
    used[word + 1] |= bits >> 1 >> (63 - shift)


cdef inline uint64_t closed(Path path) noexcept nogil:
    """The cost once the open chunk is counted."""
    return path.cost + (<uint64_t>(path.chunk_end >= 0) << CHUNK_SHIFT)


cdef inline uint64_t cost_after(Path path, const Match* match) noexcept nogil:
    cdef uint64_t breaks = (path.chunk_end >= 0) & (match.hypothesis_start != path.chunk_end)
    return path.cost + (breaks << CHUNK_SHIFT) - (<uint64_t>match.gain << GAIN_SHIFT)


cdef inline void offer(Aligner aligner, Step step) noexcept nogil:
    """Keeps the BEAM cheapest steps in order; of equals the earlier."""
    cdef Py_ssize_t at = aligner.step_count
    while at and aligner.steps[at - 1].cost > step.cost:
        aligner.steps[at] = aligner.steps[at - 1]
        at -= 1
    aligner.steps[at] = step
    aligner.step_count += aligner.step_count < BEAM
