"""Gives the tokens of one string as a list, for Python code that takes a document at a time."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8, PyUnicode_New
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from fastvec._documents.text cimport TextChunk, view_of
from fastvec._terms.spans cimport Span, Spans, SpanSink


cdef extern from "Python.h":
    uint8_t* bytes_of "PyUnicode_1BYTE_DATA" (object string)

cdef enum:
    LONGEST_KEPT = 1 << 16  # Characters. A longer text may have made a pipeline's buffers grow.


@cython.final
cdef class StringTokenizer:
    """A function from a string to its tokens. Any number of threads may call it.

    `feeder` makes a pipeline to a sink. Whatever is not exactly a `str` goes to `otherwise`.
    `recipe` is a function that makes it anew, and that function's arguments, for pickles.
    """

    cdef object feeder, otherwise, recipe
    cdef list idle

    def __init__(self, feeder, otherwise, recipe=None):
        self.feeder, self.otherwise, self.recipe, self.idle = feeder, otherwise, recipe, []

    def __reduce__(self):
        return self.recipe

    def __call__(self, string):
        if type(string) is not str:
            return self.otherwise(string)
        cdef TokenList sink = None
        with cython.critical_section(self):
            if self.idle:
                sink, feed = self.idle.pop()
        if sink is None:
            sink = TokenList()
            feed = self.feeder(sink)
        sink.tokens = tokens = []
        sink.chunk.documents = sink.chunk.size = 0
        sink.chunk.add(view_of(string))
        feed(sink.chunk)  # After an error the pipeline may be mid-document, and is not kept.
        sink.tokens = None
        if sink.chunk.size < LONGEST_KEPT:
            self.idle.append((sink, feed))
        return tokens


@cython.final
cdef class TokenList(SpanSink):
    """The last stage of a pipeline, and the chunk that the pipeline is fed."""

    cdef TextChunk chunk
    cdef list tokens

    def __cinit__(self):
        self.chunk = TextChunk(0)

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef Span span
        with gil:
            for span in batch.spans[: batch.count]:
                self.tokens.append(as_token(batch.text + span.start, span.end - span.start))
        return 0


cdef inline object as_token(const uint8_t* text, Py_ssize_t length):
    cdef uint8_t seen = 0
    cdef Py_ssize_t i
    for i in range(length):
        seen |= text[i]
    if seen >= 0x80 or length < 2:
        return PyUnicode_DecodeUTF8(<const char*>text, length, "surrogatepass")
    token = PyUnicode_New(length, 0x7F)
    memcpy(bytes_of(token), text, length)
    return token
