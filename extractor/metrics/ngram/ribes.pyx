"""RIBES (Isozaki et al. 2010): the share of aligned word pairs in rising order, times precision and brevity terms."""

cimport cython
from libc.math cimport exp, pow
from libc.stdint cimport int32_t

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport WordKernel
from extractor.metrics.ngram.word_mean cimport PairKernel, WordMean
from extractor.native.vocabulary cimport UNKNOWN
from extractor.text.words cimport Segment

cdef enum:
    UNALIGNED = 1 << 30


cdef struct Context:
    int32_t size  # of the shortest n-gram about a word that each side has just once
    int32_t position  # of that word in the reference


cdef class Ribes(WordMean):
    """Maximises the mean of the sentences' RIBES."""
    cdef WordKernel kernel(self):
        return _RibesKernel()


@cython.final
cdef class _RibesKernel(PairKernel):
    """Aligns each hypothesis word by the shortest n-gram that ends or starts with it and is unique on both sides."""

    cdef Buffer context_memory, run_memory

    def __init__(self):
        self.context_memory = Buffer()
        self.run_memory = Buffer()

    cdef double score(self, Segment hypothesis, Segment reference) except -1 nogil:
        cdef Context* contexts = <Context*>self.context_memory.reserve(hypothesis.length * sizeof(Context))
        cdef Py_ssize_t aligned = 0
        cdef Py_ssize_t rising = 0
        cdef Py_ssize_t i, j
        for i in range(hypothesis.length):
            contexts[i].size = UNALIGNED
        self.find_contexts(hypothesis, reference, 1, contexts)  # the left one wins a tie
        self.find_contexts(hypothesis, reference, -1, contexts)
        for i in range(hypothesis.length):
            if contexts[i].size < UNALIGNED:
                for j in range(aligned):
                    rising += contexts[j].position < contexts[i].position
                contexts[aligned] = contexts[i]
                aligned = aligned + 1
        if aligned == 0 or (aligned == 1 and reference.length > 1):
            return 0
        cdef double order = rising / (aligned * (aligned - 1) / 2.0) if aligned > 1 else 1
        cdef double brevity = min(1.0, exp(1 - reference.length / <double>hypothesis.length))
        return order * pow(aligned / <double>hypothesis.length, 0.25) * pow(brevity, 0.1)

    cdef int find_contexts(self, Segment hypothesis, Segment reference, int step, Context* contexts) except -1 nogil:
        """Improves `contexts` with the n-grams that end at each word (`step` 1) or start at it (`step` -1).

        As it walks the hypothesis, it keeps the length of the run that the current word has in common with each
        position of the reference and of the hypothesis. `longest` is the best in the reference, and `runner_up` the
        best of all others but the word's own. If that is shorter, then `runner_up + 1` words are unique on both sides.
        """
        cdef int32_t* with_reference = <int32_t*>self.run_memory.zeroed(
            (reference.length + hypothesis.length + 4) * sizeof(int32_t)
        ) + 1
        cdef int32_t* with_itself = with_reference + reference.length + 2
        cdef Py_ssize_t walked, i, j, longest, runner_up, position = 0
        for walked in range(hypothesis.length):
            i = walked if step > 0 else hypothesis.length - 1 - walked
            longest = 0
            runner_up = 0
            extend_runs(with_reference, reference, hypothesis.words[i], step)
            extend_runs(with_itself, hypothesis, hypothesis.words[i], step)
            for j in range(reference.length):
                runner_up = max(runner_up, min(longest, with_reference[j]))
                if with_reference[j] > longest:
                    longest = with_reference[j]
                    position = j
            for j in range(hypothesis.length):
                runner_up = max(runner_up, with_itself[j] if j != i else 0)
            if runner_up < longest and runner_up + 1 < contexts[i].size:
                contexts[i] = Context(runner_up + 1, position)
        return 0


cdef inline void extend_runs(int32_t* runs, Segment words, int32_t word, int step) noexcept nogil:
    """Moves on by one word: a run grows where `words` has that word, and is 0 elsewhere."""
    cdef Py_ssize_t walked, j
    for walked in range(words.length):
        j = words.length - 1 - walked if step > 0 else walked
        runs[j] = (runs[j - step] + 1) * ((words.words[j] == word) & (word != UNKNOWN))  # no branch, so it vectorises
