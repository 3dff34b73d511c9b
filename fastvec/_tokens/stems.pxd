cimport cython
from libc.stdint cimport uint8_t, uint32_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.id_sink cimport IdSink
from fastvec._terms.spans cimport Span, Spans, SpanSink
from fastvec._terms.table cimport TermTable


# The C interface of Snowball's library, libstemmer.
cdef struct Snowball:
    void* (*create)(const char* language, const char* encoding) noexcept nogil
    void (*destroy)(void* stemmer) noexcept nogil
    const uint8_t* (*stem)(void* stemmer, const uint8_t* word, int size) noexcept nogil
    int (*length)(void* stemmer) noexcept nogil


@cython.final
cdef class StemTable:
    cdef TermTable words
    cdef Buffer stems, text  # For each word a span of the text, or a gap until it is stemmed.
    cdef Py_ssize_t size, text_size

    cdef int add(self, const Spans* words, uint32_t* ids) except -1 nogil
    cdef StemTable copy(self)


@cython.final
cdef class StemCache:
    cdef cython.pymutex lock
    cdef StemTable table, snapshot
    cdef Py_ssize_t stemmed, next_snapshot
    cdef object identity  # Stands for the cache without keeping it alive.


@cython.final
cdef class StemIds:
    cdef IdSink collector
    cdef object identity  # That of the cache whose words these are.
    cdef Buffer known, terms, places, ends, words, word_ids, stem_ids
    cdef uint32_t size

    cdef int take(self, StemFilter stems, const Spans* batch) except -1 nogil
    cdef uint32_t* extend(self, Py_ssize_t words) except NULL nogil


@cython.final
cdef class StemFilter(SpanSink):
    cdef SpanSink sink
    cdef StemIds stem_ids
    cdef StemCache cache
    cdef StemTable snapshot
    cdef object stem
    cdef Snowball snowball
    cdef void* stemmer
    cdef Buffer ids, places, words, spans, text, new_stems
    cdef Py_ssize_t text_size
    cdef Py_ssize_t tokens  # All that it has taken.

    cdef int stem_batch(self, const Spans* batch, Spans* out) except -1 nogil
    cdef Py_ssize_t copy_known(self, StemTable table, Spans* words) except -1 nogil
    cdef int stem_words(self, const Spans* words, Py_ssize_t first_new) except -1 nogil
    cdef int stem_in_python(self, const Spans* words) except -1
    cdef int remember(self, const Spans* words) except -1 nogil
    cdef int write(self, Py_ssize_t word, const uint8_t* stem, Py_ssize_t size) except -1 nogil
