# How a term is stored: as a key of two words and, if it is long, as bytes in an arena too.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastvec._runtime.simd cimport highest_bit, load32

cdef enum:
    KEY_SIZE = 16
    LONG_MARK = 0xFF

cdef extern from *:
    const uint64_t EACH_BYTE "0x0101010101010101ULL"
    const uint64_t NO_TERM "0xFFFFFFFFFFFFFFFFULL"  # The head of a key that matches nothing.


# A term of up to 16 bytes: each byte plus one, then zeros. That keeps the order of terms, tells
# "a" from "a\0", and never gives 0xFF. A longer term has its first 8 bytes in `head`, and in `tail`
# a top byte of 0xFF and its place in the arena, which holds its length and then its bytes.
cdef struct Key:
    uint64_t head
    uint64_t tail


cdef inline bint is_long(Key key) noexcept nogil:
    return key.tail >> 56 == LONG_MARK


cdef inline const uint8_t* long_text(const char* arena, Key key) noexcept nogil:
    return <const uint8_t*>arena + (key.tail << 8 >> 8) + 4


cdef inline uint32_t long_length(const uint8_t* text) noexcept nogil:
    return load32(text - 4)


cdef inline Py_ssize_t term_length(const char* arena, Key key) noexcept nogil:
    if is_long(key):
        return long_length(long_text(arena, key))
    cdef uint64_t last = key.tail if key.tail else key.head
    return 8 * (key.tail != 0) + (highest_bit(last | 1) >> 3) + (last != 0)


cdef inline Py_ssize_t arena_bytes(Py_ssize_t length) noexcept nogil:
    """What a term of this length takes in the arena."""
    return 4 + length if length > KEY_SIZE else 0


cdef inline Py_ssize_t write_term(const char* arena, Key key, uint8_t* out) noexcept nogil:
    """Write a term's UTF-8, and return its length. It writes 16 bytes at the least."""
    cdef Py_ssize_t length = term_length(arena, key)
    if is_long(key):
        memcpy(out, long_text(arena, key), length)
    else:
        key = Key(key.head - EACH_BYTE, key.tail - EACH_BYTE)
        memcpy(out, &key, KEY_SIZE)
    return length


cdef inline uint64_t long_tail(Py_ssize_t place) noexcept nogil:
    return <uint64_t>LONG_MARK << 56 | place


cdef inline uint64_t store_long(
    char* arena, Py_ssize_t* place, const uint8_t* text, uint32_t length
) noexcept nogil:
    """Copy a long term to `place` in the arena, step past it, and return its key's tail."""
    cdef uint64_t tail = long_tail(place[0])
    memcpy(arena + place[0], &length, 4)
    memcpy(arena + place[0] + 4, text, length)
    place[0] += arena_bytes(length)
    return tail


cdef inline Key copy_key(
    const char* source, Key key, char* arena, Py_ssize_t* place
) noexcept nogil:
    """The key of the same term in another arena, where a long one is copied to `place`."""
    cdef const uint8_t* text
    if is_long(key):
        text = long_text(source, key)
        key.tail = store_long(arena, place, text, long_length(text))
    return key


cdef inline uint64_t key_word(uint64_t word, Py_ssize_t length) noexcept nogil:
    """The first `length` bytes of a word, as a key holds them."""
    word += EACH_BYTE
    return word if length >= 8 else word & (1ULL << 8 * length) - 1 if length > 0 else 0
