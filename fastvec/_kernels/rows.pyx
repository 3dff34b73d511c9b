"""Counts the terms of each document into a row."""

cimport cython
from libc.stdint cimport INT32_MAX, uint32_t
from libc.string cimport memcpy, memset

from fastvec._kernels.counts cimport Frequency, TermCounts
from fastvec._kernels.memory cimport Buffer, Shelf, address
from fastvec._kernels.simd cimport unlikely
from fastvec._kernels.spans cimport MISSING, Numbering, Spans, SpanSink, document_end

cdef enum:
    FEWEST_SLOT_BITS = 12
    MOST_SPARSE_BITS = 20  # Up to here, slots are kept an eighth full, so that few ids collide.
    STRIDE = 256  # Terms counted between two looks at how full the slots are.


@cython.final
cdef class Rows:
    """A chunk's documents as distinct ids with counts, in no order within a row."""

    def renumber(self, columns):
        """Replace each id by ``columns[id]``, and drop those that become MISSING."""
        cdef const int32_t* column = <int32_t*>address(columns, 0, 4)
        cdef int32_t* ids = self.ids
        cdef int32_t* counts = self.counts
        cdef Py_ssize_t row, i, first = 0, kept = 0
        cdef int32_t id
        with nogil:
            for row in range(self.documents):
                for i in range(first, self.rows[row].end):
                    id = column[ids[i]]
                    ids[kept], counts[kept] = id, counts[i]
                    kept += id >= 0
                first, self.rows[row].end = self.rows[row].end, kept
        self.entries = kept


