"""Terms with their frequencies: the one piece of state that joins threads, batches and machines."""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memset

from fastvec._runtime.memory cimport address
from fastvec._terms.spans cimport MISSING

import numpy as np

from fastvec._runtime.arrays import narrowest


@cython.final
cdef class TermCounts:
    def __init__(self, TermTable terms not None, frequencies=None, documents=0, length=0):
        """`frequencies` has a row for each term: its documents, then its occurrences."""
        self.terms, self.buffer, self.documents, self.length = terms, Buffer(), documents, length
        if frequencies is not None:
            self.view()[:] = frequencies

    def __reduce__(self):
        return TermCounts, (self.terms, narrowest(self.view()), self.documents, self.length)

    def view(self):
        """The frequencies in place, as they are until a term is added."""
        self.frequencies()
        return np.frombuffer(self.buffer, np.int64, 2 * self.size).reshape(-1, 2)

    def absorb(self, TermCounts other not None, ids):
        """Add all of `other` or, on an error, none of it.

        `ids` comes from `TermTable.find_terms`; the places of new terms are filled in.
        """
        cdef Py_ssize_t count = other.terms.size, new = 0, i
        cdef uint32_t* id = <uint32_t*>address(ids, count, 4)
        cdef const Frequency* theirs
        cdef Frequency* ours
        with nogil:
            for i in range(count):
                new += id[i] == MISSING
            ours = self.frequencies(new)
            theirs = other.frequencies()
            if new:
                self.terms.append_missing(other.terms, id)
                self.frequencies()
            for i in range(count):
                ours[id[i]].documents += theirs[i].documents
                ours[id[i]].occurrences += theirs[i].occurrences
            self.documents += other.documents
            self.length += other.length

    def select(self, ids):
        """New counts of the terms with these ids (uint32), in that order."""
        chosen = TermCounts(self.terms.select(ids), None, self.documents, self.length)
        np.take(self.view(), ids, axis=0, out=chosen.view(), mode="clip")
        return chosen

    cdef Frequency* frequencies(self, Py_ssize_t spare=0) except NULL nogil:
        """One for each term; those of terms added since the last call start at zero."""
        cdef Py_ssize_t size = self.terms.size
        cdef Py_ssize_t needed = (size + spare) * sizeof(Frequency)
        if needed > self.buffer.capacity or not self.buffer.data:
            with gil:
                self.buffer = self.buffer.grown(needed, self.size * sizeof(Frequency))
        cdef Frequency* frequencies = <Frequency*>self.buffer.data
        if size > self.size:
            memset(frequencies + self.size, 0, (size - self.size) * sizeof(Frequency))
            self.size = size
        return frequencies
