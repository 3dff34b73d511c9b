"""Lays term ids out as a block of text, and lists where in it each word stands.

A block is a stream of columns that starts and ends with STOP, which also parts its documents.
The column after the last stands for every word outside the vocabulary.
"""

from libc.stdint cimport int32_t, uint32_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport if_below, prefetch, unlikely
from fastvec._terms.spans cimport END

cdef enum:
    AHEAD = 32


def place_ids(ids, columns, uint32_t width, bint close_gaps, out):
    """Write ids to `out` as a block has them, and return the longest document's length."""
    cdef Py_ssize_t count = len(ids), i, size = 0, start = 0, longest = 0
    cdef const uint32_t* stream = <uint32_t*>address(ids, count, 4)
    cdef const uint32_t* renumbered = NULL if columns is None else <uint32_t*>address(columns, 0, 4)
    cdef int32_t* block = <int32_t*>address(out, count, 4)
    cdef uint32_t id
    with nogil:
        for i in range(count):
            poll_at(i, 1)
            id = stream[i]
            if unlikely(id == END):
                block[size] = STOP
                longest = max(longest, size - start)
                start = size = size + 1
                continue
            if renumbered and id < END:
                id = renumbered[id]
            block[size] = if_below(id, width, id, width)
            size += (id < width) | (not close_gaps)
        for i in range(size, count):
            block[i] = STOP
    return longest


def count_words(block, Py_ssize_t start, Py_ssize_t stop, tally):
    """Add to `tally`, whose last place takes all that is not a word."""
    cdef const uint32_t* columns = <uint32_t*>address(block, stop, 4)
    cdef uint32_t* counts = <uint32_t*>address(tally, 1, 4)
    cdef uint32_t width = len(tally) - 1
    cdef Py_ssize_t i
    with nogil:
        for i in range(start, stop):
            counts[min(columns[i], width)] += 1
            poll_at(i, 1)


def list_positions(block, Py_ssize_t start, Py_ssize_t stop, places, positions):
    """The second half of a counting sort: `places` says where each word's next position goes."""
    cdef const uint32_t* columns = <uint32_t*>address(block, stop, 4)
    cdef uint32_t* place = <uint32_t*>address(places, 1, 4)
    cdef uint32_t* out = <uint32_t*>address(positions, len(block), 4)
    cdef uint32_t width = len(places) - 1, column
    cdef Py_ssize_t i
    with nogil:
        for i in range(start, stop):
            prefetch(out + place[min(columns[min(i + AHEAD, stop - 1)], width)])
            column = min(columns[i], width)
            out[place[column]] = i
            place[column] += 1
            poll_at(i, 1)
