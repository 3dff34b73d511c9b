"""Counts the segments of a long document apart, and adds them up by ranges of ids.

A segment's counts are divided into buckets by the top bits of their ids. Each bucket can then be
summed over all the segments by one thread, in the cache, and comes out in order.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer, address, place_result
from fastvec._runtime.simd cimport highest_bit, lowest_bit
from fastvec._terms.id_sink cimport IdSink
from fastvec._terms.row_counts cimport Row, Rows
from fastvec._terms.spans cimport MISSING, Numbering, Spans, document_end
from fastvec._terms.table cimport MAX_TERMS
from fastvec._terms.tally cimport Tally

import numpy as np

cdef enum:
    BUCKET_BITS = 8
    BUCKETS = 1 << BUCKET_BITS
    MOST_DENSE_BITS = 16  # A bucket with a wider range of ids is sorted instead.
    CACHED = 1 << 14
    FEWEST_COMPACTED = 1 << 22
    STRIDE = 1024


cdef struct Entry:
    uint32_t id
    uint32_t count  # It wraps round where it is negative.


@cython.final
cdef class Sums:
    """Counts in buckets by id, in which an id may stand more than once."""

    cdef readonly Py_ssize_t entries
    cdef int shift  # From an id to its bucket.
    cdef Entry* items
    cdef int64_t* starts  # Of each bucket, and the end of the last.
    cdef Buffer owner

    @staticmethod
    def of(Rows row not None):
        """The counts of one row."""
        cdef Buffer scratch = Buffer()
        cdef Entry* items = <Entry*>scratch.reserve(row.entries * sizeof(Entry))
        cdef Py_ssize_t i
        with nogil:
            for i in range(row.entries):
                items[i] = Entry(row.ids[i], row.counts[i])
        return in_buckets(items, row.entries)


cdef Sums in_buckets(const Entry* items, Py_ssize_t size):
    cdef Sums sums = Sums.__new__(Sums)
    cdef uint32_t bits = BUCKETS - 1
    cdef Py_ssize_t i
    sums.owner = Buffer()  # In the arena, the rows on either side would keep it from being freed.
    sums.starts = <int64_t*>sums.owner.reserve(8 * (BUCKETS + 1) + size * sizeof(Entry))
    sums.entries, sums.items = size, <Entry*>(sums.starts + BUCKETS + 1)
    with nogil:
        for i in range(size):
            bits |= items[i].id
        sums.shift = highest_bit(bits) + 1 - BUCKET_BITS
        distribute(items, size, sums.shift, sums.items, sums.starts)
    return sums


cdef int distribute(
    const Entry* items, Py_ssize_t size, int shift, Entry* out, int64_t* starts
) except -1 nogil:
    """A stable sort by the bits of each id from `shift` on, as many as choose a bucket."""
    cdef Entry* cursors[BUCKETS]
    cdef Py_ssize_t bucket, i
    memset(starts, 0, 8 * (BUCKETS + 1))
    for i in range(size):
        starts[(items[i].id >> shift & BUCKETS - 1) + 1] += 1
    for bucket in range(BUCKETS):
        cursors[bucket] = out + starts[bucket]
        starts[bucket + 1] += starts[bucket]
    for i in range(size):
        bucket = items[i].id >> shift & BUCKETS - 1
        cursors[bucket][0] = items[i]
        cursors[bucket] += 1
        poll_at(i, 1)
    return 0


@cython.final
cdef class SegmentCollector(IdSink):
    """Counts one segment at a time.

    Its ids need not come out distinct, so a small cache does in place of a row's hash table: an id
    that finds another in its slot puts that one on a list.
    """

    cdef Buffer evicted
    cdef Py_ssize_t size, most  # Of `evicted`: now, and before it is compacted.
    cdef int64_t length
    cdef int step  # What a term adds to its count.
    cdef Entry cache[CACHED]

    def __init__(self, Numbering numbering not None):
        super().__init__(numbering)
        self.evicted = Buffer()
        memset(self.cache, 0xFF, sizeof(self.cache))  # MISSING marks a free slot.

    def begin(self, bint overlaps):
        """If the segment `overlaps` the one before, the terms of its first text are subtracted."""
        self.size, self.most, self.length, self.step = 0, FEWEST_COMPACTED, 0, 1 - 2 * overlaps

    def add_ids(self, ids, columns):
        """Count the column of each id in a stream. It adds nothing to the length."""
        cdef Py_ssize_t size = len(ids), count, start = 0, i
        cdef const uint32_t* id = <uint32_t*>address(ids, size, 4)
        cdef const uint32_t* column = <uint32_t*>address(columns, 1, 4)
        cdef uint32_t terms[STRIDE]
        cdef uint32_t missing
        with nogil:
            while start < size:
                count = min(STRIDE, size - start)
                for i in range(count):
                    missing = -<uint32_t>(id[start + i] >= MAX_TERMS)
                    terms[i] = column[id[start + i] & ~missing] | missing
                self.add(terms, count)
                poll_at(start // STRIDE, 4 * STRIDE)
                start += STRIDE

    def finish(self):
        """The segment's sums, and how many terms it has."""
        cdef Entry* out = self.make_room(CACHED)
        cdef Py_ssize_t count = 0, i
        with nogil:
            for i in range(CACHED):
                out[count] = self.cache[i]
                count += self.cache[i].id != MISSING
            memset(self.cache, 0xFF, sizeof(self.cache))
        return in_buckets(<Entry*>self.evicted.data, self.size + count), self.length

    cdef int take_ids(self, const Spans* batch, const uint32_t* terms) except -1 nogil:
        cdef Py_ssize_t document, start = 0, end
        for document in range(batch.documents + 1):
            end = document_end(batch, document)
            self.add(terms + start, end - start)
            self.length += self.step * (end - start)
            if document < batch.documents:
                self.step = 1
            start = end
        return 0

    cdef int add(self, const uint32_t* terms, Py_ssize_t count) except -1 nogil:
        if self.size > self.most:
            with gil:
                self.compact()
        cdef Entry* out = self.make_room(count)
        # Constant arguments let the compiler make a loop for each.
        if self.numbering.signs:
            self.size += add_to_cache(self.cache, terms, count, self.step, out, True)
        else:
            self.size += add_to_cache(self.cache, terms, count, self.step, out, False)
        return 0

    cdef Entry* make_room(self, Py_ssize_t count) except NULL nogil:
        cdef Py_ssize_t used = self.size * sizeof(Entry)
        return <Entry*>self.evicted.reserve(used + count * sizeof(Entry), used) + self.size

    cdef int compact(self) except -1:
        """Text with few places to cut makes a long segment, whose memory must follow its terms."""
        cdef Rows row = Join([in_buckets(<Entry*>self.evicted.data, self.size)], 0).row(0, BUCKETS)
        cdef Py_ssize_t i
        for i in range(row.entries):
            (<Entry*>self.evicted.data)[i] = Entry(row.ids[i], row.counts[i])
        self.size, self.most = row.entries, max(self.most, 2 * row.entries)
        return 0


