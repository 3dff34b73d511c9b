"""Counts co-occurrence row by row, so that threads share nothing and sums have a fixed order."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.memory cimport Buffer, Arena, address
from fastvec._matrix.positions cimport STOP
from fastvec._matrix.row_sort cimport sort_row
from fastvec._runtime.simd cimport OVERHANG, AsciiClasses, prefetch, vector

import numpy as np

cdef enum:
    AHEAD = 24  # Positions whose windows are fetched before they are needed.
    SEEN = 128  # The bit that `classify` gathers.

cdef AsciiClasses NO_CLASSES


cdef struct Window:
    const int32_t* block
    const double* weights  # By distance. That of 0 is for the focus word itself.
    Py_ssize_t left
    Py_ssize_t right
    const uint32_t* last_position


cdef struct Dense:
    double* sums  # By column.
    uint8_t* seen
    int32_t* touched  # The columns in order of first sight, if they are being listed.


@cython.final
cdef class WindowCounter:
    """One thread's dense row."""

    cdef Py_ssize_t width
    cdef Dense row
    cdef Py_ssize_t listed
    cdef uint64_t* bitmap
    cdef Buffer memory, scratch, columns, values
    cdef Arena arena
    cdef Py_ssize_t entries, unpolled

    def __init__(self, Py_ssize_t width):
        cdef Py_ssize_t room = width + 2 * OVERHANG & -64
        cdef Py_ssize_t size = 8 * room + 4 * room + room + 2 * (room // 8)
        self.memory, self.scratch = Buffer(), Buffer()
        self.columns, self.values = Buffer(), Buffer()
        self.width, self.arena = width, Arena()
        self.row.sums = <double*>memset(self.memory.reserve(size), 0, size)
        self.row.touched = <int32_t*>(self.row.sums + room)
        self.row.seen = <uint8_t*>(self.row.touched + room)
        self.bitmap = <uint64_t*>(self.row.seen + room)
        self.row.seen[width] = SEEN  # So it is never listed.

    def count(self, section, Py_ssize_t first, Py_ssize_t stop, earlier):
        """Rows `first` to `stop` of a block, added to the same rows from `earlier` blocks.

        Rows go in and out as the arrays of a CSR matrix: float64 data, int32 indices, int64 indptr.
        """
        window = section.window
        cdef const int64_t* starts = <int64_t*>address(section.starts, stop + 1, 8)
        cdef const uint32_t* positions = <uint32_t*>address(section.positions, starts[stop], 4)
        cdef Window reach = Window(
            <int32_t*>address(section.text, 0, 4),
            <double*>address(window.weights, max(window.left, window.right) + 1, 8),
            window.left,
            window.right,
            positions + starts[stop] - 1,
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
        cdef Py_ssize_t row, i, occurrences, pairs
        cdef bint busy
        self.entries = 0
        with nogil:
            for row in range(first, stop):
                occurrences = starts[row + 1] - starts[row]
                pairs = occurrences * (reach.left + reach.right)
                if old_starts:
                    pairs += old_starts[row - first + 1] - old_starts[row - first]
                    for i in range(old_starts[row - first], old_starts[row - first + 1]):
                        self.listed = add(self.row, self.listed, old_columns[i], old_sums[i], True)
                # A busy row's columns are found sooner by a scan than by listing them one by one.
                busy = 48 * pairs > self.width + 4096
                if busy:
                    add_windows(self, &reach, positions + starts[row], occurrences, False)
                else:
                    add_windows(self, &reach, positions + starts[row], occurrences, True)
                if reach.weights[0]:
                    self.listed = add(
                        self.row, self.listed, row, reach.weights[0] * occurrences, True
                    )
                self.emit(busy)
                ends[row - first] = self.entries
        return (
            self.arena.array(self.values.data, self.entries, np.float64),
            self.arena.array(self.columns.data, self.entries, np.int32),
            indptr,
        )

    cdef int emit(self, bint by_scan) except -1 nogil:
        """Append the row, sorted and without zeros, and clear it."""
        cdef Py_ssize_t count = self.listed, blocks = self.width // 64 + 1, kept = 0, i
        cdef Py_ssize_t room = self.entries + (self.width if by_scan else count) + OVERHANG
        cdef int32_t* columns = <int32_t*>self.columns.reserve(4 * room, 4 * self.entries)
        cdef double* values = <double*>self.values.reserve(8 * room, 8 * self.entries)
        cdef double* sums = self.row.sums
        cdef uint8_t* seen = self.row.seen
        cdef int32_t column
        columns += self.entries
        values += self.entries
        if by_scan:
            seen[self.width] = 0
            vector.classify(seen, seen, blocks, &NO_CLASSES, self.bitmap, self.bitmap + blocks)
            seen[self.width] = SEEN
            count = vector.list_bits(self.bitmap, blocks, <uint32_t*>columns)
        else:
            sort_row(
                self.row.touched, self.row.touched, count, self.width, columns, columns,
                self.scratch,
            )
        for i in range(count):
            column = columns[i]
            columns[kept], values[kept] = column, sums[column]
            kept += sums[column] != 0
            sums[column], seen[column] = 0, 0
        self.entries += kept
        self.listed = 0
        return 0


cdef inline int add_windows(
    WindowCounter counter, const Window* window, const uint32_t* positions, Py_ssize_t count,
    bint lists,
) except -1 nogil:
    cdef Dense row = counter.row
    cdef const double* weights = window.weights
    cdef const int32_t* block = window.block
    cdef const int32_t* focus
    cdef Py_ssize_t left = window.left, right = window.right, listed = counter.listed
    cdef Py_ssize_t i, distance, unpolled = counter.unpolled
    cdef Py_ssize_t last = window.last_position - positions
    for i in range(count):
        focus = block + positions[min(i + AHEAD, last)]
        prefetch(focus - min(left, 8))
        prefetch(focus + min(right, 8))
        focus = block + positions[i]
        for distance in range(1, left + 1):
            if focus[-distance] == STOP:
                break
            listed = add(row, listed, focus[-distance], weights[distance], lists)
        for distance in range(1, right + 1):
            if focus[distance] == STOP:
                break
            listed = add(row, listed, focus[distance], weights[distance], lists)
        unpolled += left + right
        if unpolled > 4 * POLL_INTERVAL:
            unpolled = poll_interrupt()
    counter.listed, counter.unpolled = listed, unpolled
    return 0


cdef inline Py_ssize_t add(
    Dense row, Py_ssize_t listed, int32_t column, double weight, bint lists
) noexcept nogil:
    row.sums[column] += weight
    if lists:
        row.touched[listed] = column
        listed += not row.seen[column]
    row.seen[column] = SEEN
    return listed
