from libc.stdint cimport int32_t

from fastvec._runtime.memory cimport Buffer


# Sorts distinct `columns`, each under `width`, with their `values`. The inputs must be readable
# for OVERHANG places past `count`.
cdef int sort_row(
    const int32_t* columns,
    const int32_t* values,
    Py_ssize_t count,
    Py_ssize_t width,
    int32_t* sorted_columns,
    int32_t* sorted_values,
    Buffer scratch,
) except -1 nogil