@cython.final
cdef class RowCollector(SpanSink):
    """Collects rows until `finish`. If `counts` is given, they are added to it too.

    A small hash table leads from an id to its entry. It is never cleared between documents: an
    entry from before the current row marks a free slot.
    """

    cdef Numbering numbering
    cdef readonly TermCounts counts
    cdef bint keeps_rows
    cdef Shelf shelf
    cdef Buffer term_buffer, id_buffer, count_buffer, row_buffer, slot_buffer
    cdef uint32_t* ids  # Entries are numbered from 1, so that a slot of 0 is free.
    cdef int32_t* sums
    cdef uint32_t* slots
    cdef int slot_bits
    cdef Py_ssize_t documents, row_start, next_entry, length

    def __init__(self, Numbering numbering not None, TermCounts counts=None, bint keeps_rows=True):
        self.numbering, self.counts, self.keeps_rows = numbering, counts, keeps_rows
        self.shelf, self.term_buffer, self.id_buffer = Shelf(), Buffer(), Buffer()
        self.count_buffer, self.row_buffer, self.slot_buffer = Buffer(), Buffer(), Buffer()
        self.start_over()

    def finish(self):
        """The rows since the last call, if they are kept."""
        if self.counts is not None:
            with nogil:
                self.add_to_counts()
        rows = self.shelve() if self.keeps_rows else None
        self.start_over()
        return rows

    cdef int start_over(self) except -1:
        self.documents, self.row_start, self.next_entry = 0, 1, 1
        self.make_room(0, 0)
        return self.resize_slots(FEWEST_SLOT_BITS)

    cdef Rows shelve(self):
        cdef Rows rows = Rows.__new__(Rows)
        rows.documents, rows.entries = self.documents, self.next_entry - 1
        rows.rows = <Row*>self.shelf.place(rows.documents * sizeof(Row) + 8 * rows.entries)
        rows.owner = self.shelf.slab
        rows.ids = <int32_t*>(rows.rows + rows.documents)
        rows.counts = rows.ids + rows.entries
        with nogil:
            memcpy(rows.rows, self.row_buffer.data, rows.documents * sizeof(Row))
            memcpy(rows.ids, self.ids + 1, 4 * rows.entries)
            memcpy(rows.counts, self.sums + 1, 4 * rows.entries)
        return rows

    cdef int add_to_counts(self) except -1 nogil:
        cdef Frequency* frequencies = self.counts.frequencies()
        cdef const uint32_t* ids = self.ids
        cdef const int32_t* sums = self.sums
        cdef Py_ssize_t i
        for i in range(1, self.next_entry):
            frequencies[ids[i]].documents += 1
            frequencies[ids[i]].occurrences += sums[i]
        for i in range(self.documents):
            self.counts.length += (<Row*>self.row_buffer.data)[i].length
        self.counts.documents += self.documents
        return 0

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef uint32_t* terms = <uint32_t*>self.term_buffer.reserve(4 * batch.count)
        cdef Py_ssize_t document, start = 0, end, count
        self.numbering.number(batch, terms)
        self.make_room(batch.count, batch.documents)
        for document in range(batch.documents + 1):
            end = document_end(batch, document)
            self.length += end - start
            if unlikely(self.length > INT32_MAX):
                with gil:
                    raise ValueError(
                        f"Document {batch.first_document + document} has over {INT32_MAX:,} "
                        "terms, the limit."
                    )
            while start < end:
                count = min(STRIDE, end - start)
                if unlikely(self.next_entry - self.row_start + count > self.entries_held()):
                    self.resize_slots(min(self.slot_bits + 2, 32))
                if self.numbering.signs:
                    count_terms(self, terms + start, count, True)
                else:
                    count_terms(self, terms + start, count, False)
                start += count
            if document < batch.documents:
                self.end_row()
        return 0

    cdef inline void end_row(self) noexcept nogil:
        # Terms outside the vocabulary were counted like any other, to save a branch on each.
        cdef uint32_t entry = self.slots[self.slot_of(MISSING)]
        if entry >= self.row_start:
            self.ids[entry] = self.ids[self.next_entry - 1]
            self.sums[entry] = self.sums[self.next_entry - 1]
            self.drop_last_entry()
        (<Row*>self.row_buffer.data)[self.documents] = Row(self.next_entry - 1, self.length)
        self.documents += 1
        self.row_start, self.length, self.slot_bits = self.next_entry, 0, FEWEST_SLOT_BITS

    cdef inline void drop_last_entry(self) noexcept nogil:
        """Free its slot too: the next row will reuse its number."""
        cdef uint32_t mask = (1ULL << self.slot_bits) - 1
        self.next_entry -= 1
        cdef uint32_t slot = first_slot(self.ids[self.next_entry], self.slot_bits)
        while self.slots[slot] != self.next_entry:
            slot = (slot + 1) & mask
        self.slots[slot] = 0

    cdef inline uint32_t slot_of(self, uint32_t id) noexcept nogil:
        """The slot that holds `id` in the current row, or else the free one where it belongs."""
        cdef uint32_t slot = first_slot(id, self.slot_bits)
        while self.slots[slot] >= self.row_start and self.ids[self.slots[slot]] != id:
            slot = (slot + 1) & (1ULL << self.slot_bits) - 1
        return slot

    cdef inline Py_ssize_t entries_held(self) noexcept nogil:
        return 1LL << self.slot_bits - (3 if self.slot_bits <= MOST_SPARSE_BITS else 1)

    cdef int resize_slots(self, int bits) except -1 nogil:
        cdef Py_ssize_t entry
        self.slots, self.slot_bits = <uint32_t*>self.slot_buffer.reserve(4LL << bits), bits
        memset(self.slots, 0, 4LL << bits)
        for entry in range(self.row_start, self.next_entry):
            self.slots[self.slot_of(self.ids[entry])] = entry
        return 0

    cdef int make_room(self, Py_ssize_t entries, Py_ssize_t documents) except -1 nogil:
        cdef Py_ssize_t used = 4 * self.next_entry if self.ids else 0
        cdef Py_ssize_t size = 4 * (self.next_entry + entries + 1)
        self.sums = <int32_t*>self.count_buffer.reserve(size, used)
        self.ids = <uint32_t*>self.id_buffer.reserve(size, used)
        self.row_buffer.reserve(
            (self.documents + documents) * sizeof(Row), self.documents * sizeof(Row)
        )
        return 0


cdef inline uint32_t first_slot(uint32_t id, int bits) noexcept nogil:
    return <uint32_t>(id * 0x9E3779B1U) >> 32 - bits


cdef inline void count_terms(
    RowCollector collector, const uint32_t* terms, Py_ssize_t count, bint signs
) noexcept nogil:
    """Whether a term is new to its row is a coin toss, so nothing here branches on it."""
    cdef uint32_t* slots = collector.slots
    cdef uint32_t* ids = collector.ids
    cdef int32_t* sums = collector.sums
    cdef uint32_t row_start = collector.row_start, next_entry = collector.next_entry
    cdef uint32_t id, slot, entry, new
    cdef int bits = collector.slot_bits
    cdef Py_ssize_t i
    for i in range(count):
        id = terms[i] >> 1 if signs else terms[i]
        ids[next_entry], sums[next_entry] = id, 0
        slot = first_slot(id, bits)
        entry = slots[slot]
        new = entry < row_start
        entry ^= (entry ^ next_entry) & -new
        if unlikely(ids[entry] != id):
            slot = collector.slot_of(id)
            new = slots[slot] < row_start
            entry = next_entry if new else slots[slot]
        slots[slot] = entry
        sums[entry] += 1 - 2 * <int32_t>(terms[i] & 1) if signs else 1
        next_entry += new
    collector.next_entry = next_entry
