"""A matrix as the kernels read it, in place, and the list of its rows that an index covers."""

cimport cython
from libc.math cimport fabs, sqrt
from libc.stdint cimport uint8_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address

import numpy as np


@cython.final
cdef class Rows:
    """Checked CSR arrays: float32 or float64, int32 and int64. Dense rows have no `indices`."""

    def __init__(self, data, indices, indptr, Py_ssize_t width):
        self.arrays = data, indices, indptr
        self.height, self.width, self.is_single = len(indptr) - 1, width, data.itemsize == 4
        self.indptr = <int64_t*>address(indptr, self.height + 1, 8)
        self.data = address(data, self.indptr[self.height], 4 if self.is_single else 8)
        if indices is not None:
            self.indices = <int32_t*>address(indices, self.indptr[self.height], 4)

    cdef double norm(self, Py_ssize_t row) noexcept nogil:
        """The Euclidean length, which is 0 only if every weight is."""
        cdef double weight, squares = 0, largest = 0
        cdef int64_t entry
        for entry in range(self.indptr[row], self.indptr[row + 1]):
            weight = weight_at(self, entry)
            squares += weight * weight
        if squares:
            return sqrt(squares)
        for entry in range(self.indptr[row], self.indptr[row + 1]):
            largest = max(largest, fabs(weight_at(self, entry)))
        return largest

    def write_norms(
        self, Py_ssize_t start, Py_ssize_t stop, const uint8_t[::1] wanted, double[::1] norms
    ):
        """Write some rows' norms. Given a mask of `wanted` columns, a row with none gets 0."""
        cdef Py_ssize_t row
        cdef int64_t entry
        cdef uint8_t counts, always = wanted is None
        with nogil:
            for row in range(start, stop):
                counts = always
                if not always:
                    for entry in range(self.indptr[row], self.indptr[row + 1]):
                        counts |= wanted[self.indices[entry]]
                norms[row] = self.norm(row) if counts else 0


@cython.final
cdef class Members:
    """The rows that an index covers, none of them empty. A *position* is a place in this list."""

    def __init__(self, Rows rows, const int32_t[::1] which, const double[::1] norms, bint cosine):
        cdef Py_ssize_t position, row
        self.rows, self.count, self.cosine = rows, which.shape[0], cosine
        self.shrink = 1 if cosine or not self.count else 1 / np.max(norms)
        self.table = np.empty(self.count * sizeof(Member), np.uint8)
        self.at = <Member*>address(self.table, 0, 1)
        with nogil:
            for position in range(self.count):
                row = which[position]
                self.at[position] = Member(
                    rows.indptr[row],
                    <int32_t>(rows.indptr[row + 1] - rows.indptr[row]),
                    <int32_t>row,
                    1 / norms[row] if cosine else self.shrink,
                )
                self.entries += self.at[position].length

    def frequencies(self):
        """How many members have each column."""
        counts = np.zeros(self.rows.width, np.int32)
        cdef int32_t* count = <int32_t*>address(counts, self.rows.width, 4)
        cdef const int32_t* columns
        cdef Py_ssize_t position, i
        with nogil:
            for position in range(self.count):
                columns = self.rows.indices + self.at[position].start
                for i in range(self.at[position].length):
                    count[columns[i]] += 1
                poll_at(position, 256)
        return counts
