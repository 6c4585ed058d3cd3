from extractor.metrics.meteor.alignment.beam cimport Aligner
from extractor.metrics.meteor.alignment.matcher cimport Matcher
from extractor.text.words cimport Segment

cdef enum:  # all but CHUNKS are pairs of columns: the hypothesis', then the reference's
    LENGTH = 0
    FUNCTION_WORDS = 2
    STAGES = 4  # for each of four stages, a pair of matched content words and one of matched function words
    CHUNKS = 20
    MATCHED = 21
    WIDTH = 23


cdef void count_matches(Matcher matcher, Aligner aligner, Segment hypothesis, float* row) noexcept nogil
