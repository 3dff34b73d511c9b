from libc.stdint cimport int32_t, uint8_t

from fastvec._runtime.simd cimport AsciiClasses


# Bytes `start` to `end` of a text, to be replaced by up to two characters. 0 is none.
cdef struct Match:
    Py_ssize_t start
    Py_ssize_t end
    int32_t first
    int32_t second


cdef class Finder:
    cdef AsciiClasses cues
    cdef bint beyond_ascii  # Whether the first byte of each other character is a cue too.
    # The document, as valid UTF-8 with a 0 after it, and where the last match ended.
    cdef const uint8_t* text
    cdef Py_ssize_t length, floor

    cdef void begin(self) noexcept nogil
    # Look at a cue. Either fill in `match`, or return where to go on from and leave it empty.
    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil


cdef inline bint is_ascii_letter(uint8_t byte) noexcept nogil:
    return <uint8_t>((byte | 32) - c"a") < 26


cdef inline bint is_ascii_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint is_ascii_alphanumeric(uint8_t byte) noexcept nogil:
    return is_ascii_letter(byte) or is_ascii_digit(byte)


cdef inline bint is_among(uint8_t byte, const char* bytes) noexcept nogil:
    while bytes[0] and <uint8_t>bytes[0] != byte:
        bytes += 1
    return bytes[0] != 0


cdef inline bint starts_with(const uint8_t* text, const char* lowercase) noexcept nogil:
    """Whether the text starts so, in any case."""
    while lowercase[0] and (text[0] | 32 * is_ascii_letter(text[0])) == <uint8_t>lowercase[0]:
        text, lowercase = text + 1, lowercase + 1
    return not lowercase[0]


cdef inline Py_ssize_t blank(Match* match, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    match[0] = Match(start, end, c" ", 0)
    return end
