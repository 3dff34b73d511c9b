from libc.stdint cimport uint8_t, uint32_t

from fastvec._terms.keys cimport Key
from fastvec._terms.spans cimport Span

cdef enum:
    GROUP = 256  # Terms looked up together, so that their cache misses overlap.


# Open addressing. A slot is 0, or an id under the high bits of its term's hash.
cdef struct Index:
    Key* keys  # By id.
    char* arena
    uint32_t* slots
    uint32_t mask


# The ids and the bytes of the arena that one thread may give to new terms.
cdef struct Room:
    Py_ssize_t id, id_stop
    Py_ssize_t place, place_stop
    bint shared  # Whether other threads may be adding terms too.


# Write the id of each span. A new term is added in `room` or, if that is NULL, is MISSING.
# Returns how many spans are done: all, unless the next is new and there is no room for it.
cdef Py_ssize_t find_spans(
    Index index, const uint8_t* text, const Span* spans, Py_ssize_t count, uint32_t* ids, Room* room
) noexcept nogil

# Write the id, or MISSING, of up to GROUP terms from another table.
cdef void find_keys(
    Index index, const char* arena, const Key* keys, Py_ssize_t count, uint32_t* ids
) noexcept nogil

# Give slots to up to GROUP ids from `first` on. A term that has one already is an error.
cdef int fill_slots(Index index, Py_ssize_t first, Py_ssize_t count) except -1 nogil

# Move a term to the slot that is tried first for it.
cdef void favour(Index index, uint32_t id) noexcept nogil
