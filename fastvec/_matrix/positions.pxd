from libc.stdint cimport uint16_t, uint32_t

# Windows are read at random, which is quicker from half as many bytes where the columns fit.
ctypedef fused Column:
    uint16_t
    uint32_t


cdef inline bint is_stop(Column column) noexcept nogil:
    return column == <Column>-1
