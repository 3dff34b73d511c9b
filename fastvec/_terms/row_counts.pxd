cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.id_sink cimport IdSink
from fastvec._terms.tally cimport Tally

ctypedef uint64_t Slot  # An id in the high half, and its entry in the low one.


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


@cython.final
cdef class RowCollector(IdSink):
    cdef Tally tally
    cdef bint keeps_rows
    cdef Buffer entry_buffer, id_buffer, count_buffer, row_buffer, slot_buffer
    cdef uint32_t* ids  # Entry 0 takes the missing terms, which saves a branch on each.
    cdef int32_t* sums
    cdef Slot* slots
    cdef int slot_bits
    cdef bint collided  # Whether an id of this chunk may be elsewhere than in its first slot.
    cdef Py_ssize_t documents, row_start, next_entry, length, cleared_slots
    cdef Py_ssize_t next_sum  # The entries from here on have no id or sum yet.

    cdef int start_over(self) except -1
    cdef Rows make_rows(self)
    cdef int add_to_tally(self) except -1 nogil
    cdef void sum_terms(
        self, const uint32_t* terms, const uint32_t* entries, Py_ssize_t count
    ) noexcept nogil
    cdef void end_row(self) noexcept nogil
    cdef uint32_t slot_of(self, uint32_t id) noexcept nogil
    cdef Py_ssize_t entries_held(self) noexcept nogil
    cdef int use_slots(self, int bits) except -1 nogil
    cdef int grow_slots(self) except -1 nogil
    cdef int make_room(self, Py_ssize_t entries, Py_ssize_t documents) except -1 nogil
