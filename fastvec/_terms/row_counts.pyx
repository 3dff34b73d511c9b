"""Counts the terms of each document into a row."""

cimport cython
from libc.stdint cimport INT32_MAX
from libc.string cimport memcpy, memset

from fastvec._runtime.memory cimport address, place_result
from fastvec._runtime.simd cimport if_below, unlikely
from fastvec._terms.counts cimport Frequency, TermCounts
from fastvec._terms.spans cimport Numbering, Spans, document_end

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
        cdef int32_t id, dropped = 0
        with nogil:
            for i in range(self.entries):
                ids[i] = column[ids[i]]
                dropped |= ids[i]
            if dropped < 0:
                for row in range(self.documents):
                    for i in range(first, self.rows[row].end):
                        id = ids[i]
                        ids[kept], counts[kept] = id, counts[i]
                        kept += id >= 0
                    first, self.rows[row].end = self.rows[row].end, kept
                self.entries = kept

    def add_to(self, TermCounts total not None):
        """Add these rows, all or none, to the counts of the table that numbered them."""
        cdef Frequency* frequencies = total.frequencies()
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.entries):
                frequencies[self.ids[i]].documents += 1
                frequencies[self.ids[i]].occurrences += self.counts[i]
            for i in range(self.documents):
                total.length += self.rows[i].length
            total.documents += self.documents


@cython.final
cdef class RowCollector(IdSink):
    """Collects rows until `finish`. If a `tally` is given, they are counted in it too.

    A small hash table leads from an id to its entry. It is never cleared between documents: an
    entry from before the current row marks a free slot.
    """

    def __init__(self, Numbering numbering not None, Tally tally=None, bint keeps_rows=True):
        IdSink.__init__(self, numbering)
        self.tally, self.keeps_rows = tally, keeps_rows
        self.entry_buffer, self.id_buffer = Buffer(), Buffer()
        self.count_buffer, self.row_buffer, self.slot_buffer = Buffer(), Buffer(), Buffer()
        self.start_over()

    def finish(self):
        """The rows since the last call, if they are kept."""
        cdef Rows rows = self.make_rows() if self.keeps_rows else None
        with nogil:
            if self.tally is not None:
                self.add_to_tally()
            if rows is not None:
                memcpy(rows.rows, self.row_buffer.data, rows.documents * sizeof(Row))
                memcpy(rows.ids, self.ids + 1, 4 * rows.entries)
                memcpy(rows.counts, self.sums + 1, 4 * rows.entries)
        self.start_over()
        return rows

    cdef int start_over(self) except -1:
        cdef Py_ssize_t entry
        if self.collided or self.cleared_slots > 1 << FEWEST_SLOT_BITS:
            self.cleared_slots = self.collided = 0
        for entry in range(1, self.next_entry if self.cleared_slots else 0):  # A small call.
            self.slots[self.ids[entry] & self.cleared_slots - 1] = 0
        self.documents = 0
        self.row_start = self.next_entry = self.next_sum = 1
        self.make_room(0, 0)
        return self.use_slots(FEWEST_SLOT_BITS)

    cdef Rows make_rows(self):
        cdef Rows rows = Rows.__new__(Rows)
        cdef char* start
        rows.documents, rows.entries = self.documents, self.next_entry - 1
        rows.owner = place_result(rows.documents * sizeof(Row) + 8 * rows.entries, &start)
        rows.rows = <Row*>start
        rows.ids = <int32_t*>(rows.rows + rows.documents)
        rows.counts = rows.ids + rows.entries
        return rows

    cdef int add_to_tally(self) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(self.documents):
            self.tally.length += (<Row*>self.row_buffer.data)[i].length
        self.tally.documents += self.documents
        return self.tally.add(self.ids + 1, self.sums + 1, self.next_entry - 1)

    cdef int take_ids(self, const Spans* batch, const uint32_t* terms) except -1 nogil:
        """The batch's spans are not read."""
        cdef uint32_t* entries = <uint32_t*>self.entry_buffer.reserve(4 * batch.count)
        cdef Py_ssize_t document, start = 0, summed = 0, end, count
        if unlikely(self.next_entry + batch.count > INT32_MAX):
            with gil:
                raise ValueError(
                    f"Document {batch.first_document} and its neighbours have over {INT32_MAX:,} "
                    "distinct terms, the limit."
                )
        self.make_room(batch.count, batch.documents)
        for document in range(batch.documents + 1):
            end = document_end(batch, document)
            self.length += end - start
            check_length(self.length, batch.first_document + document)
            while start < end:
                count = min(STRIDE, end - start)
                if unlikely(self.next_entry - self.row_start + count > self.entries_held()):
                    self.sum_terms(terms + summed, entries + summed, start - summed)
                    summed = start
                    self.grow_slots()
                # Constant arguments let the compiler make a loop for each.
                if self.numbering.signs:
                    find_entries(self, terms + start, count, entries + start, True)
                else:
                    find_entries(self, terms + start, count, entries + start, False)
                start += count
            if document < batch.documents:
                self.end_row()
        self.sum_terms(terms + summed, entries + summed, batch.count - summed)
        return 0

    cdef void sum_terms(
        self, const uint32_t* terms, const uint32_t* entries, Py_ssize_t count
    ) noexcept nogil:
        """A loop of its own: in one, each load would wait to learn where the last count went."""
        memset(self.sums + self.next_sum, 0, 4 * (self.next_entry - self.next_sum))
        self.sums[0], self.next_sum = 0, self.next_entry
        if self.numbering.signs:
            add_terms(self.ids, self.sums, terms, entries, count, True)
        else:
            add_terms(self.ids, self.sums, terms, entries, count, False)

    cdef void end_row(self) noexcept nogil:
        (<Row*>self.row_buffer.data)[self.documents] = Row(self.next_entry - 1, self.length)
        self.documents += 1
        self.row_start, self.length, self.slot_bits = self.next_entry, 0, FEWEST_SLOT_BITS

    cdef uint32_t slot_of(self, uint32_t id) noexcept nogil:
        """The slot that holds `id` in the current row, or else the free one where it belongs."""
        cdef uint32_t mask = (1ULL << self.slot_bits) - 1, slot = id & mask
        # Ids come in runs, so steps of one would be slow to leave them.
        cdef uint32_t step = id * 0x9E3779B97F4A7C15ULL >> 32 | 1
        self.collided = True
        while <uint32_t>self.slots[slot] >= self.row_start and self.slots[slot] >> 32 != id:
            slot = (slot + step) & mask
        return slot

    cdef Py_ssize_t entries_held(self) noexcept nogil:
        return 1LL << self.slot_bits - (3 if self.slot_bits <= MOST_SPARSE_BITS else 1)

    cdef int use_slots(self, int bits) except -1 nogil:
        """Use this many bits of an id. Slots are cleared only the first time in a chunk."""
        cdef Py_ssize_t cleared = self.cleared_slots
        self.slots = <Slot*>self.slot_buffer.reserve(sizeof(Slot) << bits, sizeof(Slot) * cleared)
        self.slot_bits = bits
        if cleared < 1LL << bits:
            self.cleared_slots = 1LL << bits
            memset(self.slots + cleared, 0, sizeof(Slot) * (self.cleared_slots - cleared))
            self.slots[self.cleared_slots - 1] = <Slot>-1  # MISSING's entry is -1 in every row.
        return 0

    cdef int grow_slots(self) except -1 nogil:
        """The row's entries keep their old slots too, where they are merely in the way."""
        cdef Py_ssize_t entry
        self.use_slots(min(self.slot_bits + 2, 32))
        for entry in range(self.row_start, self.next_entry):
            self.slots[self.slot_of(self.ids[entry])] = <Slot>self.ids[entry] << 32 | entry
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


