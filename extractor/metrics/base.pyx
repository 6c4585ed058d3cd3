"""What a metric is. docs/extending.md shows how to write one."""

from libc.math cimport INFINITY, NAN, isnan

from extractor.text.words cimport Words

import numpy as np

from extractor.limits import MAX_TOKENS
from extractor.text.style import WORDS


cdef class Metric:
    """Turns hypotheses into rows of `width` additive statistics, and their sum into a value to maximise.

    A subclass sets `width` and `style` in its constructor, which gets the TextStyle and then its `settings` as
    keywords. It defines the three abstract methods `prepare`, `value` and `length`. The other methods have
    defaults that are right for a metric that reads only text. Threads may share a metric.

    Class attributes:
        settings: The keys that it reads, each with its Setting.
        raw_text_defaults: The defaults that differ for raw text, such as its tokeniser.
        compares_text: Whether the text keys `case`, `tokenize` and `subwords` mean anything to it.
        compares_literally: Whether case and punctuation count as they stand, so that a mismatch of style is refused.
        compares_words: Whether it splits text at spaces, so that a script without them needs a tokeniser.
        counts_characters: Whether raw text needs no tokeniser for it, so that only `METRIC.tokenize` gives it one.
        is_negated: Whether the value is 1 minus the figure that people quote.
        in_percent: Whether people quote 100 times that figure.
        parts: The names of its `part_scores`, to each of which a learned model gives a weight.
    """

    settings = {}
    raw_text_defaults = {}
    compares_text = True
    compares_literally = False
    compares_words = False
    counts_characters = False
    is_negated = False
    in_percent = True
    parts = ("score",)

    def prepare(self, references):
        """Returns a function, for any thread, from Segments to their float32 statistics (segments, width)."""
        raise NotImplementedError

    cdef double value(self, const double* totals) noexcept nogil:
        """Returns the value of summed statistics. It must be finite, also where they are all 0."""
        return NAN

    cdef double length(self, const double* totals) noexcept nogil:
        """Returns the corpus' size. MIRA scales the value by it, so that a sentence counts alike in any corpus."""
        return NAN

    cdef double sentence_value(self, const double* statistics, bint smooth_length) noexcept nogil:
        """Returns the value of one hypothesis alone, for PRO. `smooth_length` asks to smooth any length penalty too."""
        return self.value(statistics)

    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil:
        """Returns a value that no totals between `low` and `high` exceed.

        A close bound lets the line search skip work.
        """
        return INFINITY

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        """Returns whether a row that was read from a file can be this metric's."""
        return True

    def undefined_methods(self):
        """Returns the words for what a subclass has left undefined, or "" if it is complete.

        A method without the GIL cannot raise, so the abstract ones return NaN, and each is tried here.
        """
        cdef const double[::1] zeros = np.zeros(self.width + 1)
        if not self.width or isnan(self.value(&zeros[0])) or isnan(self.length(&zeros[0])):
            return "`width`, `value` and `length`, and the two must be finite for statistics that are all 0"
        return ""

    def styles(self):
        """Returns the styles in which it compares text with references. Without any, it needs no references."""
        return (self.style,) if self.style else ()

    def fields(self):
        """Returns the fields that the function from `prepare` expects in `Segments.fields`."""
        return ()

    def files(self):
        """Returns the paths of the files that it reads, besides the text, the references and its fields."""
        return ()

    def contents(self):
        """Returns a short account of its resources, by which a learned model knows them again."""
        return ""

    def resource_settings(self):
        """Returns the settings that only its resources can tell, such as a model's digest. Signatures show them."""
        return {}

    def implied_settings(self):
        """Returns the facts about the statistics that follow from its settings.

        Signatures show them, and score files must agree in them.
        """
        return {}

    def score(self, totals):
        """Returns the value of one row of summed statistics."""
        cdef const double[::1] checked = np.ascontiguousarray(totals, np.float64).reshape(self.width)
        return self.value(&checked[0])

    def scores(self, totals, bint of_sentences=False):
        """Returns the value of each row of an array (..., width), or with `of_sentences` its value as a sentence."""
        cdef const double[:, ::1] rows = np.ascontiguousarray(totals, np.float64).reshape(-1, self.width)
        values = np.empty(rows.shape[0])
        cdef double[::1] out = values
        cdef Py_ssize_t i
        with nogil:
            for i in range(rows.shape[0]):
                out[i] = self.sentence_value(&rows[i, 0], False) if of_sentences else self.value(&rows[i, 0])
        return values.reshape(np.shape(totals)[:np.ndim(totals) - 1])

    def part_scores(self, statistics):
        """Returns each segment's score on each of the `parts`, as an array (segments, parts)."""
        return self.scores(statistics, of_sentences=True)[:, None]

    def first_impossible(self, const float[:, ::1] statistics):
        """Returns the number of the first row that cannot be this metric's, or None."""
        if statistics.shape[1] != self.width:
            raise ValueError(f"expected {self.width} columns")
        cdef Py_ssize_t row = 0
        with nogil:
            while row < statistics.shape[0] and self.is_possible(&statistics[row, 0]):
                row += 1
        return row if row < statistics.shape[0] else None


cdef class WordKernel:
    """Computes a WordMetric's statistics, and holds one thread's working memory."""

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        """Fills `statistics`, which has a row of `width` zeros for each hypothesis of the sentence."""
        with gil:
            raise NotImplementedError


cdef class WordMetric(Metric):
    """A metric that only asks which words equal a reference word. Its `unit` may make each character a word.

    In place of `prepare`, a subclass defines `kernel`. All words that no reference of the sentence has reach it as the
    one id UNKNOWN, so it cannot compare a hypothesis' words with each other.
    """

    compares_literally = True
    compares_words = True
    max_tokens = MAX_TOKENS

    cdef WordKernel kernel(self):
        """Returns a new kernel, for one batch on one thread."""
        raise NotImplementedError

    def prepare(self, references):
        styled = references.styled(self.style, self.unit)
        if self.unit == WORDS:
            styled.check_has_words()
        for file in styled.files:
            self.check_tokens(file, styled.reference_style)

        def statistics(hypotheses):
            self.check_tokens(hypotheses, self.style)
            return self.statistics(styled.words(hypotheses))

        return statistics

    def check_tokens(self, segments, style):
        """Refuses a segment with more than `max_tokens` tokens."""
        if self.max_tokens < MAX_TOKENS:
            segments.check_tokens(segments.styled(style)[0], self.max_tokens)

    def statistics(self, Words words):
        """Returns each row's statistics. A hypothesis that a sentence repeats is computed once."""
        distinct = np.zeros((words.distinct_count, self.width), np.float32)
        cdef float[:, ::1] rows = distinct
        cdef WordKernel kernel = self.kernel()
        cdef Py_ssize_t i, row = 0
        with nogil:
            for i in range(words.sentence_count):
                kernel.count(&words.sentences[i], &rows[row, 0])
                row += words.sentences[i].hypothesis_count
        return distinct.take(words.distinct_of_row, axis=0)
