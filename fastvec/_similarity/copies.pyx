"""Finds rows that are equal, so that each is scored once, and gives each copy its matches."""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.simd cimport fold_product, prefetch
from fastvec._similarity.rows cimport Rows

import numpy as np

cdef uint64_t ODD = 0x9E3779B97F4A7C15ULL
cdef uint64_t SEED = <uint64_t><int64_t>hash("rows")  # As hard to guess as Python's own.

cdef enum:
    AHEAD = 16


def write_hashes(
    Rows rows,
    Py_ssize_t start,
    Py_ssize_t stop,
    const int32_t[::1] groups,
    const double[::1] norms,
    uint32_t[::1] hashes,
):
    """A hash of each row's group, columns and weights. It is 0 just where the norm is."""
    cdef Py_ssize_t row
    cdef int64_t entry
    cdef uint64_t total, word, column
    cdef bint grouped = groups is not None
    with nogil:
        for row in range(start, stop):
            hashes[row] = 0
            if not norms[row]:
                continue
            total = groups[row] if grouped else 0
            for entry in range(rows.indptr[row], rows.indptr[row + 1]):
                if rows.is_single:
                    word = (<const uint32_t*>rows.data)[entry]
                else:
                    word = (<const uint64_t*>rows.data)[entry]
                column = rows.indices[entry] if rows.indices else entry - rows.indptr[row]
                total += fold_product(word ^ SEED, (column + 1) * ODD)
            hashes[row] = max(<uint32_t>fold_product(total, ODD), 1U)


def link_copies(Rows rows, const int32_t[::1] groups, const uint32_t[::1] hashes):
    """For each row, the first row of its group that equals it, and the next one or -1.

    Rows whose hash is 0 are left alone.
    """
    cdef Py_ssize_t row, last, height = rows.height
    cdef size_t slot, mask = (1 << int(1.5 * np.count_nonzero(hashes)).bit_length()) - 1
    firsts, nexts = np.arange(height, dtype=np.int32), np.full(height, -1, np.int32)
    cdef int32_t[::1] first = firsts, following = nexts
    cdef int32_t[::1] latest = np.full(mask + 1, -1, np.int32)
    cdef bint grouped = groups is not None
    with nogil:
        for row in range(height):
            if row + AHEAD < height:
                prefetch(&latest[hashes[row + AHEAD] & mask])
            if not hashes[row]:
                continue
            slot = hashes[row] & mask
            while latest[slot] >= 0:
                last = latest[slot]
                if hashes[last] == hashes[row] and are_equal(rows, last, row):
                    if not grouped or groups[last] == groups[row]:
                        first[row], following[last] = first[last], <int32_t>row
                        break
                slot = (slot + 1) & mask
            latest[slot] = <int32_t>row
            poll_at(row, 64)
    return firsts, nexts


cdef bint are_equal(Rows rows, Py_ssize_t one, Py_ssize_t other) noexcept nogil:
    cdef int64_t start = rows.indptr[one], other_start = rows.indptr[other]
    cdef int64_t length = rows.indptr[one + 1] - start, size = 4 if rows.is_single else 8
    cdef const char* data = <const char*>rows.data
    if length != rows.indptr[other + 1] - other_start:
        return False
    if rows.indices and memcmp(rows.indices + start, rows.indices + other_start, 4 * length):
        return False
    return not memcmp(data + size * start, data + size * other_start, size * length)


def count_matches(
    const int32_t[::1] queries,
    const int32_t[::1] counts,
    const int32_t[::1] others,
    const int32_t[::1] next_copy,
    Py_ssize_t k,
    bint without_itself,
    int64_t[::1] sizes,
):
    """Write how many matches each query and each of its copies will get, and return the sum."""
    cdef Py_ssize_t i, hit, row, size, start = 0, total = 0
    with nogil:
        for i in range(counts.shape[0]):
            row, size = queries[i], counts[i]
            if without_itself:
                for hit in range(start, start + counts[i]):
                    size -= others[hit] == row
            start, size = start + counts[i], min(size, k)
            while row >= 0:
                sizes[row] = size
                total += size
                row = next_copy[row]
    return total


def write_matches(
    const int32_t[::1] queries,
    const int32_t[::1] counts,
    const int32_t[::1] others,
    const floating[::1] scores,
    const int32_t[::1] next_copy,
    bint without_itself,
    const int64_t[::1] indptr,
    int64_t[::1] out_rows,
    int64_t[::1] out_others,
    floating[::1] out_scores,
):
    """Give each query's hits to it and its copies, in the places that `count_matches` led to."""
    cdef Py_ssize_t i, hit, row, place, start = 0
    with nogil:
        for i in range(counts.shape[0]):
            row = queries[i]
            while row >= 0:
                hit = start
                for place in range(indptr[row], indptr[row + 1]):
                    hit += without_itself and others[hit] == row
                    out_rows[place], out_others[place] = row, others[hit]
                    out_scores[place] = scores[hit]
                    hit += 1
                    poll_at(place, 4)
                row = next_copy[row]
            start += counts[i]
