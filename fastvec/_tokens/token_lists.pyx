"""Brings documents that are already cut into tokens into a pipeline."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.unicode cimport PyUnicode_Check
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from fastvec._tokens.character_table cimport FOLD_OVERRUN, CharacterTable, Folded
from fastvec._tokens.normalizer cimport Normalizer
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_at, poll_interrupt
from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport load64, prefetch
from fastvec._terms.spans cimport MAX_TEXT, TEXT_PADDING, Span, Spans, SpanSink, boundary
from fastvec._documents.text cimport Chunk, Text, view_of

from fastvec._tokens.re_fallback import Marker

cdef object BOUNDARY = Marker.BOUNDARY


cdef extern from "Python.h":
    bint is_str "PyUnicode_CheckExact" (object item)
    bint is_compact_ascii "PyUnicode_IS_COMPACT_ASCII" (object string)
    Py_ssize_t length_of "PyUnicode_GET_LENGTH" (object string)
    uint8_t* bytes_of "PyUnicode_1BYTE_DATA" (object string)

cdef enum:
    SHORT = 16
    BATCH = 2048
    DOCUMENT_COST = 16
    TOKENS_AHEAD = 16


@cython.final
cdef class TokenChunk(Chunk):
    """Documents as tokens, copied out of Python's objects."""

    cdef Buffer text, classes, spans, ends
    cdef Folded folded
    cdef Normalizer normalizer
    cdef Py_ssize_t count

    def __cinit__(self, int64_t first):
        self.first = first
        self.text, self.classes, self.spans, self.ends = Buffer(), Buffer(), Buffer(), Buffer()
        self.make_room(0)

    def gather(self, documents, Py_ssize_t budget, prepare, CharacterTable characters not None):
        """Take from an iterator until `budget` is spent, and say whether more may follow.

        ``prepare(document, position)`` gives a document's tokens, which `characters` then folds.
        """
        self.make_room(budget + budget // 4 - self.folded.length)
        self.normalizer = Normalizer(characters) if characters.normalizes else None
        for document in documents:
            tokens = prepare(document, self.first + self.documents)
            self.add_tokens(tokens if type(tokens) is list else list(tokens), characters)
            self.end_document()
            if self.size >= budget:
                return True
        return False

    cdef int add_tokens(self, list tokens, CharacterTable characters) except -1:
        cdef Py_ssize_t count = len(tokens), i, start
        cdef Span* spans = <Span*>self.spans.reserve(
            (self.count + count) * sizeof(Span), self.count * sizeof(Span)
        )
        for i in range(count):
            poll_at(i, 4)
            with cython.critical_section(tokens):
                if i >= len(tokens):  # Other code has shortened the list.
                    break
                if i + TOKENS_AHEAD < len(tokens):
                    prefetch(PyList_GET_ITEM(tokens, i + TOKENS_AHEAD))
                token = <object>PyList_GET_ITEM(tokens, i)
            if is_short_ascii(token) and self.folded.length < self.room():
                spans[self.count] = copy_short(token, &self.folded, characters.lowercase)
            elif token is BOUNDARY:
                spans[self.count] = boundary()
            else:
                start = self.folded.length
                self.add_text(token, characters)
                spans[self.count] = Span(start, self.folded.length)
            self.count += 1
        return 0

    cdef int add_text(self, token, CharacterTable characters) except -1:
        if not PyUnicode_Check(token):
            raise TypeError(
                f"Terms are strings, but document {self.first + self.documents} gave "
                f"{token!r:.80}, a {type(token).__name__}."
            )
        cdef Text text = view_of(token)
        cdef Py_ssize_t position = 0
        if characters.normalizes and self.normalizer.prepare(&text, self.first + self.documents):
            characters = self.normalizer.verbatim
        while position < text.length:
            self.make_room(text.length - position)
            position = characters.fold(&text, position, &self.folded, self.room())
        return 0

    cdef inline Py_ssize_t room(self) noexcept nogil:
        return min(self.text.capacity - FOLD_OVERRUN - TEXT_PADDING, MAX_TEXT * <Py_ssize_t>2)

    cdef int make_room(self, Py_ssize_t size) except -1 nogil:
        size += self.folded.length
        if size > MAX_TEXT * <Py_ssize_t>2:
            with gil:
                raise ValueError(
                    f"The tokens of document {self.first + self.documents} take over 2 GiB, the "
                    "limit for a document that Python code cuts. A short token takes 16 bytes."
                )
        size += FOLD_OVERRUN + TEXT_PADDING
        self.folded.text = <uint8_t*>self.text.reserve(size, self.folded.length)
        self.folded.classes = <uint8_t*>self.classes.reserve(self.text.capacity)
        return 0

    cdef int end_document(self) except -1 nogil:
        cdef Py_ssize_t used = 8 * self.documents
        (<Py_ssize_t*>self.ends.reserve(used + 8, used))[self.documents] = self.count
        self.documents += 1
        self.size = self.folded.length + DOCUMENT_COST * self.documents + self.count
        return 0


cdef inline bint is_short_ascii(object item) noexcept:
    return is_str(item) and is_compact_ascii(item) and length_of(item) <= SHORT


cdef inline Span copy_short(object token, Folded* out, bint lowercase) noexcept:
    """Copy the 16 bytes that end with the token. Those before it are its own object's header."""
    cdef Py_ssize_t length = length_of(token), half
    cdef uint64_t word, capitals
    for half in range(2):
        word = load64(bytes_of(token) + length - SHORT + 8 * half) & 0x7F7F7F7F7F7F7F7FULL
        # The top bit of a byte says that it is from "A" up, and then that it is past "Z".
        capitals = (word + 0x3F3F3F3F3F3F3F3FULL) & ~(word + 0x2525252525252525ULL)
        word |= capitals >> 2 & 0x2020202020202020ULL * lowercase
        memcpy(out.text + out.length + 8 * half, &word, 8)
    out.length += SHORT
    return Span(out.length - length, out.length)


@cython.final
cdef class TokenReader:
    """The first stage of a pipeline for tokens."""

    cdef SpanSink sink

    def __init__(self, SpanSink sink not None):
        self.sink = sink

    def feed(self, TokenChunk chunk not None):
        cdef const Py_ssize_t* chunk_ends = <Py_ssize_t*>chunk.ends.data
        cdef Py_ssize_t ends[BATCH]
        cdef Py_ssize_t start = 0, document = 0, stop, unpolled = 0
        cdef Spans batch = Spans(
            chunk.folded.text, NULL, 0, &ends[0], 0, 0, chunk.folded.surrogates
        )
        with nogil:
            while document < chunk.documents:
                batch.first_document, batch.documents = chunk.first + document, 0
                stop = min(start + BATCH, chunk_ends[min(document + BATCH, chunk.documents) - 1])
                while document < chunk.documents and chunk_ends[document] <= stop:
                    if batch.documents == BATCH:
                        break
                    ends[batch.documents] = chunk_ends[document] - start
                    batch.documents += 1
                    document += 1
                batch.spans, batch.count = <Span*>chunk.spans.data + start, stop - start
                self.sink.take(&batch)
                start = stop
                unpolled += batch.count
                if unpolled > POLL_INTERVAL:
                    unpolled = poll_interrupt()