cdef inline int check_length(Py_ssize_t length, int64_t document) except -1 nogil:
    if unlikely(length > INT32_MAX):
        with gil:
            raise ValueError(f"Document {document} has over {INT32_MAX:,} terms, the limit.")
    return 0


cdef inline void find_entries(
    RowCollector collector, const uint32_t* terms, Py_ssize_t count, uint32_t* entries, bint signs
) noexcept nogil:
    """Whether a term is new to its row is a coin toss, so nothing here branches on it."""
    cdef Slot* slots = collector.slots
    cdef uint32_t row_start = collector.row_start, next_entry = collector.next_entry
    cdef uint32_t mask = (1ULL << collector.slot_bits) - 1, id, entry, new
    cdef Slot* slot
    cdef Py_ssize_t i
    for i in range(count):
        id = terms[i] >> 1 if signs else terms[i]
        slot = slots + (id & mask)
        entry = <uint32_t>slot[0]
        if unlikely(if_below(entry, row_start, id, slot[0] >> 32) != id):
            slot = slots + collector.slot_of(id)
            entry = <uint32_t>slot[0]
        new = entry < row_start
        entries[i] = entry = if_below(entry, row_start, next_entry, entry)
        slot[0] = <Slot>id << 32 | entry
        next_entry += new
    collector.next_entry = next_entry


cdef inline void add_terms(
    uint32_t* ids, int32_t* sums, const uint32_t* terms, const uint32_t* entries, Py_ssize_t count,
    bint signs,
) noexcept nogil:
    cdef Py_ssize_t i, entry
    cdef uint32_t term
    for i in range(count):
        term, entry = terms[i], max(<int32_t>entries[i], 0)
        ids[entry] = term >> 1 if signs else term
        sums[entry] += 1 - 2 * <int32_t>(term & 1) if signs else 1
