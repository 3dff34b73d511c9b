"""Counts co-occurrence row by row, so that threads share nothing and sums have a fixed order.

A row is summed in a dense array. Above that stand levels of marks, each with one mark for eight
cells of the level below. Following the marks down gives the columns in order, with no sort and no
scan of the whole width. Each level costs a write for each addition, so a busier row uses fewer.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int64_t, uint8_t, uint16_t, uint32_t

from fastvec._matrix.positions cimport Column, is_stop
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.memory cimport address, result_array
from fastvec._runtime.simd cimport OVERHANG, prefetch, vector

import numpy as np

cdef enum:
    AHEAD = 32  # Positions whose windows are fetched before they are needed.
    LEVELS = 10  # Enough for 2 ** 31 columns.

# Positive whole weights are summed as integers where they fit, which takes half the memory.
ctypedef fused Sum:
    uint32_t
    double

# The highest level that a row marks. A type is sure to give each of the commonest its own loop.
ctypedef fused Top:
    uint8_t  # 0
    uint16_t  # 1
    uint32_t  # 2
    int64_t  # Any above.


cdef struct Window:
    const void* text
    bint is_narrow  # Whether the text has 16 bits a column, and not 32.
    Py_ssize_t left
    Py_ssize_t right
    const uint32_t* last_position


cdef struct Row:
    uint32_t word
    const uint32_t* positions
    Py_ssize_t occurrences
    const uint32_t* old_columns  # What earlier sections gave.
    const double* old_sums
    Py_ssize_t old_entries
    Py_ssize_t additions  # At most.


@cython.final
cdef class WindowCounter:
    """A dense row of sums, for one task at a time. It takes up to 15 bytes a column."""

    cdef Py_ssize_t width, unpolled
    cdef object memory
    cdef object data, indices  # The last task's rows.
    cdef void* sums  # By column, with a last for words outside the vocabulary. Zero between rows.
    cdef uint32_t* marks[LEVELS]  # Level 0 has one for each column. Integer sums are their own.
    cdef uint32_t* groups[2]  # Lists of marks that were set, which the levels use in turn.
    cdef uint32_t* unused  # Where the marks' values go.
    cdef uint32_t* every_group

    def __init__(self, Py_ssize_t width):
        cdef Py_ssize_t room = 4 * width + OVERHANG * (LEVELS + 6), level, i
        self.width, self.memory = width, np.zeros(room, np.uint32)
        cdef uint32_t* free = <uint32_t*>address(self.memory, room, 4)
        self.sums = claim(&free, 2 * width)
        for level in range(LEVELS):
            self.marks[level] = claim(&free, width >> 3 * level)
        for i in range(2):
            self.groups[i] = claim(&free, width >> 3)
        self.unused, self.every_group = claim(&free, width >> 3), claim(&free, width >> 3)
        for i in range((width >> 3) + 1):
            self.every_group[i] = i

    def count(self, section, Py_ssize_t first, Py_ssize_t stop, earlier):
        """Rows `first` to `stop` of a section, added to the same rows from `earlier` sections.

        Gives the sums as int32 or float64, their columns, and where each row ends. The next call
        writes over the first two, so they must be used or `stored` before it.
        """
        cdef Py_ssize_t rows = stop - first, room = OVERHANG, busiest = 1, i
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
        row_ends = np.empty(rows, np.int64)
        cdef int64_t* ends = <int64_t*>address(row_ends, rows, 8)
        cdef const int64_t* old_ends = NULL
        cdef Row row = Row(0, NULL, 0, NULL, NULL, 0, 0)
        largest = 0
        if earlier is not None:
            old_sums = earlier.sums.astype(np.float64, copy=False)
            old_ends = <int64_t*>address(earlier.ends, rows, 8)
            row.old_columns = <uint32_t*>address(earlier.columns, len(old_sums), 4)
            row.old_sums = <double*>address(old_sums, len(old_sums), 8)
            room, largest = room + len(old_sums), old_sums.max(initial=0)
        cdef Py_ssize_t span = window.left + window.right + (weights[0] != 0)
        for i in range(rows):
            room += min((starts[i + 1] - starts[i]) * span, self.width)
            busiest = max(busiest, starts[i + 1] - starts[i])
        cdef bint is_whole = largest + reach.most_added * busiest <= INT32_MAX
        self.data = with_room(self.data, room, np.int32 if is_whole else np.float64)
        self.indices = with_room(self.indices, room, np.int32)
        cdef void* values = address(self.data, room, self.data.itemsize)
        cdef uint32_t* columns = <uint32_t*>address(self.indices, room, 4)
        cdef Py_ssize_t n = 0
        with nogil:
            for i in range(rows):
                row.word, row.positions = first + i, positions + starts[i]
                row.occurrences = starts[i + 1] - starts[i]
                if old_ends:
                    row.old_columns += row.old_entries
                    row.old_sums += row.old_entries
                    row.old_entries = old_ends[i] - (old_ends[i - 1] if i else 0)
                row.additions = row.occurrences * span + row.old_entries
                if row.additions and is_whole:
                    n += sum_row(self, &window, whole, &row, columns + n, <uint32_t*>values + n)
                elif row.additions:
                    n += sum_row(self, &window, weights, &row, columns + n, <double*>values + n)
                ends[i] = n
        return self.data[:n], self.indices[:n], row_ends


cdef uint32_t* claim(uint32_t** free, Py_ssize_t count) noexcept:
    """The next `count` numbers and 16 more, from the start of a cache line."""
    cdef uint32_t* start = <uint32_t*>(<size_t>free[0] + 63 & -64)
    free[0] = start + count + 16
    return start


cdef with_room(array, Py_ssize_t room, dtype):
    """`array` again if it can hold `room` items of `dtype`, as fresh pages are slow to touch."""
    if array is not None and array.nbytes >= room * np.dtype(dtype).itemsize:
        return array.view(dtype)
    return np.empty(10 * (room // 8 + 1), dtype)  # An even length can be viewed as either type.


def stored(array):
    """A copy in the arena, whose pages go back to the system as the copies are freed."""
    return result_array(address(array, len(array), array.itemsize), len(array), array.dtype)


cdef Py_ssize_t sum_row(
    WindowCounter counter, const Window* window, const Sum* weights, const Row* row,
    uint32_t* columns, Sum* values,
) except -1 nogil:
    """Write a row, sorted and without zeros, and return its length."""
    cdef Sum* sums = <Sum*>counter.sums
    cdef const uint32_t* groups = counter.every_group
    cdef Py_ssize_t count = (counter.width >> 3) + 1, top = 0, size = 0, level, i
    # To scan a group of eight costs as much as three marks, and a level as much as 32 groups.
    while 3 * (count - 32) > row.additions:
        top, count = top + 1, (count + 7) >> 3
    if top == 0:
        add_row(counter, window, weights, row, <uint8_t>top)
    elif top == 1:
        add_row(counter, window, weights, row, <uint16_t>top)
    elif top == 2:
        add_row(counter, window, weights, row, <uint32_t>top)
    else:
        add_row(counter, window, weights, row, <int64_t>top)
    sums[counter.width] = counter.marks[0][counter.width] = 0
    for level in range(top, 0, -1):
        count = vector.take_nonzero(
            counter.marks[level], groups, count, counter.groups[level & 1], counter.unused
        )
        groups = counter.groups[level & 1]
    if Sum is uint32_t:
        return vector.take_nonzero(sums, groups, count, columns, values)
    else:
        count = vector.take_nonzero(counter.marks[0], groups, count, columns, <uint32_t*>values)
        for i in range(count):
            values[i], sums[columns[i]] = sums[columns[i]], 0
        for i in range(count):  # These weights may be zero, or cancel out.
            columns[size], values[size] = columns[i], values[i]
            size += values[i] != 0
        return size


cdef inline int add_row(
    WindowCounter counter, const Window* window, const Sum* weights, const Row* row, Top top
) except -1 nogil:
    """Add to the sums, and mark them on each level up to `top`."""
    if window.is_narrow:
        return add_windows(counter, <const uint16_t*>window.text, window, weights, row, top)
    return add_windows(counter, <const uint32_t*>window.text, window, weights, row, top)


cdef inline int add_windows(
    WindowCounter counter, const Column* text, const Window* window, const Sum* weights,
    const Row* row, Top top,
) except -1 nogil:
    cdef Sum* sums = <Sum*>counter.sums
    cdef uint32_t* marks[LEVELS]  # A local copy, which can stay in registers.
    marks = counter.marks
    cdef const uint32_t* positions = row.positions
    cdef const Column* focus
    cdef Py_ssize_t left = window.left, right = window.right, unpolled = counter.unpolled
    cdef Py_ssize_t last = window.last_position - positions, i, distance, near
    cdef Py_ssize_t fetched_left = min(left, 8), fetched_right = min(right, 8)
    # Whole sums come out the same in any order, so they take both sides in one loop.
    cdef Py_ssize_t both = min(left, right) if sizeof(Sum) == 4 else 0
    cdef Column before, after
    cdef Sum weight
    for i in range(row.old_entries):
        add(sums, marks, top, row.old_columns[i], <Sum>row.old_sums[i])
    for i in range(row.occurrences):
        focus = text + positions[min(i + AHEAD, last)]
        prefetch(focus - fetched_left)
        prefetch(focus + fetched_right)
        focus = text + positions[i]
        near = 1
        while near <= both:
            before, after, weight = focus[-near], focus[near], weights[near]
            if is_stop(before) or is_stop(after):
                break
            add(sums, marks, top, before, weight)
            add(sums, marks, top, after, weight)
            near += 1
        for distance in range(near, left + 1):
            if is_stop(focus[-distance]):
                break
            add(sums, marks, top, focus[-distance], weights[distance])
        for distance in range(near, right + 1):
            if is_stop(focus[distance]):
                break
            add(sums, marks, top, focus[distance], weights[distance])
        unpolled += left + right
        if unpolled > 4 * POLL_INTERVAL:
            unpolled = poll_interrupt()
    if weights[0] and row.occurrences:
        add(sums, marks, top, row.word, <Sum>(weights[0] * row.occurrences))
    counter.unpolled = unpolled
    return 0


cdef inline void add(
    Sum* sums, uint32_t** marks, Top top, size_t column, Sum weight
) noexcept nogil:
    cdef Py_ssize_t level
    sums[column] += weight
    if Sum is double:
        marks[0][column] = 1
    if sizeof(Top) > 1:
        marks[1][column >> 3] = 1
    if sizeof(Top) > 2:
        marks[2][column >> 6] = 1
    if sizeof(Top) > 4:
        for level in range(3, top + 1):
            marks[level][column >> 3 * level] = 1
