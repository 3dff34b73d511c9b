cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from fastvec._runtime.simd cimport AsciiClasses, load_acquire64, unlikely
from fastvec._documents.text cimport Text

# What a character is to the scanner. Every byte of the character carries these bits.
cpdef enum CharacterClass:
    MEMBER = 128  # It can be part of a token, or stop one from matching.
    ODD = 64  # A run of members with one of these is not simply a token. Alone: a boundary.
    FIRST = 32
    REST = 16
    WORD = 8  # \w, which decides \b.
    JOINER = 4
    UNSPACED = 2
    MARK = 1

# How a character depends on its neighbours, or they on it.
cpdef enum Trait:
    CASED = 1
    CASE_IGNORABLE = 2
    REORDERS = 4  # Normalization moves it in front of a mark of a higher combining class.
    UNSTABLE = 8  # Normalization may change it together with whatever comes before.
    FIRST_HALF = 16  # It can compose with a later character, across marks.
    SECOND_HALF = 32

cdef enum:  # The flags, after those of Trait.
    POOLED = 64
    PLAIN = 128  # The entry is all there is to know.

cdef enum:
    FOLD_OVERRUN = 4096  # How far past its limit `fold` may write.

# An entry is one word, so that no thread sees half of it, and is 0 until it is known. From the low
# end: four bytes of UTF-8 (or a place in the pool), then a byte each of length, class, combining
# class and flags.
cdef enum:
    LENGTH_SHIFT = 32
    CLASS_SHIFT = 40
    ORDER_SHIFT = 48
    FLAGS_SHIFT = 56


# Folded text, as UTF-8. `classes` is meaningful only beside bytes outside ASCII.
cdef struct Folded:
    uint8_t* text
    uint8_t* classes
    Py_ssize_t length
    bint beyond_ascii
    bint surrogates


@cython.final
cdef class CharacterTable:
    cdef readonly object rules
    cdef bint lowercase
    cdef bint normalizes
    cdef AsciiClasses ascii
    cdef uint64_t* entries
    cdef uint8_t* pool
    cdef Py_ssize_t pool_used
    cdef object storage
    cdef cython.pymutex lock  # For adding entries. Reading them needs none.

    cdef Py_ssize_t fold(
        self, const Text* source, Py_ssize_t position, Folded* out, Py_ssize_t limit
    ) except -2 nogil
    cdef int learn_block(self, int32_t code) except -1


cdef inline uint64_t entry_of(CharacterTable table, int32_t code) except 0 nogil:
    cdef uint64_t entry = load_acquire64(&table.entries[code])
    if unlikely(not entry):
        with gil:
            table.learn_block(code)
        entry = load_acquire64(&table.entries[code])
    return entry


cdef inline uint8_t class_at(
    const AsciiClasses* ascii, const uint8_t* text, const uint8_t* classes, Py_ssize_t position
) noexcept nogil:
    return ascii.table[text[position]] if text[position] < 128 else classes[position]
