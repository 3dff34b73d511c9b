"""Counts co-occurrence row by row, so that threads share nothing and sums have a fixed order.

A block is a stream of columns that starts and ends with STOP, which also parts its documents.
The column after the last stands for every word outside the vocabulary.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._kernels.memory cimport Buffer, Shelf, address
from fastvec._kernels.row_sort cimport sort_row
from fastvec._kernels.simd cimport OVERHANG, prefetch, vector
from fastvec._kernels.spans cimport END

import numpy as np

cpdef enum:
    STOP = -1

cdef enum:
    AHEAD = 12  # Positions whose windows are fetched before they are needed.


def place_ids(ids, columns, uint32_t width, bint close_gaps, out):
    """Write ids to `out` as a block has them, and return the longest document's length."""
    cdef Py_ssize_t count = len(ids), i, size = 0, start = 0, longest = 0
    cdef const uint32_t* stream = <uint32_t*>address(ids, count, 4)
    cdef const uint32_t* renumbered = NULL if columns is None else <uint32_t*>address(columns, 0, 4)
    cdef int32_t* block = <int32_t*>address(out, count, 4)
    cdef uint32_t id
    with nogil:
        for i in range(count):
            id = stream[i]
            if id == END:
                block[size] = STOP
                longest = max(longest, size - start)
                start = size = size + 1
                continue
            id = min(renumbered[id] if renumbered and id < END else id, width)
            block[size] = id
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


def list_positions(block, Py_ssize_t start, Py_ssize_t stop, places, positions):
    """The second half of a counting sort: `places` says where each word's next position goes."""
    cdef const uint32_t* columns = <uint32_t*>address(block, stop, 4)
    cdef uint32_t* place = <uint32_t*>address(places, 1, 4)
    cdef uint32_t* out = <uint32_t*>address(positions, len(block), 4)
    cdef uint32_t width = len(places) - 1, column
    cdef Py_ssize_t i
    with nogil:
        for i in range(start, stop):
            column = min(columns[i], width)
            out[place[column]] = i
            place[column] += 1


cdef struct Window:
    const int32_t* block
    const double* weights  # By distance. That of 0 is for the focus word itself.
    Py_ssize_t left
    Py_ssize_t right


