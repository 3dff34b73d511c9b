"""Lays streams of term ids out as a section of columns, and lists where in it each word stands.

In a section, the largest number of its type is a stop: the end of a document, or a boundary. The
column after the last stands for every word outside the vocabulary.
"""

from libc.stdint cimport int64_t, uint32_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport prefetch
from fastvec._terms.id_stream cimport BOUNDARY
from fastvec._terms.spans cimport END, MISSING

cdef enum:
    GROUP = 256


def write_columns(ids, columns, uint32_t width, bint close_gaps, Column[::1] out):
    """Write the column of each id to `out`, and return how many were written.

    `columns` is the column of each id, or None if that is the id.
    """
    cdef Py_ssize_t count = len(ids), group, start, stop, i, size = 0
    cdef const uint32_t* stream = <uint32_t*>address(ids, count, 4)
    cdef const uint32_t* renumbered = NULL if columns is None else <uint32_t*>address(columns, 1, 4)
    cdef Column* section = <Column*>address(out, count, sizeof(Column))
    cdef uint32_t found[GROUP]
    cdef uint32_t last = 0 if columns is None else len(columns) - 1, id, column
    with nogil:
        # Three plain loops, of which one vectorizes, take half the time of one that does it all.
        for group in range(count // GROUP + 1):
            start, stop = group * GROUP, min((group + 1) * GROUP, count)
            for i in range(start, stop):
                found[i - start] = renumbered[min(stream[i], last)] if renumbered else stream[i]
            for i in range(start, stop):
                id = stream[i]
                column = min(found[i - start] | -<uint32_t>(id == MISSING), width)
                section[i] = <Column>(column | -<uint32_t>((id == END) | (id == BOUNDARY)))
            for i in range(start, stop if close_gaps else start):
                section[size] = section[i]
                size += section[i] != width
            poll_at(group, GROUP)
    return size if close_gaps else count


def count_words(const Column[::1] columns, Py_ssize_t start, Py_ssize_t stop, tally):
    """Add to `tally`, whose last place takes all that is not a word."""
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


def list_positions(
    const Column[::1] columns, Py_ssize_t start, Py_ssize_t stop, starts, ranks, positions
):
    """The last step of a counting sort. A word's positions go from its start plus its rank."""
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
