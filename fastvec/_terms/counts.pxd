cimport cython
from libc.stdint cimport int64_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.table cimport TermTable


cdef struct Frequency:
    int64_t documents
    int64_t occurrences


@cython.final
cdef class TermCounts:
    cdef readonly TermTable terms
    cdef public int64_t documents
    cdef public int64_t length  # Of all documents together, with the terms outside the table.
    cdef Buffer buffer
    cdef Py_ssize_t size  # Terms that have a frequency so far.

    cdef Frequency* frequencies(self, Py_ssize_t spare=*) except NULL nogil
    cdef int extend_unset(self, Py_ssize_t terms, Py_ssize_t arena_size) except -1 nogil
