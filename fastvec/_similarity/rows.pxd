cimport cython
from libc.stdint cimport int32_t, int64_t


@cython.final
cdef class Rows:
    cdef readonly tuple arrays
    cdef readonly Py_ssize_t height
    cdef readonly Py_ssize_t width
    cdef readonly bint is_single  # Whether `data` is float32 rather than float64.
    cdef const void* data
    cdef const int32_t* indices  # NULL for dense rows.
    cdef const int64_t* indptr

    cdef double norm(self, Py_ssize_t row) noexcept nogil


# All that scoring needs to know of a row, behind one cache miss.
cdef struct Member:
    int64_t start
    int32_t length
    int32_t row
    double scale  # What brings its norm to 1 or, for plain products, the largest norm to 1.


@cython.final
cdef class Members:
    cdef readonly Rows rows
    cdef readonly Py_ssize_t count
    cdef readonly int64_t entries
    cdef readonly bint cosine
    cdef readonly double shrink  # A score times this is the score of the scaled member.
    cdef object table
    cdef Member* at


cdef inline double weight_at(Rows rows, int64_t entry) noexcept nogil:
    return (<const float*>rows.data)[entry] if rows.is_single else (<const double*>rows.data)[entry]


cdef inline int64_t first_from(
    const int32_t* values, int64_t start, int64_t stop, Py_ssize_t least
) noexcept nogil:
    """The first place from `start` up to `stop` whose value is at least `least`."""
    cdef int64_t half, size = stop - start
    while size > 1:
        half = size >> 1
        start += half & -<int64_t>(values[start + half - 1] < least)
        size -= half
    return start + (size > 0 and values[start] < least)
