"""Looks terms up in a table that a few edits have outdated, so that it need not be built again."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.hash_index cimport GROUP, find_keys, find_spans
from fastvec._terms.spans cimport MISSING, Numbering, Span, Spans
from fastvec._terms.table cimport TermTable

cdef enum:
    FILTER_SIZE = 1 << 13


@cython.final
cdef class EditedLookup(Numbering):
    """Numbers terms by `edits`, from a term to its id or MISSING, and the others by `table`."""

    cdef TermTable table, edited
    cdef Buffer edited_ids
    cdef uint8_t suspects[FILTER_SIZE]  # By the low bits of what `table` gives for an edited term.

    def __init__(self, TermTable table not None, dict edits not None):
        self.table, self.edited, self.edited_ids = table, TermTable(list(edits)), Buffer()
        self.edited.index()
        cdef uint32_t* ids = <uint32_t*>self.edited_ids.reserve(4 * len(edits))
        cdef uint32_t id
        cdef Py_ssize_t i
        for id in ids_in(table, self.edited):
            self.suspects[id % FILTER_SIZE] = True
        for i, id in enumerate(edits.values()):
            ids[i] = id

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


def ids_in(TermTable table not None, TermTable terms not None):
    """A list of the id that `table` has for each of a few `terms`, or MISSING."""
    cdef uint32_t id
    cdef Py_ssize_t i
    cdef list ids = []
    table.index()
    for i in range(terms.size):
        find_keys(table.view(), terms.arena.data, terms.keys + i, 1, &id)
        ids.append(id)
    return ids
