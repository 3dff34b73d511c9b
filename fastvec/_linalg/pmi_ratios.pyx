"""Positive pointwise mutual information, in two passes so that the result is sized once."""

cimport cython
from cython cimport floating
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

# Rounding lifts the ratio of an exactly independent pair a little above 1.
cdef double CHANCE = 1 + 1e-13


@cython.final
cdef class PairRatios:
    """The cells of a CSR matrix of counts, each times a factor of its row and of its column."""

    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] indices
    cdef const double[::1] counts, row_factors, column_factors
    cdef double min_count

    def __init__(self, indptr, indices, counts, row_factors, column_factors, min_count):
        self.indptr, self.indices, self.counts = indptr, indices, counts
        self.row_factors, self.column_factors = row_factors, column_factors
        self.min_count = min_count

    cdef inline double ratio(self, Py_ssize_t row, Py_ssize_t entry) noexcept nogil:
        cdef double count = self.counts[entry]
        return count * self.row_factors[row] * self.column_factors[self.indices[entry]]

    cdef inline bint is_kept(self, Py_ssize_t row, Py_ssize_t entry) noexcept nogil:
        return (self.ratio(row, entry) > CHANCE) & (self.counts[entry] >= self.min_count)

    def count_kept(self, Py_ssize_t first_row, Py_ssize_t end_row, int64_t[::1] sizes):
        cdef Py_ssize_t row, entry, size
        with nogil:
            for row in range(first_row, end_row):
                size = 0
                for entry in range(self.indptr[row], self.indptr[row + 1]):
                    size += self.is_kept(row, entry)
                sizes[row] = size

    def write_logs(
        self,
        Py_ssize_t first_row,
        Py_ssize_t end_row,
        const int64_t[::1] indptr,
        int32_t[::1] indices,
        floating[::1] logs,
    ):
        """Fill these rows of a CSR matrix whose `indptr` came from `count_kept`."""
        cdef Py_ssize_t row, entry, slot
        with nogil:
            for row in range(first_row, end_row):
                entry, slot = self.indptr[row], indptr[row]
                # Whether a pair is kept cannot be predicted, so write each and let the next
                # overwrite it.
                while slot < indptr[row + 1] and entry < self.indptr[row + 1]:
                    indices[slot] = self.indices[entry]
                    logs[slot] = <floating>log(self.ratio(row, entry))
                    slot += self.is_kept(row, entry)
                    entry += 1
