"""Looks terms up in a table that a few edits have outdated, so that it need not be built again."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from fastvec._runtime.memory cimport Buffer, result_array
from fastvec._terms.hash_index cimport GROUP, find_keys, find_spans
from fastvec._terms.spans cimport MISSING, Numbering, Span, Spans
from fastvec._terms.table cimport TermTable

import numpy as np

cdef enum:
    FILTER_SIZE = 1 << 13


@cython.final
cdef class EditedLookup(Numbering):
    """Numbers the `edited` terms by their own ids, and all others by a table. It never changes."""

    cdef readonly TermTable table, edited
    cdef readonly Py_ssize_t size  # The terms that have an id.
    cdef Buffer edited_ids  # MISSING for a term that has been deleted.
    cdef uint8_t suspects[FILTER_SIZE]  # By the low bits of what `table` gives for an edited term.

    def __init__(self, TermTable table not None):
        self.table, self.edited, self.edited_ids = table, TermTable(), Buffer()
        self.size = table.size
        table.index()
        self.edited.index()

    def ids(self):
        """The id of each of the edited terms, or MISSING."""
        return result_array(self.edited_ids.data, self.edited.size, np.uint32)

    def revised(self, mapping, list terms not None):
        """The lookup for a dict from term to id that may differ from this one only in `terms`.

        It is this one if nothing differs, and None unless the ids are now 0 to n - 1.
        """
        cdef TermTable asked = TermTable(terms)
        cdef EditedLookup revised = self.copy(asked.size)
        cdef uint32_t* ids = <uint32_t*>revised.edited_ids.data
        cdef uint32_t in_table, place, then, now
        cdef Py_ssize_t i
        cdef bint differs = False
        cdef list freed = [], taken = []
        for i, term in enumerate(terms):
            in_table, place = id_in(self.table, asked, i), id_in(self.edited, asked, i)
            then, now = in_table if place == MISSING else ids[place], MISSING
            if then != MISSING:
                freed.append(then)
            if term in mapping:
                id = mapping.get(term)
                if not (isinstance(id, (int, np.integer)) and 0 <= id < len(mapping)):
                    return None
                now = id
                taken.append(now)
            if now == then:
                continue
            if place == MISSING:
                place = revised.edited.size
                revised.edited.extend([term])
                revised.suspects[in_table % FILTER_SIZE] = True
            ids[place], differs = now, True
        revised.size = self.size - len(freed) + len(taken)
        # The edited terms must fill just the ids that the others leave open.
        vacant = [id for id in (*freed, *range(self.size, revised.size)) if id < revised.size]
        if sorted(taken) != sorted(vacant) or not 0 < revised.size == len(mapping):
            return None
        revised.edited.index()
        return revised if differs else self

    cdef EditedLookup copy(self, Py_ssize_t spare):
        cdef EditedLookup copy = EditedLookup.__new__(EditedLookup)
        cdef Py_ssize_t count = self.edited.size
        copy.table, copy.edited, copy.edited_ids = self.table, self.edited.copy(spare), Buffer()
        copy.edited_ids.reserve(4 * (count + spare))
        if count:
            memcpy(copy.edited_ids.data, self.edited_ids.data, 4 * count)
            memcpy(copy.suspects, self.suspects, FILTER_SIZE)
        return copy

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil:
        cdef Span spans[GROUP]
        cdef Py_ssize_t places[GROUP]
        cdef uint32_t found[GROUP]
        cdef Py_ssize_t i = 0, k, count
        self.table.number(batch, ids, False)
        while i < batch.count:
            count = 0
            while i < batch.count and count < GROUP:
                spans[count], places[count] = batch.spans[i], i
                count += self.suspects[ids[i] % FILTER_SIZE]
                i += 1
            find_spans(self.edited.view(), batch.text, spans, count, found, NULL)
            for k in range(count):
                if found[k] != MISSING:
                    ids[places[k]] = (<uint32_t*>self.edited_ids.data)[found[k]]
        return 0


cdef uint32_t id_in(TermTable table, TermTable terms, Py_ssize_t i) noexcept:
    """The id that `table` has for one of `terms`, or MISSING."""
    cdef uint32_t id
    find_keys(table.view(), terms.arena.data, terms.keys + i, 1, &id)
    return id
