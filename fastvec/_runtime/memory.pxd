cimport cython


@cython.final
cdef class Buffer:
    cdef char* data
    cdef Py_ssize_t capacity
    cdef void* mapping  # Where a large buffer's pages came from; NULL for a small one.
    cdef bint in_large_job

    cdef void* reserve(self, Py_ssize_t size, Py_ssize_t keep=*) except NULL nogil
    cdef Buffer grown(self, Py_ssize_t size, Py_ssize_t keep)
    cdef int move(self, Py_ssize_t size, Py_ssize_t keep) except -1
    cdef void release(self) noexcept nogil


@cython.final
cdef class Arena:
    cdef Buffer slab
    cdef Py_ssize_t used
    cdef Py_ssize_t stored
    cdef cython.pymutex lock

    cdef Buffer take(self, Py_ssize_t size, char** start)


cdef Buffer place_result(Py_ssize_t size, char** start)
cdef object result_array(const void* source, Py_ssize_t count, object dtype)
cdef int copy_long(char* target, const char* source, Py_ssize_t size) except -1 nogil
cdef void* address(object array, Py_ssize_t count, Py_ssize_t itemsize) except NULL
