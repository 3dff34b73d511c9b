# Loops that can run for more than a moment call this about every POLL_INTERVAL steps.
cdef enum:
    POLL_INTERVAL = 1 << 22

cdef int poll_interrupt() except -1 nogil


cdef inline int poll_at(Py_ssize_t step, Py_ssize_t cost) except -1 nogil:
    """For a counted loop whose every turn is worth `cost` steps, a power of two."""
    return 0 if (step + 1) * cost & (POLL_INTERVAL - 1) else poll_interrupt()
