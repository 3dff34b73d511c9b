cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport load32
from fastvec._terms.spans cimport Spans

cdef enum:
    KEY_SIZE = 16
    LONG_MARK = 0xFF


# A term of up to 16 bytes: each byte plus one, then zeros. That keeps the order of terms, tells
# "a" from "a\0", and never gives 0xFF. A longer term has its first 8 bytes in `head`, and in `tail`
# a top byte of 0xFF and its place in the arena, which holds its length and then its bytes.
cdef struct Key:
    uint64_t head
    uint64_t tail


@cython.final
cdef class TermTable:
    cdef Key* keys  # By id.
    cdef Py_ssize_t size
    cdef Py_ssize_t arena_size
    # Open addressing. A slot is 0, or an id under the high bits of its term's hash.
    cdef uint32_t* slots
    cdef uint32_t mask
    cdef Py_ssize_t indexed  # Terms from this id on are in no slot yet.
    cdef Buffer key_buffer, arena, slot_buffer

    cdef int number(self, const Spans* batch, uint32_t* ids, bint add) except -1 nogil
    cdef int make_room(self, Py_ssize_t terms, Py_ssize_t arena_size) except -1 nogil
    cdef int update_index(self, Py_ssize_t spare) except -1 nogil
    cdef int append_missing(self, TermTable other, uint32_t* ids) except -1 nogil
    cdef Py_ssize_t spell(self, Py_ssize_t id, uint8_t* out) noexcept nogil
    cdef Py_ssize_t spelled_size(self) noexcept nogil


cdef inline bint is_long(Key key) noexcept nogil:
    return key.tail >> 56 == LONG_MARK


cdef inline const uint8_t* long_text(const char* arena, Key key) noexcept nogil:
    return <const uint8_t*>arena + (key.tail << 8 >> 8) + 4


cdef inline uint32_t long_length(const uint8_t* text) noexcept nogil:
    return load32(text - 4)


cdef inline uint64_t key_word(uint64_t word, Py_ssize_t length) noexcept nogil:
    """The first `length` bytes of a word, as a key holds them."""
    word += 0x0101010101010101ULL
    return word if length >= 8 else word & (1ULL << 8 * length) - 1 if length > 0 else 0
