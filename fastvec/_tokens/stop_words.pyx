"""Takes stop words out of a stream of tokens."""

cimport cython
from libc.stdint cimport uint32_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.spans cimport MISSING, Span, Spans, SpanSink, document_end, gap
from fastvec._terms.table cimport TermTable


@cython.final
cdef class StopFilter(SpanSink):
    """If it `leaves_gaps`, a gap keeps each stop word's position."""

    cdef TermTable stop_words
    cdef SpanSink sink
    cdef bint leaves_gaps
    cdef Buffer ids, spans, ends

    def __init__(self, TermTable stop_words not None, SpanSink sink not None, *, bint leaves_gaps):
        self.stop_words, self.sink, self.leaves_gaps = stop_words, sink, leaves_gaps
        self.ids, self.spans, self.ends = Buffer(), Buffer(), Buffer()
        stop_words.index()

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve(4 * batch.count)
        cdef Span* spans = <Span*>self.spans.reserve(batch.count * sizeof(Span))
        cdef Py_ssize_t* ends = <Py_ssize_t*>self.ends.reserve(8 * (batch.documents + 1))
        cdef const Span* tokens = batch.spans
        cdef Py_ssize_t document, i, first = 0, count = 0
        cdef Spans out = batch[0]
        self.stop_words.number(batch, ids, False)
        out.spans = spans
        if self.leaves_gaps:
            for i in range(batch.count):
                spans[i] = tokens[i] if ids[i] == MISSING else gap()
            return self.sink.take(&out)
        for document in range(batch.documents + 1):
            for i in range(first, document_end(batch, document)):
                spans[count] = tokens[i]
                count += ids[i] == MISSING
            first = document_end(batch, document)
            ends[document] = count
        out.count, out.ends = count, ends
        return self.sink.take(&out)
