cimport cython
from libc.stdint cimport int64_t

from fastvec._runtime.memory cimport Buffer


cdef struct Hit:
    double score
    int64_t position


@cython.final
cdef class Best:
    cdef Buffer buffer
    cdef Hit* hits
    cdef Py_ssize_t size
    cdef Py_ssize_t k
    cdef double floor  # No lower score can enter. Once there are k hits, it is the worst one's.

    cdef void reset(self, Py_ssize_t k, double floor) noexcept nogil
    cdef int offer(self, double score, int64_t position) except -1 nogil
    cdef int make_heap(self) except -1 nogil
    cdef int sort(self) except -1 nogil
