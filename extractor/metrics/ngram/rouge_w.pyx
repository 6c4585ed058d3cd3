"""ROUGE-W (Lin 2004): the F1 of the longest common subsequence, in which a run of k words weighs k ** 1.2."""

cimport cython
from libc.math cimport pow
from libc.stdint cimport int32_t

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport WordKernel
from extractor.metrics.ngram.word_mean cimport PairKernel, WordMean
from extractor.text.words cimport Segment

cdef double EXPONENT = 1.2


cdef struct Cell:
    double weight
    int32_t run  # of matches that ends here


cdef class RougeW(WordMean):
    """Maximises the mean of the sentences' ROUGE-W."""
    max_tokens = 1000  # memory grows with the square

    cdef WordKernel kernel(self):
        return _RougeWKernel()


@cython.final
cdef class _RougeWKernel(PairKernel):
    cdef Buffer memory

    def __init__(self):
        self.memory = Buffer()

    cdef double score(self, Segment hypothesis, Segment reference) except -1 nogil:
        """Fills the table of weighted common subsequences, and traces the best one back to weigh its runs.

        As in the original script, a run need only be consecutive in the reference, and the weighting function is
        applied twice to the reference's length.
        """
        cdef Py_ssize_t run = 0
        cdef Py_ssize_t columns = hypothesis.length + 1
        cdef Py_ssize_t i, j
        cdef Cell* cells = <Cell*>self.memory.zeroed((reference.length + 1) * columns * sizeof(Cell))
        cdef Cell before
        for i in range(1, reference.length + 1):
            for j in range(1, columns):
                before = cells[(i - 1) * columns + j - 1]
                if reference.words[i - 1] == hypothesis.words[j - 1]:
                    before.weight = before.weight + pow(before.run + 1, EXPONENT) - pow(before.run, EXPONENT)
                    cells[i * columns + j] = Cell(before.weight, before.run + 1)
                else:
                    cells[i * columns + j].weight = max(cells[(i - 1) * columns + j].weight,
                                                        cells[i * columns + j - 1].weight)
        cdef double weight = 0
        i, j = reference.length, hypothesis.length
        while i and j:
            if cells[i * columns + j].run:
                i = i - 1
                j = j - 1
                run = run + 1
            elif cells[(i - 1) * columns + j].weight >= cells[i * columns + j - 1].weight:
                i = i - 1
                weight = weight + pow(run, EXPONENT)
                run = 0
            else:
                j -= 1
        weight = pow(weight + pow(run, EXPONENT), 1 / EXPONENT)
        return 2 * weight / (hypothesis.length + pow(reference.length, EXPONENT)) if weight else 0
