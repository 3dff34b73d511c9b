"""Turns documents into a stream of term ids, in the order of the text."""

cimport cython
from libc.stdint cimport INT32_MAX, uint32_t

from fastvec._runtime.memory cimport Buffer, result_array
from fastvec._terms.id_sink cimport IdSink
from fastvec._terms.spans cimport END, Numbering, Span, Spans, document_end, is_boundary
from fastvec._terms.tally cimport Tally

import numpy as np


@cython.final
cdef class IdCollector(IdSink):
    """Collects ids, with END after each document and BOUNDARY at each boundary.

    If a `tally` is given, occurrences are counted in it.
    """

    cdef Tally tally
    cdef bint keeps_ids
    cdef Buffer stream
    cdef Py_ssize_t size

    def __init__(self, Numbering numbering not None, Tally tally=None, bint keeps_ids=True):
        super().__init__(numbering)
        self.tally, self.keeps_ids, self.stream = tally, keeps_ids, Buffer()

    def finish(self, bint continues=False):
        """The ids since the last call, if they are kept.

        If the last document `continues` in the next chunk, it has no END and is not counted.
        """
        size, self.size = self.size - continues, 0
        if continues and self.tally is not None:
            self.tally.documents -= 1
        return result_array(self.stream.data, size, np.uint32) if self.keeps_ids else None

    cdef int take_ids(self, const Spans* batch, const uint32_t* terms) except -1 nogil:
        if self.tally is not None:
            self.tally.add(terms, NULL, batch.count)
            self.tally.documents += batch.documents
            self.tally.length += batch.count
        return self.append(batch, terms) if self.keeps_ids else 0

    cdef int append(self, const Spans* batch, const uint32_t* terms) except -1 nogil:
        cdef Py_ssize_t size = self.size + batch.count + batch.documents, document, start = 0, end
        if size > INT32_MAX:
            with gil:
                raise ValueError(
                    f"Document {batch.first_document} has over 2 billion tokens, the limit."
                )
        cdef uint32_t* out = <uint32_t*>self.stream.reserve(4 * (size + 1), 4 * self.size)
        cdef const Span* spans = batch.spans
        cdef Py_ssize_t i
        out += self.size
        for document in range(batch.documents + 1):
            end = document_end(batch, document)
            for i in range(start, end):
                out[i + document] = BOUNDARY if is_boundary(spans[i]) else terms[i]
            out[end + document] = END
            start = end
        self.size = size
        return 0
