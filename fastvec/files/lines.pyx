"""Finds where a file's lines start and end, and where it stops being UTF-8."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memmove

from fastvec._documents.text cimport INVALID, UTF8, Text, next_character

import numpy as np

cdef enum:
    STRIDE = 64


def unify_line_ends(bytearray data not None):
    """Turn each CRLF and CR into LF, in place."""
    cdef uint8_t* text = data
    cdef Py_ssize_t size = len(data), start, stop, used
    with nogil:
        used = stop = find(text, 0, size, CR)
        while stop < size:
            start = stop + 1 + (stop + 1 < size and text[stop + 1] == LF)
            stop = find(text, start, size, CR)
            text[used] = LF
            memmove(text + used + 1, text + start, stop - start)
            used += 1 + stop - start
    del data[used:]


def count_lines(const uint8_t[::1] data):
    """The number of LFs, many times as fast as ``bytes.count``."""
    return count(&data[0], data.shape[0], LF) if data.shape[0] else 0


def line_bounds(const uint8_t[::1] data, Py_ssize_t lines):
    """The start and end of each of the first `lines` lines, less its LF."""
    starts, ends = np.empty(lines, np.int64), np.empty(lines, np.int64)
    cdef int64_t[::1] start = starts, end = ends
    cdef Py_ssize_t size = data.shape[0], position = 0, i
    with nogil:
        for i in range(lines):
            start[i] = position
            end[i] = find(&data[0], position, size, LF)
            position = min(end[i] + 1, size)
    return starts, ends


def blank_lines(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] ends):
    """Whether each line that `line_bounds` found has only spaces and control characters."""
    cdef uint8_t[::1] is_blank = np.empty(starts.shape[0], np.uint8)
    cdef Py_ssize_t position, i
    with nogil:
        for i in range(starts.shape[0]):
            position = starts[i]
            while position < ends[i] and data[position] <= SPACE:
                position += 1
            is_blank[i] = position == ends[i]
    return np.asarray(is_blank).view(bool)


def first_invalid_utf8(const uint8_t[::1] data):
    """The position of the first byte that is no part of a character, or None."""
    cdef Py_ssize_t size = data.shape[0], position
    with nogil:
        position = _valid_length(&data[0], size) if size else 0
    return position if position < size else None


cdef Py_ssize_t _valid_length(const uint8_t* data, Py_ssize_t size) noexcept nogil:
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


cdef inline bint _is_ascii(const uint8_t* stride) noexcept nogil:
    cdef uint64_t word, bits = 0
    cdef int offset
    for offset in range(STRIDE // 8):
        memcpy(&word, stride + 8 * offset, 8)
        bits |= word
    return not bits & 0x8080808080808080ULL
