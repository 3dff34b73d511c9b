"""Lays streams of term ids out as a section of columns, and lists where in it each word stands.

In a section, the largest number of its type is a stop: the end of a document, or a boundary. The
column after the last stands for every word outside the vocabulary.
"""

from libc.stdint cimport UINT16_MAX, int64_t, uint32_t
from libc.string cimport memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport prefetch
from fastvec._terms.id_stream cimport BOUNDARY
from fastvec._terms.spans cimport END, MISSING

import numpy as np

cdef enum:
    GROUP = 256
    SPECIAL_IDS = 3  # BOUNDARY, END and MISSING, which are the largest of all.


def empty_in_huge_pages(Py_ssize_t count, dtype):
    """`numpy.empty`, without the small pages at each end, which are slow to touch and to reach."""
    cdef Buffer buffer = Buffer()
    buffer.reserve(count * np.dtype(dtype).itemsize)
    return np.frombuffer(buffer, dtype, count)


def column_table(moves, Py_ssize_t width):
    """For `write_columns`. `moves` is the column of each id, or None if that is the id."""
    dtype = np.uint16 if width < UINT16_MAX else np.uint32
    columns = np.arange(width, dtype=dtype) if moves is None else moves
    table = np.empty(SPECIAL_IDS + len(columns), dtype)
    np.minimum(columns, width, out=table[SPECIAL_IDS:], casting="unsafe")
    table[place_in_table(BOUNDARY)] = table[place_in_table(END)] = np.iinfo(dtype).max
    table[place_in_table(MISSING)] = width
    return table


cdef inline uint32_t place_in_table(uint32_t id) noexcept nogil:
    return id + <uint32_t>SPECIAL_IDS  # The largest ids wrap round to the first places.


def write_columns(list streams, const Column[::1] table, bint close_gaps, Column[::1] out):
    """Write the column of each id to `out`, and return how many were written."""
    cdef Py_ssize_t size = 0, count, i
    cdef Column outside = table[place_in_table(MISSING)], column
    cdef const uint32_t* ids
    for stream in streams:
        count = len(stream)
        ids = <uint32_t*>address(stream, count, 4)
        with nogil:
            for i in range(count):
                out[size] = column = table[place_in_table(ids[i])]
                size += (column != outside) if close_gaps else True
                poll_at(i, 1)
    return size


def count_words(const Column[::1] columns, Py_ssize_t start, Py_ssize_t stop, tally):
    """Fill `tally`, whose last place takes all that is not a word."""
    cdef uint32_t* counts = <uint32_t*>address(tally, 1, 4)
    cdef uint32_t width = len(tally) - 1
    cdef Py_ssize_t i
    with nogil:
        memset(counts, 0, 4 * (<size_t>width + 1))
        for i in range(start, stop):
            counts[min(columns[i], width)] += 1
            poll_at(i, 1)


def rank_tallies(uint32_t[:, ::1] tallies, Py_ssize_t first, Py_ssize_t stop, int64_t[::1] totals):
    """For these words, replace each tally by the sum of those above it, and add up `totals`."""
    cdef Py_ssize_t task, word
    cdef uint32_t count
    with nogil:
        for task in range(tallies.shape[0]):
            for word in range(first, stop):
                count = tallies[task, word]
                tallies[task, word] = totals[word]
                totals[word] += count


def list_positions(
    const Column[::1] columns, Py_ssize_t start, Py_ssize_t stop, starts, ranks, positions,
    Py_ssize_t spare,
):
    """The last step of a counting sort. A word's positions go from its start plus its rank.

    All that is not a word is written to the one place `spare`, which lies after the words'.
    """
    cdef uint32_t width = len(ranks) - 1, column
    cdef uint32_t* place = <uint32_t*>address(ranks, 1, 4)
    cdef const int64_t* first = <int64_t*>address(starts, width + 1, 8)
    cdef uint32_t* out = <uint32_t*>address(positions, spare + 1, 4)
    cdef uint32_t places[GROUP]
    cdef Py_ssize_t i, count
    with nogil:
        for i in range(width):
            place[i] += first[i]
        place[width] = spare
        # In one loop, each read of `place` would wait for the write to `out` before it.
        while start < stop:
            count = min(stop - start, GROUP)
            for i in range(count):
                column = min(columns[start + i], width)
                places[i] = place[column]
                place[column] = places[i] + (column < width)
                prefetch(out + places[i])
            for i in range(count):
                out[places[i]] = start + i
            start += count
            poll_at((stop - start) // GROUP, GROUP)
