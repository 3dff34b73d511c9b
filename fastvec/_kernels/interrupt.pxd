# Loops that can run for more than a moment call this about every POLL_INTERVAL steps.
cdef enum:
    POLL_INTERVAL = 1 << 22

cdef int poll_interrupt() except -1 nogil
