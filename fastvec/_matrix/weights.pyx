"""Sorts, weights and normalizes rows, straight into the arrays of a CSR matrix."""

cimport cython
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t

from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport prefetch
from fastvec._matrix.row_sort cimport sort_row
from fastvec._terms.row_counts cimport Row, Rows

# What a count n becomes, in a document of L terms.
cpdef enum Tf:
    COUNT  # n
    BINARY  # 1
    LOGARITHMIC  # 1 + ln n
    FREQUENCY  # n / L
    SATURATING  # n / (n + base + slope * L)

cdef enum:
    TABULATED = 256
    CACHED = 1 << 16  # Columns whose idf stays in the second-level cache.
    BATCH = 1024  # Entries that stay in the first-level cache from step to step.

cdef double LOGS[TABULATED]
cdef int tabulated
for tabulated in range(1, TABULATED):
    LOGS[tabulated] = log(tabulated)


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

    def write(
        self, Rows rows not None, arrays, Py_ssize_t first_row, Py_ssize_t first_entry, columns=None
    ):
        """Write `rows` into `arrays`: data (float32, float64 or int64), indices and indptr.

        `columns` has a column for each id, if that is not the id. The rows are then used up.
        """
        data, indices, indptr = arrays
        cdef Py_ssize_t stop = first_entry + rows.entries, row
        cdef Output out
        out.value_size, out.index_size = data.itemsize, indices.itemsize
        out.whole = data.dtype.kind == "i"
        out.data = <char*>address(data, stop, 8 if out.whole else out.value_size)
        out.indices = <char*>address(indices, stop, out.index_size)
        out.columns = NULL if columns is None else <int32_t*>address(columns, 0, 4)
        cdef void* ends = address(indptr, first_row + rows.documents + 1, out.index_size)
        cdef Buffer scratch = Buffer(), sort_scratch = Buffer()
        with nogil:
            self.write_rows(rows, &out, first_entry, scratch, sort_scratch)
            for row in range(rows.documents):
                if out.index_size == 4:
                    (<int32_t*>ends)[first_row + row + 1] = first_entry + rows.rows[row].end
                else:
                    (<int64_t*>ends)[first_row + row + 1] = first_entry + rows.rows[row].end

    def weigh_range(self, Rows row not None, values, indices):
        """Write some sorted entries of one row, as float64 `values` that are not normalized."""
        cdef double* value = <double*>address(values, row.entries, 8)
        cdef int index_size = indices.itemsize
        cdef void* index = address(indices, row.entries, index_size)
        cdef Py_ssize_t i
        with nogil:
            self.weigh(row.rows, 1, 0, row.ids, row.counts, value, False)
            for i in range(row.entries):
                if index_size == 4:
                    (<int32_t*>index)[i] = row.ids[i]
                else:
                    (<int64_t*>index)[i] = row.ids[i]

    def divisor(self, values):
        """What normalizes a row of these float64 values."""
        cdef Py_ssize_t count = len(values)
        cdef const double* value = <double*>address(values, count, 8)
        cdef double total
        with nogil:
            total = norm_of(value, count, self.norm) if self.norm else 0
        return total or 1.0

    cdef int write_rows(
        self, Rows rows, const Output* out, Py_ssize_t place, Buffer scratch, Buffer sort_scratch
    ) except -1 nogil:
        """A few rows at a time, since most steps need not stop where a row ends."""
        cdef Py_ssize_t first = 0, stop = 0, start = 0, count, row, begin, i
        cdef int32_t* columns
        cdef int32_t* counts
        cdef double* values
        while first < rows.documents:
            while stop < rows.documents and (
                stop == first or rows.rows[stop].end < start + BATCH
            ):
                stop += 1
            count = rows.rows[stop - 1].end - start
            values = <double*>scratch.reserve(16 * count)
            counts = <int32_t*>(values + count)
            columns = <int32_t*>out.indices + place if out.index_size == 4 else counts + count
            for i in range(start, start + count if out.columns else 0):
                rows.ids[i] = out.columns[rows.ids[i]]
            for i in range(start, start + count if self.wide_idf and self.width > CACHED else 0):
                prefetch(self.wide_idf + rows.ids[i])  # It arrives while the rows are sorted.
            begin = start
            for row in range(first, stop):
                sort_row(
                    rows.ids + begin, rows.counts + begin, rows.rows[row].end - begin, self.width,
                    columns + begin - start, counts + begin - start, sort_scratch,
                )
                begin = rows.rows[row].end
            if out.index_size == 8:
                for i in range(count):
                    (<int64_t*>out.indices)[place + i] = columns[i]
            if out.whole:
                for i in range(count):
                    (<int64_t*>out.data)[place + i] = 1 if self.tf == BINARY else counts[i]
            elif out.value_size == 8:
                values = <double*>out.data + place
                self.weigh(rows.rows + first, stop - first, start, columns, counts, values, True)
            else:
                self.weigh(rows.rows + first, stop - first, start, columns, counts, values, True)
                for i in range(count):
                    (<float*>out.data)[place + i] = <float>values[i]
            first, start, place = stop, start + count, place + count
        return 0

    cdef void weigh(
        self, const Row* rows, Py_ssize_t row_count, Py_ssize_t offset, const int32_t* columns,
        const int32_t* counts, double* values, bint normalizes,
    ) noexcept nogil:
        """`offset` is the place in the chunk of the first of the entries."""
        cdef Py_ssize_t count = rows[row_count - 1].end - offset, row, start = 0, i
        cdef double length, damping, total
        if self.tf == COUNT and self.wide_idf and self.norm == 2 and normalizes:
            # The default, in one loop: the products cost nothing while each addition waits.
            for row in range(row_count):
                total = 0
                for i in range(start, rows[row].end - offset):
                    values[i] = counts[i] * self.wide_idf[columns[i]]
                    total += values[i] * values[i]
                divide(values + start, rows[row].end - offset - start, sqrt(total))
                start = rows[row].end - offset
            return
        if self.tf == FREQUENCY or self.tf == SATURATING:
            for row in range(row_count):
                length = rows[row].length
                damping = self.base + self.slope * length
                for i in range(start, rows[row].end - offset):
                    values[i] = counts[i] / (
                        length if self.tf == FREQUENCY else counts[i] + damping
                    )
                start = rows[row].end - offset
        elif self.tf == LOGARITHMIC:
            for i in range(count):
                values[i] = 1 + (LOGS[counts[i]] if 0 < counts[i] < TABULATED else log(counts[i]))
        else:
            for i in range(count):
                values[i] = 1 if self.tf == BINARY else counts[i]
        if self.wide_idf:
            for i in range(count):
                values[i] *= self.wide_idf[columns[i]]
        elif self.narrow_idf:
            for i in range(count):
                values[i] *= self.narrow_idf[columns[i]]
        start = 0
        for row in range(row_count if self.norm and normalizes else 0):
            count = rows[row].end - offset - start
            divide(values + start, count, norm_of(values + start, count, self.norm))
            start = rows[row].end - offset


cdef inline double norm_of(const double* values, Py_ssize_t count, int norm) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    if norm == 2:
        for i in range(count):
            total += values[i] * values[i]
        return sqrt(total)
    for i in range(count):
        total += fabs(values[i])
    return total


cdef inline void divide(double* values, Py_ssize_t count, double total) noexcept nogil:
    cdef Py_ssize_t i
    if total:
        for i in range(count):
            values[i] /= total


cdef struct Output:
    char* data
    char* indices
    const int32_t* columns
    int value_size
    int index_size
    bint whole
