cimport cython
from libc.stdint cimport int32_t, int64_t


cdef struct Row:
    int64_t end  # The index after its last entry.
    int64_t length  # The document's terms, with those that have no entry.


@cython.final
cdef class Rows:
    cdef readonly Py_ssize_t documents
    cdef readonly Py_ssize_t entries
    cdef Row* rows
    cdef int32_t* ids
    cdef int32_t* counts
    cdef object owner
