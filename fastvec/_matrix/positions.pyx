"""Lays streams of term ids out as a section of columns, and lists where in it each word stands.

In a section, STOP stands for the end of a document and for a boundary, and the column after the
last for every word outside the vocabulary.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport if_below, prefetch
from fastvec._terms.id_stream cimport BOUNDARY
from fastvec._terms.spans cimport END, MISSING

cdef enum:
    GROUP = 256


def write_columns(ids, columns, uint32_t width, bint close_gaps, out):
    """Write the column of each id to `out`, and return how many were written.

    `columns` is the column of each id, or None if that is the id.
    """
    cdef Py_ssize_t count = len(ids), i, size = 0
    cdef const uint32_t* stream = <uint32_t*>address(ids, count, 4)
    cdef const uint32_t* renumbered = NULL if columns is None else <uint32_t*>address(columns, 0, 4)
    cdef int32_t* section = <int32_t*>address(out, count, 4)
    cdef uint32_t known = 0 if columns is None else len(columns), id, column
    cdef bint stops
    with nogil:
        for i in range(count):
            poll_at(i, 1)
            column = id = stream[i]
            if known:
                column = if_below(id, known, renumbered[if_below(id, known, id, 0)], MISSING)
            stops = (id == END) | (id == BOUNDARY)
            section[size] = if_below(column, width, column, width) | -<int32_t>stops
            size += (column < width) | stops | (not close_gaps)
    return size


def count_words(section, Py_ssize_t start, Py_ssize_t stop, tally):
    """Add to `tally`, whose last place takes all that is not a word."""
    cdef const uint32_t* columns = <uint32_t*>address(section, stop, 4)
    cdef uint32_t* counts = <uint32_t*>address(tally, 1, 4)
    cdef uint32_t width = len(tally) - 1
    cdef Py_ssize_t i
    with nogil:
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


def list_positions(section, Py_ssize_t start, Py_ssize_t stop, starts, ranks, positions):
    """The last step of a counting sort. A word's positions go from its start plus its rank."""
    cdef const uint32_t* columns = <uint32_t*>address(section, stop, 4)
    cdef uint32_t width = len(ranks) - 1, column
    cdef uint32_t* place = <uint32_t*>address(ranks, 1, 4)
    cdef const int64_t* first = <int64_t*>address(starts, width + 1, 8)
    cdef uint32_t* out = <uint32_t*>address(positions, first[width] + 1, 4)
    cdef uint32_t places[GROUP]
    cdef Py_ssize_t i, count
    with nogil:
        for i in range(width):
            place[i] += first[i]
        place[width] = first[width]  # All that is not a word is written to this one spare place.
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
