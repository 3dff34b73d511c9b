from libc.stdint cimport uint32_t


cdef extern from *:
    const uint32_t BOUNDARY "0xFFFFFFFDU"  # In a stream of ids, a boundary.
