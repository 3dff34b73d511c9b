cimport cython
from libc.stdint cimport int64_t

from fastvec._documents.text cimport Text
from fastvec._runtime.memory cimport Buffer
from fastvec._tokens.character_table cimport CharacterTable


@cython.final
cdef class Normalizer:
    cdef CharacterTable characters, verbatim
    cdef Buffer composed, pairs
    cdef object folded  # Keeps the last text that Python folded.

    cdef int prepare(self, Text* text, int64_t position) except -1 nogil
    cdef int compose(self, Text* text) except -1 nogil
