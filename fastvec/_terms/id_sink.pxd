from libc.stdint cimport uint32_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.spans cimport Numbering, Spans, SpanSink


cdef class IdSink(SpanSink):
    cdef Numbering numbering
    cdef Buffer term_buffer

    cdef int take_ids(self, const Spans* batch, const uint32_t* terms) except -1 nogil
