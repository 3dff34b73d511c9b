cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GetLength, PyUnicode_KIND
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from fastvec._runtime.memory cimport Buffer

cdef enum:
    UTF8 = 0  # The width of text whose characters vary in size.
    INVALID = -1


# Someone else's text, read in place.
cdef struct Text:
    const uint8_t* data
    Py_ssize_t length  # Characters, or bytes of UTF-8.
    int width  # Bytes in a character: 1, 2, 4 or UTF8.


cdef class Chunk:
    cdef readonly int64_t first  # The position of its first document in the user's input.
    cdef readonly Py_ssize_t documents
    cdef public Py_ssize_t size  # About how many bytes of text it holds.
    cdef public Py_ssize_t cost  # Its work, as bytes of text under the plainest settings.
    cdef public Py_ssize_t nbytes  # The memory that waits with it for a thread.
    cdef public bint is_segment  # Whether it is one of several that a long document was cut into.
    cdef public bint continues  # Whether that document goes on in the next chunk.


@cython.final
cdef class ListReader:
    cdef list items
    cdef Py_ssize_t index


@cython.final
cdef class TextChunk(Chunk):
    cdef Buffer texts
    cdef Buffer references  # To the objects that the texts point into.
    cdef Py_ssize_t owners
    cdef TextChunk uncut  # What `copy_last` made it from.
    cdef tuple fault  # The arguments of its UnicodeDecodeError, once a copy has asked.

    cdef int own(self, object owner) except -1
    cdef int add(self, Text text) except -1
    cdef int add_strings(self, ListReader reader, Py_ssize_t budget) except -1


cdef str as_string(const Text* text, int64_t position)


cdef inline Text view_of(object string) except *:
    cdef Py_ssize_t length = PyUnicode_GetLength(string)
    return Text(<const uint8_t*>PyUnicode_DATA(string), length, PyUnicode_KIND(string))


cdef inline int32_t next_character(const Text* text, Py_ssize_t* position) noexcept nogil:
    """Read a character and step past it. Bad UTF-8 gives INVALID."""
    position[0] += 1
    if text.width == 2:
        return (<const uint16_t*>text.data)[position[0] - 1]
    if text.width == 4:
        return (<const uint32_t*>text.data)[position[0] - 1]
    cdef int32_t code = text.data[position[0] - 1]
    if text.width == 1 or code < 0x80:
        return code
    cdef const uint8_t* rest = text.data + position[0]
    cdef Py_ssize_t left = text.length - position[0]
    if code < 0xE0:
        if code < 0xC2 or left < 1 or rest[0] >> 6 != 2:
            return INVALID
        position[0] += 1
        return (code & 31) << 6 | rest[0] & 63
    if left < 2 or rest[0] >> 6 != 2 or rest[1] >> 6 != 2:
        return INVALID
    if code < 0xF0:
        position[0] += 2
        code = (code & 15) << 12 | (rest[0] & 63) << 6 | rest[1] & 63
        return INVALID if code < 0x800 or is_surrogate(code) else code
    if left < 3 or rest[2] >> 6 != 2:
        return INVALID
    position[0] += 3
    code = (code & 15) << 18 | (rest[0] & 63) << 12 | (rest[1] & 63) << 6 | rest[2] & 63
    return code if 0x10000 <= code <= 0x10FFFF else INVALID


cdef inline bint is_surrogate(int32_t code) noexcept nogil:
    return code >> 11 == 0xD800 >> 11


cdef inline bint is_continuation(uint8_t byte) noexcept nogil:
    return byte >> 6 == 2


cdef inline uint32_t character_size(uint8_t first_byte) noexcept nogil:
    # A table of sixteen sizes, by the top four bits.
    return 0x4322111111111111ULL >> (first_byte >> 4 << 2) & 15
