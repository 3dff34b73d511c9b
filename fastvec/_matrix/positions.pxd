cpdef enum:
    STOP = -1
