"""Meteor's 23 statistics, in the order of its jar and of Moses, and its formula."""

cimport cython
from libc.math cimport pow

from extractor.metrics.meteor.alignment.beam cimport Aligner, Match
from extractor.metrics.meteor.alignment.matcher cimport MatchKernel, Matcher
from extractor.metrics.base cimport Metric


cdef class MeteorFormula(Metric):
    """Computes Meteor's score from its statistics, under given parameters and weights of the stages."""
    cdef double alpha, beta, gamma, delta
    cdef double[4] weights

    def __init__(self, style, parameters, weights):
        self.width = WIDTH
        self.style = style
        self.weights = [*weights, 0, 0, 0][:4]
        self.alpha, self.beta, self.gamma, self.delta = parameters

    cdef double value(self, const double* totals) noexcept nogil:
        cdef bint is_whole = totals[CHUNKS] == 1 and (
            totals[MATCHED] == totals[LENGTH] and totals[MATCHED + 1] == totals[LENGTH + 1]
        )
        return self.combined(totals, totals, totals, 0 if is_whole else totals[CHUNKS])

    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil:
        """Returns the value with the most matches, the least lengths and the fewest chunks that the range allows."""
        if low[CHUNKS] <= 1 or min(self.weighted_length(low, high, 0), self.weighted_length(low, high, 1)) <= 0:
            return max(1, self.weights[0], self.weights[1], self.weights[2], self.weights[3])
        return self.combined(high, low, high, low[CHUNKS])

    cdef double combined(self, const double* matches, const double* low, const double* high,
                         double chunks) noexcept nogil:
        """Returns the weighted harmonic mean of precision and recall, less the fragmentation penalty.

        The lengths are the least between `low` and `high`. For an exact value, all three arrays are the same totals.
        """
        cdef double matched = self.matched(matches, 0)
        cdef double recalled = self.matched(matches, 1)
        cdef double length = self.weighted_length(low, high, 0)
        cdef double reference_length = self.weighted_length(low, high, 1)
        if min(matched, recalled, length, reference_length) <= 0:
            return 0
        cdef double mean = 1 / ((1 - self.alpha) / (matched / length) + self.alpha / (recalled / reference_length))
        cdef double fragmentation = chunks / ((matches[MATCHED] + matches[MATCHED + 1]) / 2)
        return max(mean * (1 - self.gamma * pow(fragmentation, self.beta)), 0)

    cdef double matched(self, const double* totals, int side) noexcept nogil:
        """Returns one side's matched words, weighted by stage and by kind of word. Side 0 is the hypothesis."""
        cdef double content = 0
        cdef double function = 0
        cdef int stage
        for stage in range(4):
            content += self.weights[stage] * totals[STAGES + 4 * stage + side]
            function += self.weights[stage] * totals[STAGES + 4 * stage + 2 + side]
        return self.delta * content + (1 - self.delta) * function

    cdef double weighted_length(self, const double* low, const double* high, int side) noexcept nogil:
        """Returns one side's length, weighted by kind of word: the least that totals in low..high can give."""
        cdef double function_words = (high if self.delta > 0.5 else low)[FUNCTION_WORDS + side]
        return self.delta * (low[LENGTH + side] - function_words) + (1 - self.delta) * function_words

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[LENGTH + 1]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        cdef int i, side
        for i in range(WIDTH):
            side = (i - MATCHED) % 2 if i >= MATCHED else i % 2
            if not 0 <= statistics[i] <= statistics[LENGTH + side]:
                return False
        return True


@cython.final
cdef class MeteorKernel(MatchKernel):
    """Fills each row with Meteor's statistics."""
    cdef Aligner aligner

    def __init__(self, stages):
        self.aligner = Aligner(stages)

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        self.aligner.align(self.matcher, hypothesis)
        count_matches(self.matcher, self.aligner, hypothesis, row)
        return 0


cdef void count_matches(Matcher matcher, Aligner aligner, Segment hypothesis, float* row) noexcept nogil:
    """Fills a row of zeros with the statistics of the aligner's last alignment."""
    cdef Match match
    row[LENGTH] = hypothesis.length
    row[LENGTH + 1] = matcher.reference.length
    row[CHUNKS] = aligner.chunks
    row[FUNCTION_WORDS] = function_words(matcher, hypothesis)
    row[FUNCTION_WORDS + 1] = function_words(matcher, matcher.reference)
    for match in aligner.matches[:aligner.match_count]:
        count_side(matcher, Segment(hypothesis.words + match.hypothesis_start, match.hypothesis_length), match, row)
        count_side(matcher, Segment(matcher.reference.words + match.start, match.length), match, row + 1)


cdef inline void count_side(Matcher matcher, Segment words, Match match, float* row) noexcept nogil:
    cdef Py_ssize_t function = function_words(matcher, words)
    row[STAGES + 4 * match.stage] += words.length - function
    row[STAGES + 4 * match.stage + 2] += function
    row[MATCHED] += words.length


cdef inline Py_ssize_t function_words(Matcher matcher, Segment words) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(words.length):
        count += matcher.vocabulary[words.words[i]].is_function_word
    return count
