cimport cython
from libc.stdint cimport uint8_t, uint32_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.hash_index cimport Index
from fastvec._terms.keys cimport Key
from fastvec._terms.spans cimport Spans

cdef enum:
    MAX_TERMS = 1 << 30


@cython.final
cdef class TermTable:
    cdef Key* keys  # By id.
    cdef Py_ssize_t size
    cdef Py_ssize_t arena_size
    cdef uint32_t* slots
    cdef uint32_t mask
    cdef Py_ssize_t indexed  # Terms from this id on are in no slot yet.
    cdef Buffer key_buffer, arena, slot_buffer

    cdef int number(self, const Spans* batch, uint32_t* ids, bint add) except -1 nogil
    cdef Index view(self) noexcept nogil
    cdef Py_ssize_t slot_capacity(self) noexcept nogil
    cdef Py_ssize_t capacity(self) noexcept nogil
    cdef int make_room(self, Py_ssize_t terms, Py_ssize_t arena_size) except -1 nogil
    cdef int update_index(self, Py_ssize_t spare) except -1 nogil
    cdef int append(self, const uint8_t* text, Py_ssize_t length) except -1 nogil
    cdef int append_missing(self, TermTable other, uint32_t* ids) except -1 nogil
