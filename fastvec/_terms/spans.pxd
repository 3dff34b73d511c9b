from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef enum:
    TEXT_PADDING = 128  # Readable bytes after the last span of a text.
    MAX_TEXT = 1 << 30  # Bytes that one token may take.


# A token or term, as bytes of UTF-8. A gap, which holds a stop word's place, starts after its end.
cdef struct Span:
    uint32_t start
    uint32_t end


# What one stage hands to the next: a few thousand spans, so that all of it stays in the cache.
# Spans after the last of `ends` belong to a document that goes on in the next batch.
cdef struct Spans:
    const uint8_t* text
    const Span* spans
    Py_ssize_t count
    const Py_ssize_t* ends  # For each document that ends here, the index after its last span.
    Py_ssize_t documents
    int64_t first_document  # Its position in the user's input, for errors.
    bint surrogates  # Whether the text may hold one.


cdef class SpanSink:
    cdef int take(self, const Spans* batch) except -1 nogil


# Ids that are no term's. An enum cannot hold them on every compiler.
cdef extern from *:
    const uint32_t MISSING "0xFFFFFFFFU"  # A gap, or a term outside the vocabulary.
    const uint32_t END "0xFFFFFFFEU"  # In a stream of ids, the end of a document.


cdef class Numbering:
    cdef bint signs  # Whether the lowest bit of an id is a sign, and the rest a column.

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil


cdef inline Span gap() noexcept nogil:
    return Span(start=1, end=0)


cdef inline Span boundary() noexcept nogil:
    """A gap that no n-gram or window crosses, such as the end of a sentence."""
    return Span(start=2, end=0)


cdef inline bint is_boundary(Span span) noexcept nogil:
    return span.start == 2 and span.end == 0


cdef inline Py_ssize_t document_end(const Spans* batch, Py_ssize_t document) noexcept nogil:
    """Loops run to `batch.documents` inclusive, to reach the unfinished document too."""
    return batch.ends[document] if document < batch.documents else batch.count
