"""Counts co-occurrence row by row, so that threads share nothing and sums have a fixed order.

No loop here both reads a sum and writes to a place that depends on one. A processor makes such a
read wait for every earlier write, which doubles the time.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._matrix.positions cimport Column, is_stop
from fastvec._matrix.row_sort cimport sort_row
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.memory cimport Buffer, address, result_array
from fastvec._runtime.simd cimport OVERHANG, AsciiClasses, lowest_bit, prefetch, vector

import numpy as np

cdef enum:
    AHEAD = 48  # Positions whose windows are fetched before they are needed.
    SEEN = 128  # The bit that `classify` gathers.

cdef AsciiClasses NO_CLASSES

# Positive whole weights are summed as integers where they fit, which takes half the cache.
ctypedef fused Sum:
    uint32_t
    double

# How a row notes the columns that it adds to. A type is sure to give each way its own loop.
ctypedef fused Note:
    int32_t  # In a list.
    uint8_t  # By marking them as seen.
    double  # Not at all.


cdef struct Window:
    const void* text
    bint is_narrow  # Whether the text has 16 bits a column, and not 32.
    Py_ssize_t left
    Py_ssize_t right
    const uint32_t* last_position


cdef struct Row:
    int32_t word
    const uint32_t* positions
    Py_ssize_t occurrences
    const int32_t* old_columns  # What earlier sections gave.
    const double* old_sums
    Py_ssize_t old_entries
    Py_ssize_t additions  # At most.


@cython.final
cdef class WindowCounter:
    """A dense row of sums, for one task at a time. It takes up to 9 bytes a column."""

    cdef Py_ssize_t width, unpolled
    cdef object memory
    cdef void* sums  # By column, with a last for words outside the vocabulary. Zero between rows.
    cdef uint8_t* seen
    cdef Buffer lists, scratch

    def __init__(self, Py_ssize_t width):
        cdef Py_ssize_t room = width + 2 * OVERHANG & -64
        self.width, self.memory = width, np.zeros(9 * room, np.uint8)
        self.sums = address(self.memory, 9 * room, 1)
        self.seen = <uint8_t*>self.sums + 8 * room
        self.lists, self.scratch = Buffer(), Buffer()

    def count(self, section, Py_ssize_t first, Py_ssize_t stop, earlier, bint kept):
        """Rows `first` to `stop` of a section, added to the same rows from `earlier` sections.

        Rows go in and out as the arrays of a CSR matrix: float64 data, int32 indices, int64 indptr.
        Unless they are to be `kept` for long, they lie in arrays with room to spare.
        """
        cdef Py_ssize_t rows = stop - first, room = OVERHANG, i
        cdef const int64_t* starts = <int64_t*>address(section.starts, stop + 1, 8) + first
        cdef const uint32_t* positions = <uint32_t*>address(section.positions, starts[rows] + 1, 4)
        reach = section.window
        cdef Py_ssize_t itemsize = section.text.itemsize
        cdef Window window = Window(
            address(section.text, 1, itemsize), itemsize == 2, reach.left, reach.right,
            positions + starts[rows] - 1,
        )
        cdef const double* weights = <double*>address(reach.weights, 1, 8)
        cdef const uint32_t* whole = <uint32_t*>address(reach.whole_weights, 1, 4)
        cdef double most_added = reach.most_added
        indptr = np.zeros(rows + 1, np.int64)
        cdef int64_t* ends = <int64_t*>address(indptr, rows + 1, 8)
        cdef const int64_t* old_starts = NULL
        cdef Row row = Row(0, NULL, 0, NULL, NULL, 0, 0)
        if earlier is not None:
            old_starts = <int64_t*>address(earlier[2], rows + 1, 8)
            row.old_columns = <int32_t*>address(earlier[1], old_starts[rows], 4)
            row.old_sums = <double*>address(earlier[0], old_starts[rows], 8)
            room += old_starts[rows]
        cdef Py_ssize_t span = window.left + window.right + (weights[0] != 0)
        with nogil:
            for i in range(rows):
                room += min((starts[i + 1] - starts[i]) * span, self.width)
        data, indices = np.empty(room, np.float64), np.empty(room, np.int32)
        cdef double* values = <double*>address(data, room, 8)
        cdef int32_t* columns = <int32_t*>address(indices, room, 4)
        cdef Py_ssize_t size = 0
        with nogil:
            for i in range(rows):
                row.word, row.positions = first + i, positions + starts[i]
                row.occurrences = starts[i + 1] - starts[i]
                if old_starts:
                    row.old_columns += row.old_entries
                    row.old_sums += row.old_entries
                    row.old_entries = old_starts[i + 1] - old_starts[i]
                row.additions = row.occurrences * span + row.old_entries
                if row.additions and fits_integers(&row, most_added):
                    size += sum_row(self, &window, whole, &row, columns + size, values + size)
                elif row.additions:
                    size += sum_row(self, &window, weights, &row, columns + size, values + size)
                ends[i + 1] = size
        if not kept:
            return data[:size], indices[:size], indptr
        return result_array(values, size, np.float64), result_array(columns, size, np.int32), indptr


cdef inline bint fits_integers(const Row* row, double most_added) noexcept nogil:
    cdef double room = UINT32_MAX - most_added * max(row.occurrences, 1)
    cdef bint fits = room >= 0
    cdef Py_ssize_t i
    for i in range(row.old_entries if fits else 0):
        fits &= row.old_sums[i] <= room
    return fits


cdef Py_ssize_t sum_row(
    WindowCounter counter, const Window* window, const Sum* weights, const Row* row,
    int32_t* columns, double* values,
) except -1 nogil:
    """Write a row, sorted and without zeros, and return its length."""
    cdef Sum* sums = <Sum*>counter.sums
    cdef uint8_t* seen = counter.seen
    cdef Py_ssize_t width = counter.width, room = row.additions + OVERHANG, count, kept = 0, i
    # A busy row's columns are found sooner by a scan than by listing and sorting them.
    if 64 * row.additions > width + 4096:
        # The busiest are marked afterwards, as marking each addition doubles the writes.
        if Sum is uint32_t and 6 * row.additions > width:
            add_row(counter, window, weights, row, <double*>NULL)
            for i in range(width):
                seen[i] = SEEN if sums[i] else 0
        else:
            add_row(counter, window, weights, row, seen)
        count, sums[width] = list_seen(counter, columns), 0
        for i in range(count):
            values[i], sums[columns[i]] = sums[columns[i]], 0
        if Sum is double:  # These weights may be zero, or cancel out.
            for i in range(count):
                columns[kept], values[kept] = columns[i], values[i]
                kept += values[i] != 0
            count = kept
        return count
    cdef Sum* taken = <Sum*>counter.lists.reserve(24 * room)
    cdef int32_t* listed = <int32_t*>(taken + room)
    cdef int32_t* places = listed + room
    count, sums[width] = add_row(counter, window, weights, row, listed), 0
    for i in range(count):  # A column that was listed twice gives zero the second time.
        taken[i], sums[listed[i]] = sums[listed[i]], 0
    cdef int32_t* unsorted = places + room
    cdef int32_t* order = unsorted + room
    for i in range(count):
        unsorted[kept], places[kept] = listed[i], i
        kept += taken[i] != 0
    sort_row(unsorted, places, kept, width, columns, order, counter.scratch)
    for i in range(kept):
        values[i] = taken[order[i]]
    return kept


cdef inline Py_ssize_t add_row(
    WindowCounter counter, const Window* window, const Sum* weights, const Row* row, Note* notes
) except -1 nogil:
    """Add to the sums, and return how many columns were listed."""
    if window.is_narrow:
        return add_windows(counter, <const uint16_t*>window.text, window, weights, row, notes)
    return add_windows(counter, <const uint32_t*>window.text, window, weights, row, notes)


cdef inline Py_ssize_t add_windows(
    WindowCounter counter, const Column* text, const Window* window, const Sum* weights,
    const Row* row, Note* notes,
) except -1 nogil:
    cdef Sum* sums = <Sum*>counter.sums
    cdef const uint32_t* positions = row.positions
    cdef const Column* focus
    cdef Py_ssize_t left = window.left, right = window.right, unpolled = counter.unpolled
    cdef Py_ssize_t last = window.last_position - positions, count = 0, i, distance
    cdef Py_ssize_t fetched_left = min(left, 8), fetched_right = min(right, 8)
    cdef Column column
    for i in range(row.old_entries):
        count = add(sums, notes, count, row.old_columns[i], <Sum>row.old_sums[i])
    for i in range(row.occurrences):
        focus = text + positions[min(i + AHEAD, last)]
        prefetch(focus - fetched_left)
        prefetch(focus + fetched_right)
        focus = text + positions[i]
        for distance in range(1, left + 1):
            column = focus[-distance]
            if is_stop(column):
                break
            count = add(sums, notes, count, column, weights[distance])
        for distance in range(1, right + 1):
            column = focus[distance]
            if is_stop(column):
                break
            count = add(sums, notes, count, column, weights[distance])
        unpolled += left + right
        if unpolled > 4 * POLL_INTERVAL:
            unpolled = poll_interrupt()
    if weights[0] and row.occurrences:
        count = add(sums, notes, count, row.word, <Sum>(weights[0] * row.occurrences))
    counter.unpolled = unpolled
    return count


cdef inline Py_ssize_t add(
    Sum* sums, Note* notes, Py_ssize_t count, Py_ssize_t column, Sum weight
) noexcept nogil:
    sums[column] += weight
    if Note is int32_t:
        notes[count] = column
        count += 1
    elif Note is uint8_t:
        notes[column] = SEEN
    return count


cdef Py_ssize_t list_seen(WindowCounter counter, int32_t* listed) except -1 nogil:
    """List the columns that are marked as seen, in order, and clear the marks."""
    cdef Py_ssize_t blocks = counter.width // 64 + 1, used = 0, count = 0, block, i, _
    cdef uint64_t* masks = <uint64_t*>counter.scratch.reserve(16 * blocks)
    cdef uint64_t* nonzero = masks + blocks
    cdef uint8_t* seen = counter.seen
    cdef uint64_t mask
    seen[counter.width] = 0
    vector.classify(seen, seen, blocks, &NO_CLASSES, masks, nonzero)
    for block in range(blocks):
        nonzero[used] = block
        used += masks[block] != 0
    for i in range(used):
        block = nonzero[i]
        mask = masks[block]
        memset(seen + 64 * block, 0, 64)
        while mask:
            for _ in range(4):  # Spare writes cost less than a mispredicted exit.
                listed[count] = 64 * block + lowest_bit(mask | 1ULL << 63)
                count += mask != 0
                mask &= mask - 1
    return count
