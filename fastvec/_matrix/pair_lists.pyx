"""What collocations need besides the counts of windows: their margins, and the pairs to score."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from fastvec._matrix.positions cimport Column, is_stop
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.simd cimport prefetch

import numpy as np

cdef enum:
    AHEAD = 24


def count_neighbours(
    const Column[::1] text, section, Py_ssize_t first, Py_ssize_t stop, int64_t[::1] before,
    int64_t[::1] after,
):
    """For these words, add how many positions in reach come `before` and `after` each occurrence.

    A position counts whatever word stands there.
    """
    cdef const uint32_t[::1] positions = section.positions
    cdef const int64_t[::1] starts = section.starts
    cdef Py_ssize_t reach = len(section.window.weights) - 1, word, i, unpolled = 0
    with nogil:
        for word in range(first, stop):
            for i in range(starts[word], starts[word + 1]):
                prefetch(&text[positions[min(i + AHEAD, starts[stop] - 1)]])
                before[word] += room(&text[positions[i]], -1, reach)
                after[word] += room(&text[positions[i]], 1, reach)
                unpolled += reach
                if unpolled > POLL_INTERVAL:
                    unpolled = poll_interrupt()


cdef inline Py_ssize_t room(const Column* focus, Py_ssize_t step, Py_ssize_t reach) noexcept nogil:
    cdef Py_ssize_t distance = 0
    while distance < reach and not is_stop(focus[step * (distance + 1)]):
        distance += 1
    return distance


def count_position_pairs(const Column[::1] text, section, Py_ssize_t start, Py_ssize_t stop):
    """How many pairs of positions are in reach of each other, the earlier being in this range."""
    cdef Py_ssize_t reach = len(section.window.weights) - 1, i, following = 0
    cdef int64_t pairs = 0
    with nogil:
        for i in range(min(stop + reach, text.shape[0]) - 1, start - 1, -1):
            following &= -<Py_ssize_t>(not is_stop(text[i]))
            pairs += min(following, reach) if i < stop else 0
            following += not is_stop(text[i])
    return pairs


def list_pairs(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const double[::1] counts,
    Py_ssize_t first,
    Py_ssize_t stop,
    double min_count,
    bint unordered,
):
    """The row, column and count of each cell in these CSR rows that reaches `min_count`.

    If `unordered`, a cell and its mirror are added, and listed as the larger or else the earlier.
    """
    cdef Py_ssize_t row, entry, column, size = 0
    cdef double count, mirror
    pairs = np.empty((indptr[stop] - indptr[first], 3), np.int64)
    cdef int64_t[:, ::1] out = pairs
    with nogil:
        for row in range(first, stop):
            for entry in range(indptr[row], indptr[row + 1]):
                column, count = indices[entry], counts[entry]
                if unordered and 2 * count >= min_count:
                    mirror = cell(&indices[0], &counts[0], indptr[column], indptr[column + 1], row)
                    if mirror > count or (mirror == count and column < row):
                        continue
                    count += mirror
                out[size, 0], out[size, 1], out[size, 2] = row, column, <int64_t>count
                size += count >= min_count
    return pairs[:size]


cdef inline double cell(
    const int32_t* indices, const double* counts, int64_t start, int64_t stop, Py_ssize_t column
) noexcept nogil:
    """The count at `column` in the row that has the entries from `start` to `stop`."""
    cdef int64_t size = stop - start
    while size > 1:
        start += size // 2 if indices[start + size // 2] <= column else 0
        size -= size // 2
    return counts[start] if size and indices[start] == column else 0
