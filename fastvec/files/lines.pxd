from libc.stdint cimport uint8_t
from libc.string cimport memchr

cdef enum:
    LF = 10
    CR = 13
    SPACE = 32


cdef inline Py_ssize_t find(
    const uint8_t* data, Py_ssize_t start, Py_ssize_t stop, int byte
) noexcept nogil:
    """The position of the first `byte` from `start` on, or else `stop`."""
    cdef const uint8_t* found = <const uint8_t*>memchr(data + start, byte, stop - start)
    return found - data if found else stop


cdef inline Py_ssize_t count(const uint8_t* data, Py_ssize_t size, uint8_t byte) noexcept nogil:
    cdef Py_ssize_t total = 0, stride, i
    cdef uint8_t found  # Sums of single bytes vectorize best.
    for stride in range((size + 127) // 128):
        found = 0
        for i in range(stride * 128, min(stride * 128 + 128, size)):
            found += data[i] == byte
        total += found
    return total