@cython.final
cdef class WindowCounter:
    """One thread's dense row."""

    cdef Py_ssize_t width
    cdef double* sums
    cdef uint8_t* seen
    cdef int32_t* touched
    cdef Py_ssize_t touched_count
    cdef uint64_t* bitmap
    cdef Buffer row, scratch, columns, values
    cdef Shelf shelf
    cdef Py_ssize_t entries, unpolled

    def __init__(self, Py_ssize_t width):
        cdef Py_ssize_t room = width + 2 * OVERHANG & -64
        cdef Py_ssize_t size = 8 * room + 4 * room + room + room // 8
        self.row, self.scratch, self.columns, self.values = Buffer(), Buffer(), Buffer(), Buffer()
        self.width, self.shelf = width, Shelf()
        self.sums = <double*>memset(self.row.reserve(size), 0, size)
        self.touched = <int32_t*>(self.sums + room)
        self.seen = <uint8_t*>(self.touched + room)
        self.bitmap = <uint64_t*>(self.seen + room)
        self.seen[width] = True  # So it is never listed.

    def count(self, index, window, Py_ssize_t first, Py_ssize_t stop, earlier):
        """Rows `first` to `stop` of a block, added to the same rows from `earlier` blocks.

        Rows go in and out as the arrays of a CSR matrix: float64 data, int32 indices, int64 indptr.
        """
        cdef const int64_t* starts = <int64_t*>address(index.starts, stop + 1, 8)
        cdef const uint32_t* positions = <uint32_t*>address(index.positions, starts[stop], 4)
        cdef Window reach = Window(
            <int32_t*>address(index.block, 0, 4),
            <double*>address(window.weights, max(window.left, window.right) + 1, 8),
            window.left,
            window.right,
        )
        cdef const int64_t* old_starts = NULL
        cdef const int32_t* old_columns = NULL
        cdef const double* old_sums = NULL
        if earlier is not None:
            old_starts = <int64_t*>address(earlier[2], stop - first + 1, 8)
            old_columns = <int32_t*>address(earlier[1], old_starts[stop - first], 4)
            old_sums = <double*>address(earlier[0], old_starts[stop - first], 8)
        indptr = np.zeros(stop - first + 1, np.int64)
        cdef int64_t* ends = <int64_t*>address(indptr, stop - first + 1, 8) + 1
        cdef Py_ssize_t row, i
        self.entries = 0
        with nogil:
            for row in range(first, stop):
                if old_starts:
                    for i in range(old_starts[row - first], old_starts[row - first + 1]):
                        self.touched_count = add(self, self.touched_count, old_columns[i], old_sums[i])
                self.add_windows(&reach, positions, starts[row], starts[row + 1], starts[stop])
                if reach.weights[0]:
                    self.touched_count = add(
                        self, self.touched_count, row,
                        reach.weights[0] * (starts[row + 1] - starts[row]),
                    )
                self.emit()
                ends[row - first] = self.entries
        return (
            self.shelf.array(self.values.data, self.entries, np.float64),
            self.shelf.array(self.columns.data, self.entries, np.int32),
            indptr,
        )

    cdef int add_windows(
        self, const Window* window, const uint32_t* positions, Py_ssize_t start, Py_ssize_t stop,
        Py_ssize_t readable,
    ) except -1 nogil:
        cdef const double* weights = window.weights
        cdef const int32_t* focus
        cdef Py_ssize_t left = window.left, right = window.right, count = self.touched_count
        cdef Py_ssize_t i, distance, unpolled = self.unpolled
        for i in range(start, stop):
            focus = window.block + positions[min(i + AHEAD, readable - 1)]
            prefetch(focus - min(left, 8))
            prefetch(focus + min(right, 8))
            focus = window.block + positions[i]
            for distance in range(1, left + 1):
                if focus[-distance] == STOP:
                    break
                count = add(self, count, focus[-distance], weights[distance])
            for distance in range(1, right + 1):
                if focus[distance] == STOP:
                    break
                count = add(self, count, focus[distance], weights[distance])
            unpolled += left + right
            if unpolled > 4 * POLL_INTERVAL:
                unpolled = poll_interrupt()
        self.touched_count, self.unpolled = count, unpolled
        return 0

    cdef int emit(self) except -1 nogil:
        """Append the row, sorted and without zeros, and clear it."""
        cdef Py_ssize_t count = self.touched_count, blocks = self.width // 64 + 1, kept = 0, i
        cdef Py_ssize_t room = self.entries + count + OVERHANG
        cdef int32_t* columns = <int32_t*>self.columns.reserve(4 * room, 4 * self.entries)
        cdef double* values = <double*>self.values.reserve(8 * room, 8 * self.entries)
        cdef double* sums = self.sums
        cdef uint8_t* seen = self.seen
        cdef int32_t column
        columns += self.entries
        values += self.entries
        if count > vector.rank_limit and 4 * count > blocks:
            for i in range(count):
                self.bitmap[self.touched[i] >> 6] |= 1ULL << (self.touched[i] & 63)
            vector.list_bits(self.bitmap, blocks, <uint32_t*>columns)
            memset(self.bitmap, 0, 8 * blocks)
        else:
            sort_row(self.touched, self.touched, count, self.width, columns, columns, self.scratch)
        for i in range(count):
            column = columns[i]
            columns[kept], values[kept] = column, sums[column]
            kept += sums[column] != 0
            sums[column], seen[column] = 0, False
        self.entries += kept
        self.touched_count = 0
        return 0


cdef inline Py_ssize_t add(
    WindowCounter counter, Py_ssize_t count, int32_t column, double weight
) noexcept nogil:
    counter.sums[column] += weight
    counter.touched[count] = column
    count += not counter.seen[column]
    counter.seen[column] = True
    return count
