cimport cython
from libc.stdint cimport int32_t

from extractor.native.key_table cimport KeyTable, pair_key


@cython.final
cdef class Trie:
    cdef KeyTable children
    cdef readonly object parents, suffixes, orders, counts
    cdef const int32_t[::1] suffix_of, context_of
    cdef readonly int32_t start

    cdef inline int32_t after(self, int32_t context, int32_t word) noexcept nogil:
        """Returns the longest known n-gram that ends with this word after this context, or 0. It backs off."""
        cdef int32_t ngram = self.children.slot_of(pair_key(context, word)).number
        while context and not ngram:
            context = self.suffix_of[context]
            ngram = self.children.slot_of(pair_key(context, word)).number
        return ngram
