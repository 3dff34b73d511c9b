"""Terms with their frequencies, which can be added up across calls and machines."""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memset

from fastvec._runtime.memory cimport address
from fastvec._terms.spans cimport MISSING

import numpy as np

from fastvec._runtime.arrays import narrowest


@cython.final
cdef class TermCounts:
    """A table of terms, with the documents that hold each and its occurrences."""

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

    def clear(self):
        """Free every term."""
        self.terms, self.buffer, self.size = TermTable(), Buffer(), 0

    def drop_unseen(self):
        """Remove the terms that never occurred. The others keep their order, and get new ids."""
        cdef Frequency* frequencies = self.frequencies()
        cdef Py_ssize_t kept = 0, id
        self.terms.drop_index()
        with nogil:
            for id in range(self.size):
                self.terms.keys[kept], frequencies[kept] = self.terms.keys[id], frequencies[id]
                kept += frequencies[id].occurrences != 0
        self.terms.size = self.size = kept

    def copy_counted(self):
        """A copy without the terms that `drop_uncounted` would take back. It changes nothing."""
        terms = self.terms.select(np.arange(self.size, dtype=np.uint32))
        frequencies = np.frombuffer(self.buffer, np.int64, 2 * self.size).reshape(-1, 2)
        return TermCounts(terms, frequencies, self.documents, self.length)

    def drop_uncounted(self):
        """Take back the terms that the table has gained since the frequencies were last used."""
        if self.terms.size > self.size:
            self.terms.drop_index()
            self.terms.size = self.size
            self.terms.make_room(0, 0)

    cdef int extend_unset(self, Py_ssize_t terms, Py_ssize_t arena_size) except -1 nogil:
        """Add terms whose keys, bytes and frequencies the caller will write."""
        self.frequencies(terms)
        self.terms.make_room(terms, arena_size)
        self.terms.size = self.size = self.size + terms
        self.terms.arena_size += arena_size
        return 0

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
