cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from fastvec._runtime.memory cimport Buffer
from fastvec._similarity.rows cimport Members, Rows
from fastvec._similarity.top_k cimport Best


@cython.final
cdef class Request:
    cdef readonly Rows queries
    cdef readonly Py_ssize_t k
    cdef readonly double floor
    cdef readonly object ranges
    cdef tuple arrays
    cdef const int32_t* bounds
    cdef const uint8_t* allowed
    cdef const int32_t* next_copy


# One of the query's terms, in a chain of those whose columns share a slot.
cdef struct Link:
    double weight
    int32_t column
    int32_t next


cdef class Searcher:
    cdef Members members
    cdef Request request
    cdef Best best
    cdef bint is_single  # Whether scores are rounded to float32.
    cdef readonly int64_t work  # Roughly, processor cycles spent.
    cdef int64_t next_poll

    # The query: its entries, the positions that it may match, and 1 over its norm.
    cdef int64_t start
    cdef Py_ssize_t length
    cdef Py_ssize_t low
    cdef Py_ssize_t high
    cdef double scale

    cdef Buffer slot_buffer
    cdef Buffer link_buffer
    cdef int32_t* slots
    cdef Link* links
    cdef Py_ssize_t slot_count
    cdef int32_t mask

    cdef Buffer found_rows
    cdef Buffer found_scores
    cdef Py_ssize_t found

    cdef void begin(self, Request request)
    cdef bint select(self, Py_ssize_t query) noexcept nogil
    cdef int spread(self) except -1 nogil
    cdef int find(self) except -1 nogil
    cdef double needed(self, Best best) noexcept nogil
    cdef double grain(self) noexcept nogil
    cdef bint admits(self, Py_ssize_t position) noexcept nogil
    cdef double product(self, int64_t start, Py_ssize_t length) noexcept nogil
    cdef int consider(self, Best best, Py_ssize_t position) except -1 nogil
    cdef int offer(self, Best best, Py_ssize_t position, double product) except -1 nogil
    cdef void fetch(self, Py_ssize_t position) noexcept nogil
    cdef int spend(self, int64_t cycles) except -1 nogil
    cdef int keep(self, Best best) except -1 nogil
    cdef tuple results(self, object counts)
