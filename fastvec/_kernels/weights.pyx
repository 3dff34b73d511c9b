"""Sorts, weights and normalizes rows, straight into the arrays of a CSR matrix."""

cimport cython
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t

from fastvec._kernels.memory cimport Buffer, address
from fastvec._kernels.row_sort cimport sort_row
from fastvec._kernels.rows cimport Rows

# What a count n becomes, in a document of L terms.
cpdef enum Tf:
    COUNT  # n
    BINARY  # 1
    LOGARITHMIC  # 1 + ln n
    FREQUENCY  # n / L
    SATURATING  # n / (n + base + slope * L)

cdef enum:
    TABULATED = 256

cdef double LOGARITHMS[TABULATED]
for tabulated in range(1, TABULATED):
    LOGARITHMS[tabulated] = log(tabulated)


@cython.final
cdef class Weighting:
    """tf, times each column's idf if given, over the row's l1 or l2 norm if `norm` is 1 or 2."""

    cdef readonly Py_ssize_t width
    cdef readonly object idf  # Read in place, so that edits to it count.
    cdef Tf tf
    cdef int norm
    cdef double base, slope
    cdef const double* wide_idf
    cdef const float* narrow_idf

    def __init__(
        self, Py_ssize_t width, Tf tf=COUNT, idf=None, int norm=0, double base=0, double slope=0
    ):
        self.width, self.tf, self.idf, self.norm = width, tf, idf, norm
        self.base, self.slope = base, slope
        if idf is not None and idf.itemsize == 4:
            self.narrow_idf = <float*>address(idf, width, 4)
        elif idf is not None:
            self.wide_idf = <double*>address(idf, width, 8)

    def write(self, Rows rows not None, arrays, Py_ssize_t first_row, Py_ssize_t first_entry):
        """Fill a stretch of `arrays`: data (float32, float64 or int64), indices and indptr."""
        data, indices, indptr = arrays
        cdef Py_ssize_t stop = first_entry + rows.entries, row
        cdef Output out
        out.value_size, out.index_size = data.itemsize, indices.itemsize
        out.whole = data.dtype.kind == "i"
        out.data = <char*>address(data, stop, 8 if out.whole else out.value_size)
        out.indices = <char*>address(indices, stop, out.index_size)
        cdef void* ends = address(indptr, first_row + rows.documents + 1, out.index_size)
        cdef Buffer scratch = Buffer(), sort_scratch = Buffer()
        with nogil:
            self.write_rows(rows, &out, first_entry, scratch, sort_scratch)
            for row in range(rows.documents):
                if out.index_size == 4:
                    (<int32_t*>ends)[first_row + row + 1] = first_entry + rows.rows[row].end
                else:
                    (<int64_t*>ends)[first_row + row + 1] = first_entry + rows.rows[row].end

    cdef int write_rows(
        self, Rows rows, const Output* out, Py_ssize_t place, Buffer scratch, Buffer sort_scratch
    ) except -1 nogil:
        cdef Py_ssize_t row, start = 0, count, longest = 0, i
        for row in range(rows.documents):
            longest = max(longest, rows.rows[row].end - start)
            start = rows.rows[row].end
        cdef double* spare_values = <double*>scratch.reserve(16 * longest)
        cdef int32_t* counts = <int32_t*>(spare_values + longest)
        cdef int32_t* columns = counts + longest
        cdef double* values
        start = 0
        for row in range(rows.documents):
            count = rows.rows[row].end - start
            if out.index_size == 4:
                columns = <int32_t*>out.indices + place
            sort_row(
                rows.ids + start, rows.counts + start, count, self.width, columns, counts,
                sort_scratch
            )
            if out.index_size == 8:
                for i in range(count):
                    (<int64_t*>out.indices)[place + i] = columns[i]
            if out.whole:
                for i in range(count):
                    (<int64_t*>out.data)[place + i] = 1 if self.tf == BINARY else counts[i]
            else:
                values = <double*>out.data + place if out.value_size == 8 else spare_values
                self.weigh(columns, counts, count, rows.rows[row].length, values)
                if out.value_size == 4:
                    for i in range(count):
                        (<float*>out.data)[place + i] = <float>values[i]
            start += count
            place += count
        return 0

    cdef inline void weigh(
        self, const int32_t* columns, const int32_t* counts, Py_ssize_t count, double length,
        double* values,
    ) noexcept nogil:
        cdef double total = 0, damping = self.base + self.slope * length, value
        cdef Py_ssize_t i
        for i in range(count):
            value = counts[i]
            if self.tf != COUNT:
                value = self.scale(counts[i], length, damping)
            if self.wide_idf:
                value *= self.wide_idf[columns[i]]
            elif self.narrow_idf:
                value *= self.narrow_idf[columns[i]]
            values[i] = value
            total += value * value if self.norm == 2 else fabs(value)
        if self.norm and total:
            total = sqrt(total) if self.norm == 2 else total
            for i in range(count):
                values[i] /= total

    cdef inline double scale(self, int32_t count, double length, double damping) noexcept nogil:
        if self.tf == BINARY:
            return 1
        if self.tf == LOGARITHMIC:
            return 1 + (LOGARITHMS[count] if 0 < count < TABULATED else log(count))
        return count / (length if self.tf == FREQUENCY else count + damping)


cdef struct Output:
    char* data
    char* indices
    int value_size
    int index_size
    bint whole
