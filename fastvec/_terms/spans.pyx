"""The two interfaces that join the kernels into a pipeline."""


cdef class SpanSink:
    """A stage that takes tokens or terms. It belongs to one thread. This one drops them."""

    cdef int take(self, const Spans* batch) except -1 nogil:
        return 0


cdef class Numbering:
    """A way to give each term an id."""

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil:
        with gil:
            raise NotImplementedError
