"""M2SCORER, or MaxMatch (Dahlmeier and Ng 2012): the F-score of a grammar corrector's edits against gold edits."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from extractor.metrics.base cimport Metric
from extractor.metrics.edit.gold_edits cimport Annotation, GoldEdits
from extractor.metrics.edit.max_match cimport MAX_UNCHANGED, EditCounts, MaxMatch
from extractor.native.spans cimport Span, byte

from dataclasses import replace

import numpy as np

from extractor.errors import InputError
from extractor.metrics.setting import Setting

cdef enum:
    CORRECT, PROPOSED, GOLD, SOURCE_LENGTH, WIDTH

cdef double TIE = 1e-12  # F-scores this close differ only by rounding


cdef class M2(Metric):
    """Maximises the F-score of the proposed edits against the gold edits."""
    settings = {
        "beta": Setting.number(0.5, least=0.01, most=100),
        "max_unchanged_words": Setting.integer(2, least=0, most=MAX_UNCHANGED),
        "truecase": Setting.truth(),
        "ignore_whitespace_casing": Setting.truth(),  # the official scorer's name for its opposite
        "verbose": Setting.truth(only_formula=True),  # Moses'; it has no effect
    }

    cdef double beta_squared
    cdef int max_unchanged
    cdef bint truecase

    def __init__(self, style, beta, max_unchanged_words, truecase, ignore_whitespace_casing, verbose):
        if truecase and truecase == ignore_whitespace_casing:
            raise InputError(f"truecase and ignore_whitespace_casing are opposites, and both are {truecase}")
        self.width = WIDTH
        self.style = style
        self.beta_squared = beta * beta
        self.max_unchanged = max_unchanged_words
        self.truecase = truecase == "true" or ignore_whitespace_casing == "false"

    cdef inline double f_score(self, double correct, double proposed, double gold) noexcept nogil:
        """Returns the F-score, which is 1 where there is nothing to correct and nothing is proposed."""
        cdef double weighted = self.beta_squared * gold + proposed
        return (1 + self.beta_squared) * correct / weighted if weighted > 0 else 1

    cdef double value(self, const double* totals) noexcept nogil:
        return self.f_score(totals[CORRECT], totals[PROPOSED], totals[GOLD])

    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil:
        return self.f_score(high[CORRECT], max(low[PROPOSED], 0), low[GOLD]) if low[GOLD] > 0 else INFINITY

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[SOURCE_LENGTH]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        cdef float least = min(statistics[CORRECT], statistics[GOLD], statistics[SOURCE_LENGTH])
        return least >= 0 and statistics[CORRECT] <= statistics[PROPOSED]

    def prepare(self, references):
        if not references.corrections:
            raise InputError("M2SCORER needs an .m2 file as its reference, and this is none", references.longest_path)
        style = replace(self.style, lowercase=self.style.lowercase or not self.truecase)
        gold = GoldEdits(references.corrections, style.lowercase, keeps_spaces=self.truecase)
        return lambda hypotheses: self.statistics(gold, *hypotheses.styled(style), hypotheses.sentence_ids)

    def statistics(self, GoldEdits gold, bytes text, const int64_t[::1] offsets, const int32_t[::1] sentence_ids):
        """Returns each hypothesis' counts against the annotator who gives it the best F-score; of equals the first."""
        statistics = np.zeros((sentence_ids.shape[0], WIDTH), np.float32)
        cdef float[:, ::1] rows = statistics
        cdef MaxMatch search = MaxMatch(gold, self.max_unchanged)
        cdef const byte* lines = text
        cdef Py_ssize_t row
        cdef Annotation annotation
        cdef EditCounts counts
        cdef double score, best
        with nogil:
            for row in range(rows.shape[0]):
                search.set_hypothesis(sentence_ids[row], Span(lines + offsets[row], lines + offsets[row + 1]))
                best = -1
                rows[row, SOURCE_LENGTH] = search.source_length
                for annotation in search.sentence.annotations[:search.sentence.annotation_count]:
                    search.count(annotation, &counts)
                    score = self.f_score(counts.correct, counts.proposed, annotation.gold_count)
                    if score > best + TIE:
                        best = score
                        rows[row, GOLD] = annotation.gold_count
                        rows[row, CORRECT] = counts.correct
                        rows[row, PROPOSED] = counts.proposed
        return statistics