cdef inline Py_ssize_t add_to_cache(
    Entry* cache, const uint32_t* terms, Py_ssize_t size, uint32_t step, Entry* evicted, bint signs
) noexcept nogil:
    """Returns how many were evicted. Whether an id is cached is too uncertain to branch on."""
    cdef Py_ssize_t count = 0, i
    cdef uint32_t id, hit, added
    cdef Entry* slot
    cdef Entry old
    for i in range(size):
        id = terms[i] >> 1 if signs else terms[i]
        added = step * (1 - 2 * (terms[i] & 1)) if signs else step
        slot = cache + (id & CACHED - 1)
        evicted[count] = old = slot[0]
        hit = old.id == id
        count += (old.id != MISSING) & ~hit
        slot[0] = Entry(id, (old.count & -hit) + added)
    return count


# One of a join's `Sums`, in a form that needs no GIL.
cdef struct Source:
    const Entry* items
    const int64_t* starts
    int finer  # From one of the join's buckets to the first of its own.


@cython.final
cdef class Join:
    """Adds up the `Sums` of a document of `length` terms. Calls of `row` may run at once."""

    cdef list sums
    cdef Buffer source_buffer
    cdef Source* sources
    cdef Py_ssize_t count
    cdef int64_t length
    cdef int shift  # The widest of theirs, so each bucket is a run of buckets in each of them.
    cdef int64_t starts[BUCKETS + 1]

    def __init__(self, list sums not None, int64_t length):
        cdef Sums some
        cdef Py_ssize_t bucket, i
        self.sums, self.count, self.length, self.source_buffer = sums, len(sums), length, Buffer()
        self.sources = <Source*>self.source_buffer.reserve(self.count * sizeof(Source))
        for some in sums:
            self.shift = max(self.shift, some.shift)
        for i, some in enumerate(sums):
            self.sources[i] = Source(some.items, some.starts, self.shift - some.shift)
            for bucket in range(BUCKETS + 1):
                self.starts[bucket] += start_of(self.sources[i], bucket)

    def edges(self):
        """How many entries come before each bucket, and how many there are in all."""
        return np.array(self.starts, np.int64)

    def row(self, Py_ssize_t first, Py_ssize_t stop, Tally tally=None):
        """The row's entries in these buckets, in order. If a `tally` is given, it counts them."""
        cdef Buffer scratch = Buffer(), summed = Buffer()
        cdef Py_ssize_t room = min(
            self.starts[stop] - self.starts[first], stop - first << self.shift
        )
        cdef Rows row = Rows.__new__(Rows)
        row.ids = <int32_t*>summed.reserve(8 * room)
        row.counts = row.ids + room
        with nogil:
            if self.shift <= MOST_DENSE_BITS:
                self.sum_in_array(first, stop, row, scratch)
            else:
                self.sum_by_sorting(first, stop, row, scratch)
        # The row is kept, and may need a small share of that room.
        row.owner = place_result(sizeof(Row) + 8 * row.entries, <char**>&row.rows)
        with nogil:
            row.ids = <int32_t*>memcpy(row.rows + 1, row.ids, 4 * row.entries)
            row.counts = <int32_t*>memcpy(row.ids + row.entries, row.counts, 4 * row.entries)
            row.documents, row.rows[0] = 1, Row(row.entries, self.length)
            if tally is not None:
                tally.add(<uint32_t*>row.ids, row.counts, row.entries)
                tally.documents += first == 0
                tally.length += self.length * (first == 0)
        return row

    cdef int sum_in_array(
        self, Py_ssize_t first, Py_ssize_t stop, Rows row, Buffer scratch
    ) except -1 nogil:
        cdef uint32_t mask = (1 << self.shift) - 1, place
        cdef Py_ssize_t words = mask // 64 + 1, size = 0, bucket, word, i, k
        # Hashed terms can sum to zero, so a bit says which ids have been seen.
        cdef uint64_t* seen = <uint64_t*>memset(scratch.reserve(264 * words), 0, 264 * words)
        cdef uint32_t* sums = <uint32_t*>(seen + words)
        cdef Source source
        cdef uint64_t bits
        for bucket in range(first, stop):
            for k in range(self.count):
                source = self.sources[k]
                for i in range(start_of(source, bucket), start_of(source, bucket + 1)):
                    place = source.items[i].id & mask
                    sums[place] += source.items[i].count
                    seen[place // 64] |= 1ULL << place % 64
            for word in range(words):
                bits, seen[word] = seen[word], 0
                while bits:
                    place = 64 * word + lowest_bit(bits)
                    row.ids[size], row.counts[size] = bucket << self.shift | place, sums[place]
                    sums[place], bits, size = 0, bits & bits - 1, size + 1
        row.entries = size
        return 0

    cdef int sum_by_sorting(
        self, Py_ssize_t first, Py_ssize_t stop, Rows row, Buffer scratch
    ) except -1 nogil:
        cdef int64_t starts[BUCKETS + 1]
        cdef Py_ssize_t last = -1, bucket, size, start, taken, i
        cdef uint32_t id = MISSING, total = 0, same
        cdef Entry* items
        cdef Entry* spare
        for bucket in range(first, stop):
            size = self.starts[bucket + 1] - self.starts[bucket]
            items = spare = <Entry*>scratch.reserve(2 * size * sizeof(Entry))
            for i in range(self.count):
                start = start_of(self.sources[i], bucket)
                taken = start_of(self.sources[i], bucket + 1) - start
                memcpy(spare, self.sources[i].items + start, taken * sizeof(Entry))
                spare += taken
            for i in range((self.shift + BUCKET_BITS - 1) // BUCKET_BITS):
                distribute(items, size, i * BUCKET_BITS, spare, starts)
                items, spare = spare, items
            for i in range(size):
                same, id = items[i].id == id, items[i].id
                last, total = last + 1 - same, (total & -same) + items[i].count
                row.ids[last], row.counts[last] = id, total
        row.entries = last + 1
        return 0


cdef inline int64_t start_of(Source source, int64_t bucket) noexcept nogil:
    return source.starts[min(bucket << source.finer, BUCKETS)]
