cimport cython
from libc.stdint cimport int64_t, uint8_t

from fastvec._documents.text cimport Text
from fastvec._runtime.memory cimport Buffer
from fastvec._tokens.character_table cimport CharacterTable, Folded
from fastvec._tokens.normalizer cimport Normalizer


cdef class Rewriter:
    cdef object string  # Keeps the last result, if that had to be a str.

    # Replaces `text` by one that lasts until the next call. `position` is the document's.
    cdef int rewrite(self, Text* text, int64_t position) except -1 nogil
    cdef int give(self, Text* text, bint surrogates) except -1 nogil


@cython.final
cdef class Folder(Rewriter):
    cdef Rewriter earlier
    cdef CharacterTable characters
    cdef Normalizer normalizer
    cdef Buffer text, classes
    cdef Folded folded

    cdef int fold(self, Text text, int64_t position) except -1 nogil
    cdef int append(self, CharacterTable characters, Text text, int64_t position) except -1 nogil
