"""Looks up the weights of small frequencies in a table."""

from cython cimport floating
from libc.stdint cimport int64_t, uint64_t

from fastvec._runtime.memory cimport Buffer, result_array

import numpy as np


def look_up(const floating[::1] table, const int64_t[:] frequencies, floating[::1] weights):
    """Write ``table[frequency - 1]`` for each, and return the places of those outside the table."""
    cdef Py_ssize_t size = min(len(frequencies), len(weights)), count = 0, i
    cdef uint64_t last = len(table) - 1, place
    cdef Buffer others = Buffer()
    with nogil:
        for i in range(size):
            place = frequencies[i] - 1
            weights[i] = table[min(place, last)]
            if place > last:
                (<int64_t*>others.reserve(8 * (count + 1), 8 * count))[count] = i
                count += 1
    return result_array(others.data, count, np.int64)
