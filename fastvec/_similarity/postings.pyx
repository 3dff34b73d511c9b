"""Search by accumulation: estimate every score in 16 bits, and score only the few that may be best.

A term's postings add to the sums of the members that have it. A common term is instead a dense
column of bytes, which vectors add many times faster. The sums cover a tile of members at a time,
so that they stay in the first-level cache. Their error has a known bound, so nothing is missed.
"""

cimport cython
from libc.math cimport ceil, fabs, floor
from libc.stdint cimport INT32_MAX, int8_t, int16_t, int32_t, int64_t
from libc.string cimport memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport prefetch
from fastvec._similarity.rows cimport Member, Members, weight_at
from fastvec._similarity.searcher cimport Searcher
from fastvec._similarity.top_k cimport Best

import numpy as np

cdef enum:
    TILE = 1 << 13
    LANES = 64  # Sums are added and scanned in runs of this many.
    FULL_SUM = 16000  # The highest score that a query can have. The rest of int16 is for errors.
    FULL_POSTING = 32767  # A column's largest weight, in a posting and in a dense column.
    FULL_BYTE = 127
    SHORTLIST = 1 << 10
    SCAN_PER_POSTING = 64  # Scanning this many sums costs as much as going back over a posting.


@cython.final
cdef class Postings:
    """For each column, its members' positions and weights or, if it is common, all its weights."""

    cdef Members members
    cdef const int64_t[::1] starts
    cdef int32_t[::1] positions
    cdef int16_t[::1] weights
    cdef double[::1] largest  # Each column's largest scaled weight, without its sign.
    cdef const int32_t[::1] dense_row  # Each column's row of `dense`, or -1.
    cdef int8_t[:, ::1] dense

    def __init__(self, Members members, frequencies, is_common):
        sizes = np.where(is_common, 0, frequencies)
        starts = np.concatenate([[0], sizes.cumsum(dtype=np.int64)])
        self.members, self.starts = members, starts
        self.positions = np.empty(starts[len(sizes)] + 1, np.int32)
        self.weights = np.empty(starts[len(sizes)] + 1, np.int16)
        self.largest = np.zeros(len(sizes))
        self.dense_row = np.where(is_common, is_common.cumsum() - 1, -1).astype(np.int32)
        self.dense = np.zeros((is_common.sum(), members.count + LANES), np.int8)
        cdef int64_t[::1] ends = starts.copy()
        with nogil:
            self.find_largest()
            self.fill(&ends[0])

    cdef int find_largest(self) except -1 nogil:
        cdef Py_ssize_t position, column
        cdef int64_t entry
        cdef Member member
        cdef double weight
        for position in range(self.members.count):
            member = self.members.at[position]
            for entry in range(member.start, member.start + member.length):
                column = self.members.rows.indices[entry]
                weight = fabs(weight_at(self.members.rows, entry) * member.scale)
                self.largest[column] = max(self.largest[column], weight)
            poll_at(position, 256)
        return 0

    cdef int fill(self, int64_t* ends) except -1 nogil:
        cdef Py_ssize_t position, column
        cdef int64_t entry
        cdef Member member
        cdef double share
        for position in range(self.members.count):
            member = self.members.at[position]
            for entry in range(member.start, member.start + member.length):
                column = self.members.rows.indices[entry]
                share = weight_at(self.members.rows, entry) * member.scale
                share = share / self.largest[column] if share else 0
                if self.dense_row[column] >= 0:
                    self.dense[self.dense_row[column], position] = rounded(share * FULL_BYTE)
                else:
                    self.positions[ends[column]] = <int32_t>position
                    self.weights[ends[column]] = rounded(share * FULL_POSTING)
                    ends[column] += 1
            poll_at(position, 256)
        return 0


cdef inline int32_t rounded(double value) noexcept nogil:
    """The nearest whole number, for a value that fits 16 bits."""
    return <int32_t>(value + 32768.5) - 32768


# Where a query stands in one term's postings. Each adds (factor * weight + bias) >> 32 to a sum.
cdef struct Cursor:
    int64_t tile_start
    int64_t next
    int64_t stop
    int64_t factor
    int64_t bias


