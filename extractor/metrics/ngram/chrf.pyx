"""chrF and chrF++ (Popović 2015 and 2017), with sacrebleu's values, in 0..1."""

cimport cython
from libc.stdint cimport int32_t

from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.metrics.ngram.ngrams cimport Ngrams
from extractor.text.words cimport BREAK, Segment, Sentence

from extractor.metrics.setting import Setting
from extractor.text.style import CHARACTERS, CHARACTERS_THEN_WORDS, TextStyle

cdef enum:
    IN_HYPOTHESIS, IN_REFERENCE, MATCHED, COLUMNS  # of each order; the characters' orders come first
    MAX_ORDERS = 10  # of either kind


cdef class Chrf(WordMetric):
    """Maximises chrF, the F-score of character n-grams."""
    counts_characters = True
    settings = {
        "char_order": Setting.integer(6, 1, MAX_ORDERS),
        "word_order": Setting.integer(0, 0, MAX_ORDERS),
        "beta": Setting.number(2, least=0, most=100, only_formula=True),
    }

    cdef readonly int character_orders, word_orders
    cdef double recall_weight

    def __init__(self, style=TextStyle(), char_order=6, word_order=0, beta=2):
        if not (1 <= char_order <= MAX_ORDERS and 0 <= word_order <= MAX_ORDERS):
            raise ValueError(f"an order is at most {MAX_ORDERS}")
        self.character_orders = char_order
        self.word_orders = word_order
        self.recall_weight = beta**2
        self.width = COLUMNS * (char_order + word_order)
        self.style = style
        self.unit = CHARACTERS_THEN_WORDS if word_order else CHARACTERS

    cdef double value(self, const double* totals) noexcept nogil:
        """Returns the F-score of the mean precision and recall, over the orders that both sides have."""
        cdef double precision = 0
        cdef double recall = 0
        cdef double orders = 0
        cdef const double* end = totals + self.width
        while totals < end:
            if totals[IN_HYPOTHESIS] > 0 and totals[IN_REFERENCE] > 0:
                precision += totals[MATCHED] / totals[IN_HYPOTHESIS]
                recall += totals[MATCHED] / totals[IN_REFERENCE]
                orders += 1
            totals += COLUMNS
        if precision <= 0:
            return 0
        precision, recall = precision / orders, recall / orders
        return (1 + self.recall_weight) * precision * recall / (self.recall_weight * precision + recall)

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[IN_REFERENCE]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        cdef const float* end = statistics + self.width
        while statistics < end and 0 <= statistics[MATCHED] <= min(statistics[IN_HYPOTHESIS], statistics[IN_REFERENCE]):
            statistics += COLUMNS
        return statistics == end

    cdef WordKernel kernel(self):
        return _ChrfKernel(self)


class ChrfPlusPlus(Chrf):
    """Maximises chrF++, which also counts words and pairs of words."""
    settings = Chrf.settings | {"word_order": Chrf.settings["word_order"]._replace(default=2)}


@cython.final
cdef class _ChrfKernel(WordKernel):
    """Keeps the statistics against the reference with the best score; of equals the first."""

    cdef Chrf metric
    cdef Ngrams characters, words

    def __init__(self, Chrf metric):
        self.metric = metric
        self.characters = Ngrams(metric.character_orders)
        self.words = Ngrams(metric.word_orders)

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef double[2 * MAX_ORDERS * COLUMNS] row, best
        cdef Segment[2] reference, hypothesis
        cdef Py_ssize_t r, i, column, width = self.metric.width
        for r in range(sentence.reference_count):
            split_at_break(sentence.references[r], reference)
            self.characters.set_references(&reference[0], 1, sentence.largest_word)
            if self.metric.word_orders:
                self.words.set_references(&reference[1], 1, sentence.largest_word)
            for i in range(sentence.hypothesis_count):
                split_at_break(sentence.hypotheses[i], hypothesis)
                put_orders(self.characters, hypothesis[0], reference[0], row)
                if self.metric.word_orders:
                    put_orders(self.words, hypothesis[1], reference[1], &row[COLUMNS * self.metric.character_orders])
                for column in range(width):
                    best[column] = statistics[i * width + column]
                if r == 0 or self.metric.value(row) > self.metric.value(best):
                    for column in range(width):
                        statistics[i * width + column] = row[column]
        return 0


cdef inline void split_at_break(Segment segment, Segment* parts) noexcept nogil:
    """Splits a segment into its characters and, after BREAK, its words, of which there may be none."""
    cdef Py_ssize_t at = 0
    while at < segment.length and segment.words[at] != BREAK:
        at += 1
    parts[0] = Segment(segment.words, at)
    parts[1] = Segment(segment.words + at + 1, max(segment.length - at - 1, 0))


cdef inline void put_orders(Ngrams ngrams, Segment hypothesis, Segment reference, double* row) noexcept nogil:
    """Writes each order's columns. As in sacrebleu, an order that the reference lacks counts no hypothesis n-grams."""
    cdef int32_t[MAX_ORDERS] matches
    cdef Py_ssize_t order
    ngrams.match(hypothesis, matches)
    for order in range(ngrams.orders):
        row[IN_REFERENCE] = max(reference.length - order, 0)
        row[MATCHED] = matches[order]
        row[IN_HYPOTHESIS] = max(hypothesis.length - order, 0) if row[IN_REFERENCE] else 0
        row += COLUMNS
