"""Finds where a file's lines start and end, and where it stops being UTF-8."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memchr, memcpy

from fastvec._documents.text cimport INVALID, UTF8, Text, next_character

import numpy as np

cdef enum:
    LF = 10
    CR = 13
    TYPICAL_LINE = 64
    STRIDE = 64


def line_bounds(const unsigned char[::1] data):
    """The start and end of each line, less its LF, CRLF or CR. The last line needs none."""
    cdef Py_ssize_t size = data.shape[0], position = 0, count
    cdef int64_t[:, ::1] room
    parts = [np.empty((2, 0), np.int64)]
    while position < size:
        room = bounds = np.empty((2, size // TYPICAL_LINE + 1), np.int64)
        with nogil:
            count = _fill(&data[0], size, &position, &room[0, 0], &room[1, 0], room.shape[1])
        parts.append(bounds[:, :count])
    return tuple(np.concatenate(parts, axis=1))


def first_invalid_utf8(const unsigned char[::1] data):
    """The position of the first byte that is no part of a character, or None."""
    cdef Py_ssize_t size = data.shape[0], position
    with nogil:
        position = _valid_length(&data[0], size) if size else 0
    return position if position < size else None


cdef Py_ssize_t _valid_length(const unsigned char* data, Py_ssize_t size) noexcept nogil:
    cdef Text text = Text(data, size, UTF8)
    cdef Py_ssize_t position = 0, start, stop
    while position < size:
        stop = min(position + STRIDE, size)
        if stop < size and _is_ascii(data + position):
            position = stop
        while position < stop:
            start = position
            if next_character(&text, &position) == INVALID:
                return start
    return size


cdef inline bint _is_ascii(const unsigned char* stride) noexcept nogil:
    cdef uint64_t word, bits = 0
    cdef int offset
    for offset in range(STRIDE // 8):
        memcpy(&word, stride + 8 * offset, 8)
        bits |= word
    return not bits & 0x8080808080808080ULL


cdef Py_ssize_t _fill(
    const unsigned char* data,
    Py_ssize_t size,
    Py_ssize_t* position,
    int64_t* starts,
    int64_t* ends,
    Py_ssize_t room,
) noexcept nogil:
    # Each search is kept until it is passed, so a byte that the text lacks is looked for once.
    cdef Py_ssize_t start = position[0], count = 0, next_lf = -1, next_cr = -1
    while start < size and count < room:
        if next_lf < start:
            next_lf = _find(data, start, size, LF)
        if next_cr < start:
            next_cr = _find(data, start, size, CR)
        starts[count] = start
        ends[count] = min(next_lf, next_cr)
        start = (next_lf if next_lf == next_cr + 1 else ends[count]) + 1
        count += 1
    position[0] = start
    return count


cdef inline Py_ssize_t _find(
    const unsigned char* data, Py_ssize_t start, Py_ssize_t size, int byte
) noexcept nogil:
    cdef const unsigned char* found = <const unsigned char*>memchr(data + start, byte, size - start)
    return found - data if found else size
