from libc.stdint cimport int64_t

from fastvec._tokens.character_table cimport Folded


# A few kilobytes of folded documents. Each finished one is followed by a byte of no class.
cdef struct Page:
    Folded folded
    const Py_ssize_t* ends  # Where those bytes are.
    Py_ssize_t documents
    int64_t first_document


cdef class PageSink:
    # Returns how many bytes it used, which must cover every finished document. The rest come again.
    cdef Py_ssize_t take(self, const Page* page) except -1 nogil
