"""The two interfaces that join the kernels into a pipeline."""

cimport cython


cdef class SpanSink:
    """A stage that takes tokens or terms. It belongs to one thread. This one drops them."""

    cdef int take(self, const Spans* batch) except -1 nogil:
        return 0


cdef class Numbering:
    """A way to give each term an id."""

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil:
        with gil:
            raise NotImplementedError


@cython.final
cdef class SpanCounter(SpanSink):
    """Counts the tokens that it takes."""

    cdef readonly Py_ssize_t count

    cdef int take(self, const Spans* batch) except -1 nogil:
        self.count += batch.count
        return 0