@cython.final
cdef class Accumulator(Searcher):
    cdef Postings postings
    cdef int16_t sums[TILE]  # All zero between tiles.

    cdef Buffer cursor_buffer, column_buffer, factor_buffer
    cdef Cursor* cursors
    cdef const int8_t** columns
    cdef int16_t* factors
    cdef Py_ssize_t cursor_count, column_count

    # A scaled score times `unit` is at most `above` over its sum, and at most `below` under it.
    cdef double unit, above, below
    cdef int32_t cut  # The least sum that is worth a place on the shortlist.

    cdef Best highest  # Of the sums.
    cdef int32_t listed_positions[SHORTLIST]
    cdef int16_t listed_sums[SHORTLIST]
    cdef Py_ssize_t listed

    def __init__(self, Postings postings):
        super().__init__(postings.members)
        self.postings, self.highest = postings, Best()
        self.cursor_buffer, self.column_buffer, self.factor_buffer = Buffer(), Buffer(), Buffer()

    cdef int find(self) except -1 nogil:
        cdef Py_ssize_t start = self.low, size, added
        self.open_terms()
        if FULL_SUM + self.above + self.below > 32767:  # Tens of thousands of terms.
            return Searcher.find(self)
        self.highest.reset(self.request.k, -32768)
        self.cut = -32768
        self.raise_cut()
        while True:
            if not self.column_count:
                start = self.next_position()
            if start >= self.high or self.cut > FULL_SUM + self.below:
                return self.score_shortlist()
            size = min(<Py_ssize_t>TILE, self.high - start)
            if self.column_count:
                add_columns(self.sums, size, self.columns, self.factors, self.column_count, start)
                memset(self.sums + size, 0, 2 * (-size & (LANES - 1)))
            added = self.add_postings(start, start + size)
            if self.column_count or added * SCAN_PER_POSTING > size:
                self.scan(start, size)
            else:
                self.revisit(start)
            self.spend(2 * added + size * (self.column_count + 1) // 16 + 8 * self.length)
            start += size

    cdef int open_terms(self) except -1 nogil:
        """Set up a cursor or a column for each of the query's terms, and bound the errors."""
        cdef Py_ssize_t i, column
        cdef double reach, total = 0
        cdef Cursor* cursor
        self.cursors = <Cursor*>self.cursor_buffer.reserve(self.length * sizeof(Cursor))
        self.columns = <const int8_t**>self.column_buffer.reserve(self.length * sizeof(void*))
        self.factors = <int16_t*>self.factor_buffer.reserve(self.length * 2)
        for i in range(1, self.length + 1):
            total += fabs(self.links[i].weight) * self.postings.largest[self.links[i].column]
        self.unit = FULL_SUM / max(min(total * self.scale, 1), 1e-30)
        self.cursor_count = self.column_count = 0
        self.above = self.below = 0
        for i in range(1, self.length + 1):
            column = self.links[i].column
            reach = self.links[i].weight * self.scale * self.postings.largest[column] * self.unit
            if self.postings.dense_row[column] >= 0:
                self.columns[self.column_count] = &self.postings.dense[self.postings.dense_row[column], 0]
                self.factors[self.column_count] = rounded(reach * 256 / FULL_BYTE)
                self.column_count += 1
                # The byte and the factor are rounded to nearest, and their product down.
                self.above += fabs(reach) / (2 * FULL_BYTE) + 1.26
                self.below += fabs(reach) / (2 * FULL_BYTE) + 0.26
                continue
            cursor = self.cursors + self.cursor_count
            cursor.next, cursor.stop = self.postings.starts[column], self.postings.starts[column + 1]
            if self.low:
                cursor.next = first_from(&self.postings.positions[0], cursor, self.low)
            if cursor.next < cursor.stop and self.links[i].weight:
                # Rounded up, so that a member which scores above 0 has a sum above 0.
                cursor.factor = <int64_t>(reach * (4294967296.0 / FULL_POSTING))
                cursor.bias = (<int64_t>1 << 32) + <int64_t>fabs(<double>cursor.factor) // 2 + 65536
                self.below += fabs(reach) / FULL_POSTING + 1.001
                self.cursor_count += 1
        return 0

    cdef Py_ssize_t next_position(self) noexcept nogil:
        """The first position that any cursor has yet to reach."""
        cdef Py_ssize_t i, least = INT32_MAX
        for i in range(self.cursor_count):
            if self.cursors[i].next < self.cursors[i].stop:
                least = min(least, self.postings.positions[self.cursors[i].next])
        return least

    cdef Py_ssize_t add_postings(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Add every term's postings within a tile to the sums, and return their number."""
        cdef const int32_t* positions = &self.postings.positions[0]
        cdef const int16_t* weights = &self.postings.weights[0]
        cdef int16_t* sums = self.sums
        cdef int64_t at, end, factor, bias, step
        cdef Py_ssize_t i, added = 0
        for i in range(self.cursor_count):
            at, end = self.cursors[i].next, self.cursors[i].stop
            factor, bias = self.cursors[i].factor, self.cursors[i].bias
            self.cursors[i].tile_start = at
            while at + 4 <= end and positions[at + 3] < stop:
                for step in range(4):
                    sums[positions[at + step] - start] += (factor * weights[at + step] + bias) >> 32
                at += 4
            while at < end and positions[at] < stop:
                sums[positions[at] - start] += (factor * weights[at] + bias) >> 32
                at += 1
            added += at - self.cursors[i].next
            self.cursors[i].next = at
        return added

    cdef int scan(self, Py_ssize_t start, Py_ssize_t size) except -1 nogil:
        """Shortlist the high sums of a tile, and clear it."""
        cdef Py_ssize_t run = 0, i
        while True:
            run += first_run_reaching(self.sums + run, size - run, self.cut)
            if run >= size:
                break
            for i in range(run, min(run + LANES, size)):
                if self.sums[i] >= self.cut:
                    self.shortlist(start + i, self.sums[i])
            run += LANES
        memset(self.sums, 0, 2 * size)
        return 0

    cdef int revisit(self, Py_ssize_t start) except -1 nogil:
        """`scan`, for a tile with few postings and no dense column."""
        cdef Py_ssize_t i, position
        cdef int64_t at
        for i in range(self.cursor_count):
            for at in range(self.cursors[i].tile_start, self.cursors[i].next):
                position = self.postings.positions[at]
                if self.sums[position - start] >= self.cut:
                    self.shortlist(position, self.sums[position - start])
                self.sums[position - start] = 0
        return 0

    cdef int shortlist(self, Py_ssize_t position, int16_t total) except -1 nogil:
        if not self.admits(position):
            return 0
        prefetch(self.members.at + position)
        self.listed_positions[self.listed] = <int32_t>position
        self.listed_sums[self.listed] = total
        self.listed += 1
        if total > self.highest.floor and self.highest.k < self.members.count:
            self.highest.offer(total, position)
            self.cut = max(self.cut, <int32_t>(self.highest.floor - self.above - self.below - 2))
        if self.listed == SHORTLIST:
            self.score_shortlist()
        return 0

    cdef int score_shortlist(self) except -1 nogil:
        """Score the highest sums, and then those others that the scores have not ruled out."""
        cdef int32_t chosen[SHORTLIST]
        cdef Py_ssize_t i, count
        cdef int32_t least = max(self.cut, <int32_t>self.highest.floor), most = INT32_MAX
        for _ in range(2):
            count = 0
            for i in range(self.listed):
                chosen[count] = self.listed_positions[i]
                count += (least <= self.listed_sums[i]) & (self.listed_sums[i] < most)
            self.consider_all(chosen, count)
            self.raise_cut()
            least, most = self.cut, least
        self.listed = 0
        return 0

    cdef void raise_cut(self) noexcept nogil:
        cdef double least = min(self.needed(self.best) * self.unit - self.above, 32767)
        self.cut = max(self.cut, <int32_t>(floor(least) if self.column_count else max(ceil(least), 1)))


cdef int64_t first_from(const int32_t* positions, Cursor* cursor, Py_ssize_t low) noexcept nogil:
    """The cursor's first posting at or after position `low`."""
    cdef int64_t start = cursor.next, stop = cursor.stop, middle
    while start < stop:
        middle = (start + stop) >> 1
        if positions[middle] < low:
            start = middle + 1
        else:
            stop = middle
    return start


cdef void add_columns(
    int16_t* sums,
    Py_ssize_t size,
    const int8_t** columns,
    const int16_t* factors,
    Py_ssize_t count,
    Py_ssize_t start,
) noexcept nogil:
    cdef Py_ssize_t i, column
    cdef const int8_t* weights
    cdef int16_t factor
    for column in range(count):
        weights, factor = columns[column] + start, factors[column]
        for i in range(size):
            sums[i] += <int16_t>((<int16_t>(weights[i] * 256) * factor) >> 16)


cdef Py_ssize_t first_run_reaching(const int16_t* sums, Py_ssize_t size, int32_t cut) noexcept nogil:
    cdef Py_ssize_t run = 0, i
    cdef int16_t most
    while run < size:
        most = -32768
        for i in range(LANES):
            most = max(most, sums[run + i])
        if most >= cut:
            break
        run += LANES
    return run
