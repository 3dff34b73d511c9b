cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.counts cimport Frequency, TermCounts
from fastvec._terms.hash_index cimport Room
from fastvec._terms.spans cimport Numbering
from fastvec._terms.table cimport TermTable


@cython.final
cdef class SharedCounts:
    cdef TermCounts counts
    cdef TermTable terms
    cdef bint fixed
    cdef readonly Py_ssize_t distinct
    # These change only while the gate is closed.
    cdef Frequency* frequencies
    cdef Py_ssize_t threads, capacity
    # These change atomically.
    cdef uint64_t claimed_ids, claimed_bytes
    cdef uint32_t gate  # The threads that are inside, and CLOSED.
    cdef cython.pymutex keeper  # Held while the gate is closed.

    cdef void enter(self) noexcept nogil
    cdef void leave(self) noexcept nogil
    cdef int change(self, Py_ssize_t threads, Py_ssize_t arena_size) except -1 nogil
    cdef int grow(self, Py_ssize_t arena_size) except -1 nogil
    cdef bint claim(self, Room* room, Py_ssize_t arena_size) noexcept nogil
    cdef bint take(
        self, uint64_t* used, Py_ssize_t least, Py_ssize_t capacity, Py_ssize_t* start,
        Py_ssize_t* stop,
    ) noexcept nogil


@cython.final
cdef class Tally(Numbering):
    cdef int64_t documents, length  # As in TermCounts; collectors add to them.
    cdef SharedCounts shared
    cdef Room room
    cdef Buffer cache_buffer
    cdef void* cache  # NULL while this is the only thread.
    cdef Py_ssize_t unflushed  # Occurrences in the cache.

    cdef int add(self, const uint32_t* ids, const int32_t* counts, Py_ssize_t size) except -1 nogil
    cdef void empty_cache(self) noexcept nogil
