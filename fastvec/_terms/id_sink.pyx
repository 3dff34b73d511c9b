"""What the stages that end a pipeline share: they work on ids, and not on text."""


cdef class IdSink(SpanSink):
    """A stage that gives each term its id by `numbering`. This one then drops them."""

    def __init__(self, Numbering numbering not None):
        self.numbering, self.term_buffer = numbering, Buffer()

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef uint32_t* terms = <uint32_t*>self.term_buffer.reserve(4 * batch.count)
        self.numbering.number(batch, terms)
        return self.take_ids(batch, terms)

    cdef int take_ids(self, const Spans* batch, const uint32_t* terms) except -1 nogil:
        """Like `take`, for terms that have their ids. The batch's text is not read."""
        return 0
