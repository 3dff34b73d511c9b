"""Adds up the rows of a long document's segments in an array with a place for each id.

One thread does this for the whole document, and it is many times quicker than a row's hash table.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._runtime.memory cimport Buffer, place_result
from fastvec._runtime.simd cimport lowest_bit
from fastvec._terms.row_counts cimport Row, RowCollector, Rows

cdef enum:
    MOST_IDS = 1 << 22


@cython.final
cdef class SegmentJoiner:
    """Makes one row of each long document, as `collector` would. That takes the largest ids."""

    cdef RowCollector collector
    cdef SegmentSums sums
    cdef bint overflowed

    def __cinit__(self, RowCollector collector not None):
        self.collector, self.sums = collector, SegmentSums()

    def add(self, Rows rows not None, int64_t document):
        if not self.sums.add(rows):
            self.collector.add_segment(rows, document, True)
            self.overflowed = True

    def finish(self, int64_t document):
        """The row of the segments since the last call, which the collector's tally counts."""
        cdef Rows row = self.sums.row()
        cdef bint complete = not self.overflowed and self.sums.length <= INT32_MAX
        self.sums, self.overflowed = SegmentSums(), False
        if not complete:
            self.collector.add_segment(row, document, False)
            return self.collector.finish()
        if self.collector.tally is not None:
            self.collector.tally.length += row.rows[0].length
            self.collector.tally.documents += 1
            with nogil:
                self.collector.tally.add(<uint32_t*>row.ids, row.counts, row.entries)
        return row


@cython.final
cdef class SegmentSums:
    cdef Buffer sums, seen  # `seen` has a bit for each id, because a hashed sum may be zero.
    cdef Py_ssize_t words, entries  # Of `seen`; and how many were added, with repeats.
    cdef int64_t length

    def __cinit__(self):
        self.sums, self.seen = Buffer(), Buffer()

    def add(self, Rows rows not None):
        """Add a segment's last row less its overlap's, or return False if its ids are too large."""
        cdef Py_ssize_t overlap = rows.rows[0].end if rows.documents == 2 else 0, i
        cdef uint32_t id, largest = 0
        cdef uint32_t* sums
        cdef uint64_t* seen
        with nogil:
            for i in range(rows.entries):
                largest = max(largest, <uint32_t>rows.ids[i])
        if largest >= MOST_IDS:
            return False
        with nogil:
            self.make_room(largest // 64 + 1)
            sums, seen = <uint32_t*>self.sums.data, <uint64_t*>self.seen.data
            for i in range(overlap):  # Its terms are in the last row too.
                sums[rows.ids[i]] -= rows.counts[i]
            for i in range(overlap, rows.entries):
                id = rows.ids[i]
                sums[id] += rows.counts[i]
                seen[id // 64] |= 1ULL << id % 64
        self.entries += rows.entries
        self.length += rows.rows[rows.documents - 1].length
        self.length -= rows.rows[0].length if rows.documents == 2 else 0
        return True

    def row(self):
        """What has been added, as one row."""
        cdef Rows rows = Rows.__new__(Rows)
        cdef Py_ssize_t room = min(self.entries, 64 * self.words), count = 0, word
        cdef uint64_t bits
        cdef char* start
        rows.owner = place_result(sizeof(Row) + 8 * room, &start)
        rows.rows = <Row*>start
        rows.ids = <int32_t*>(rows.rows + 1)
        rows.counts = rows.ids + room
        with nogil:
            for word in range(self.words):
                bits = (<uint64_t*>self.seen.data)[word]
                while bits:
                    rows.ids[count] = 64 * word + lowest_bit(bits)
                    rows.counts[count] = (<int32_t*>self.sums.data)[rows.ids[count]]
                    bits &= bits - 1
                    count += 1
        rows.documents, rows.entries, rows.rows[0] = 1, count, Row(count, self.length)
        return rows

    cdef int make_room(self, Py_ssize_t words) except -1 nogil:
        cdef Py_ssize_t old = self.words
        if words > old:
            self.sums.reserve(256 * words, 256 * old)
            self.seen.reserve(8 * words, 8 * old)
            memset(self.sums.data + 256 * old, 0, 256 * (words - old))
            memset(self.seen.data + 8 * old, 0, 8 * (words - old))
            self.words = words
        return 0
