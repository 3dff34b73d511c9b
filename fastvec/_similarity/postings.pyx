"""Search by accumulation: estimate every score in 16 bits, and score only the few that may be best.

A term's postings add to the sums of the members that have it. A common term is instead a dense
column of bytes, which vectors add many times faster. Common terms mostly weigh little, so once the
best scores are high, a single column stands in for them all: the norm of each member's common
weights, which bounds their product (Cauchy-Schwarz). The sums cover a tile of members at a time,
so that they stay in the first-level cache. Their error has a known bound, so nothing is missed.
"""

cimport cython
from libc.math cimport ceil, fabs, sqrt
from libc.stdint cimport INT32_MAX, int8_t, int16_t, int32_t, int64_t, uint32_t
from libc.string cimport memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport SIFT_RUN, prefetch, vector
from fastvec._similarity.rows cimport Member, Members, first_from, weight_at
from fastvec._similarity.searcher cimport Searcher
from fastvec._similarity.top_k cimport Best

cdef enum:
    TILE = 1 << 14
    FULL_SUM = 16000  # The highest score that a query can have. The rest of int16 is for errors.
    FULL_POSTING = 32767  # A column's largest weight, in a posting and in a dense column.
    FULL_BYTE = 127
    LINE = 64  # Of the cache, in bytes.
    AHEAD = 8  # Members that are fetched before their turn to be scored.
    SHORTLIST = 1 << 10
    SUMS_PER_POSTING = 64  # Sifting this many sums costs as much as going back over a posting.
    SUMS_PER_LOOKUP = 100  # Or as looking one member up in the dense columns.


cdef struct Column:
    int64_t start  # Of its postings, or of its bytes if it is dense.
    int32_t size  # The number of its postings, or -1 if it is dense.
    float largest  # No scaled weight in it is larger, without its sign.


@cython.final
cdef class Postings:
    """For each column, its members' positions and weights or, if it is common, all its weights.

    Before use, `fill` every column, `measure` every member, and then `finish`.
    """

    cdef Members members
    cdef const int32_t[::1] frequencies
    cdef Py_ssize_t most  # A column that more members have is dense.
    cdef Buffer column_buffer, position_buffer, weight_buffer, dense_buffer
    cdef Column* columns
    cdef int32_t* positions
    cdef int16_t* weights
    cdef int8_t* dense
    cdef int8_t* norms  # Of each member's common weights, rounded up: one more dense column.
    cdef double largest_norm, mean_norm

    def __init__(self, Members members, const int32_t[::1] frequencies, Py_ssize_t most):
        cdef Py_ssize_t i, width = frequencies.shape[0], postings = 0, dense = 0
        cdef Py_ssize_t stride = whole_runs(members.count) | LINE  # Spreads them over the cache.
        self.members, self.frequencies, self.most = members, frequencies, most
        self.column_buffer, self.position_buffer, self.weight_buffer = Buffer(), Buffer(), Buffer()
        self.columns = <Column*>self.column_buffer.reserve(width * sizeof(Column))
        for i in range(width):
            if frequencies[i] > most:
                self.columns[i], dense = Column(dense, -1, 1e-30), dense + stride
            else:
                self.columns[i], postings = Column(postings, 0, 1e-30), postings + frequencies[i]
        self.positions = <int32_t*>self.position_buffer.reserve(4 * postings)
        self.weights = <int16_t*>self.weight_buffer.reserve(2 * postings)
        self.dense_buffer = Buffer()
        self.dense = <int8_t*>self.dense_buffer.reserve(dense + stride + SIFT_RUN + LINE)
        memset(self.dense, 0, dense + stride + SIFT_RUN + LINE)
        self.dense += -<size_t>self.dense & (LINE - 1)
        self.norms = self.dense + dense

    def fill(self, int32_t first, int32_t stop):
        """Write the columns from `first` up to `stop`. Other threads may write other columns."""
        cdef Py_ssize_t position
        cdef int64_t entry
        cdef Member member
        cdef Column* column
        cdef double weight
        cdef const int32_t* indices = self.members.rows.indices
        cdef int8_t* dense = self.dense
        with nogil:
            for position in range(self.members.count):
                member = self.within(position, first, stop)
                for entry in range(member.start, member.start + member.length):
                    column = self.columns + indices[entry]
                    weight = fabs(weight_at(self.members.rows, entry)) * member.scale
                    column.largest = max(column.largest, <float>(weight * (1 + 1e-6)))
                poll_at(position, 256)
            for position in range(self.members.count):
                member = self.within(position, first, stop)
                for entry in range(member.start, member.start + member.length):
                    column = self.columns + indices[entry]
                    weight = weight_at(self.members.rows, entry) * member.scale / column.largest
                    if column.size < 0:
                        dense[column.start + position] = rounded(weight * FULL_BYTE)
                    else:
                        self.positions[column.start + column.size] = <int32_t>position
                        self.weights[column.start + column.size] = rounded(weight * FULL_POSTING)
                        column.size += 1
                poll_at(position, 256)

    cdef Member within(self, Py_ssize_t position, int32_t first, int32_t stop) noexcept nogil:
        cdef Member member = self.members.at[position]
        cdef int64_t end = member.start + member.length
        if first:
            member.start = first_from(self.members.rows.indices, member.start, end, first)
        if stop < self.frequencies.shape[0]:
            end = first_from(self.members.rows.indices, member.start, end, stop)
        member.length = <int32_t>(end - member.start)
        return member

    def measure(self, Py_ssize_t start, Py_ssize_t stop, double[::1] norms):
        """Write the norm of some members' common weights."""
        cdef Py_ssize_t position
        cdef int64_t entry
        cdef Member member
        cdef double weight, squares
        cdef int32_t frequency
        cdef double[2] counted = [0, 1]  # Whether a term is common is a coin toss.
        with nogil:
            for position in range(start, stop):
                member, squares = self.members.at[position], 0
                for entry in range(member.start, member.start + member.length):
                    weight = weight_at(self.members.rows, entry) * member.scale
                    frequency = self.frequencies[self.members.rows.indices[entry]]
                    weight *= counted[frequency > self.most]
                    squares += weight * weight
                norms[position] = sqrt(squares)

    def finish(self, norms):
        cdef const double* norm = <double*>address(norms, self.members.count, 8)
        cdef Py_ssize_t i
        self.largest_norm = norms.max(initial=1e-30) * (1 + 1e-6)
        self.mean_norm = norms.sum() / max(self.members.count, 1)
        for i in range(self.members.count):
            self.norms[i] = <int8_t>(norm[i] * (FULL_BYTE / self.largest_norm) + 1)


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
    cdef uint32_t sifted[TILE]

    cdef Buffer cursor_buffer, dense_buffer, factor_buffer
    cdef Cursor* cursors
    cdef const int8_t** dense  # Each of these adds byte * factor >> 8 to a sum.
    cdef int16_t* factors
    cdef Py_ssize_t cursor_count, dense_count
    cdef int16_t norm_factor
    cdef double norms_from  # The cut from which the norms stand in for the dense columns.

    # A scaled score times `unit` is at most `above` over its sum, and at most `below` under it.
    cdef double unit, above, below
    cdef double margin  # A sum that is this far under another has a lower score.
    cdef int32_t cut  # The least sum that is worth a place on the shortlist.

    cdef Best highest  # Of the sums.
    cdef int32_t listed_positions[SHORTLIST]
    cdef int16_t listed_sums[SHORTLIST]
    cdef Py_ssize_t listed

    def __init__(self, Postings postings):
        super().__init__(postings.members)
        self.postings, self.highest = postings, Best()
        self.cursor_buffer, self.dense_buffer, self.factor_buffer = Buffer(), Buffer(), Buffer()

    cdef int find(self) except -1 nogil:
        cdef Py_ssize_t start = self.low, size, added, span = SIFT_RUN
        self.open_terms()
        if FULL_SUM + self.above + self.below > 32000:  # Tens of thousands of terms.
            return Searcher.find(self)
        self.margin = min(self.above + self.below + 2 + self.grain() * self.unit, 65536)
        self.highest.reset(self.request.k, -32767)
        self.cut = -32767
        self.raise_cut()
        while True:
            if not self.dense_count:
                start = self.next_position()
            if start >= self.high or self.cut > FULL_SUM + self.below:
                return self.score_shortlist()
            size = min(<Py_ssize_t>TILE, self.high - start)
            added = self.add_postings(start, start + size)
            if self.dense_count or added * SUMS_PER_POSTING > size:
                self.sift_tile(start, size, &span)
            else:
                self.revisit(start)
            self.spend(3 * added + size * (self.dense_count + 1) // 16 + 8 * self.length)
            start += size

    cdef int open_terms(self) except -1 nogil:
        """Set up a cursor or a dense column for each of the query's terms, and bound the errors."""
        cdef Py_ssize_t i
        cdef double weight, reach, usual, total = 0, squares = 0
        cdef Column column
        cdef Cursor* cursor
        cdef const int32_t* positions = self.postings.positions
        self.cursors = <Cursor*>self.cursor_buffer.reserve(self.length * sizeof(Cursor))
        self.dense = <const int8_t**>self.dense_buffer.reserve(self.length * sizeof(void*))
        self.factors = <int16_t*>self.factor_buffer.reserve(self.length * 2)
        for i in range(1, self.length + 1):  # With no branch, so that the cache misses overlap.
            column = self.postings.columns[self.links[i].column]
            total += fabs(self.links[i].weight) * column.largest
        self.unit = FULL_SUM / max(min(total * self.scale, 1), 1e-30)
        self.cursor_count = self.dense_count = 0
        self.above = self.below = 0
        for i in range(1, self.length + 1):
            column = self.postings.columns[self.links[i].column]
            weight = self.links[i].weight * self.scale
            reach = weight * column.largest * self.unit
            if column.size < 0:
                self.dense[self.dense_count] = self.postings.dense + column.start
                self.factors[self.dense_count] = rounded(reach * (256.0 / FULL_BYTE))
                self.dense_count += 1
                squares += weight * weight
                # The byte and the factor are rounded to nearest, and their product down.
                self.above += fabs(reach) * (0.5 / FULL_BYTE) + 1.26
                self.below += fabs(reach) * (0.5 / FULL_BYTE) + 0.26
                continue
            cursor = self.cursors + self.cursor_count
            cursor.next, cursor.stop = column.start, column.start + column.size
            if self.low:
                cursor.next = first_from(positions, cursor.next, cursor.stop, self.low)
            if cursor.next < cursor.stop and self.links[i].weight:
                # Rounded up, so that a member which scores above 0 has a sum above 0.
                cursor.factor = <int64_t>(reach * (4294967296.0 / FULL_POSTING))
                cursor.bias = (<int64_t>1 << 32) + <int64_t>fabs(<double>cursor.factor) // 2 + 65536
                self.below += fabs(reach) * (1.0 / FULL_POSTING) + 1.001
                self.cursor_count += 1
                prefetch(positions + cursor.next)
                prefetch(self.postings.weights + cursor.next)
        reach = sqrt(squares) * self.postings.largest_norm * self.unit
        self.norms_from = 32768
        if self.dense_count > 1 and reach + self.below <= FULL_SUM:
            self.norm_factor = <int16_t>(reach * 256 / FULL_BYTE + 1)
            # Few members pass a cut that is well above the usual bound.
            usual = sqrt(squares) * self.postings.mean_norm
            self.norms_from = min(2.5 * usual, usual + 0.22) * self.unit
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
        cdef const int32_t* positions = self.postings.positions
        cdef const int16_t* weights = self.postings.weights
        cdef int16_t* sums = self.sums
        cdef int64_t at, end, factor, bias, step
        cdef Py_ssize_t i, added = 0
        for i in range(self.cursor_count):
            if i + 2 < self.cursor_count:
                at = self.cursors[i + 2].next
                for step in range(1, 5):
                    prefetch(positions + at + 16 * step)
                prefetch(weights + at + 32)
                prefetch(weights + at + 64)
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

    cdef int sift_tile(self, Py_ssize_t start, Py_ssize_t size, Py_ssize_t* span) except -1 nogil:
        """Add the dense columns, shortlist the high sums, and clear the tile.

        The cut rises fastest at first, so the span that is sifted at once starts small.
        """
        cdef Py_ssize_t done = 0, step
        while done < size:
            step = min(span[0], size - done)
            span[0] = min(2 * span[0], <Py_ssize_t>TILE)
            if self.cut < self.norms_from:
                self.sift_in_full(self.sums + done, start + done, step)
            elif self.sift_by_norms(self.sums + done, start + done, step) * SUMS_PER_LOOKUP > step:
                self.norms_from = 1.15 * self.cut + 1  # Too many passed: wait for a higher cut.
            done += step
        return 0

    cdef int sift_in_full(self, int16_t* sums, Py_ssize_t start, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t i, count = vector.sift(
            sums, whole_runs(size), self.dense, self.factors, self.dense_count, start,
            <int16_t>(self.cut - 1), self.sifted,
        )
        for i in range(count):
            self.shortlist(start + (self.sifted[i] & 0xFFFF), <int16_t>(self.sifted[i] >> 16))
        return 0

    cdef int sift_by_norms(self, int16_t* sums, Py_ssize_t start, Py_ssize_t size) except -1 nogil:
        """The same with the norms first. Return how many members had to be looked up after all."""
        cdef const int8_t* norms = self.postings.norms
        cdef Py_ssize_t i, column, position, count = vector.sift(
            sums, whole_runs(size), &norms, &self.norm_factor, 1, start,
            <int16_t>min(self.cut + self.above - 3, 32767), self.sifted,
        )
        cdef int32_t total
        for i in range(count):
            position = start + (self.sifted[i] & 0xFFFF)
            total = <int16_t>(self.sifted[i] >> 16) - (norms[position] * self.norm_factor >> 8)
            for column in range(self.dense_count):
                total += self.dense[column][position] * self.factors[column] >> 8
            self.shortlist(position, <int16_t>total)
        return <int>count

    cdef int revisit(self, Py_ssize_t start) except -1 nogil:
        """`sift_tile`, for a tile with few postings and no dense column."""
        cdef Py_ssize_t i, position
        cdef int64_t at
        for i in range(self.cursor_count):
            for at in range(self.cursors[i].tile_start, self.cursors[i].next):
                position = self.postings.positions[at]
                if self.sums[position - start] >= self.cut:
                    self.shortlist(position, self.sums[position - start])
                self.sums[position - start] = 0
        return 0

    cdef inline int shortlist(self, Py_ssize_t position, int16_t total) except -1 nogil:
        if total < self.cut or position >= self.high:
            return 0
        if self.request.allowed and not self.admits(position):
            return 0
        prefetch(self.members.at + position)
        self.listed_positions[self.listed] = <int32_t>position
        self.listed_sums[self.listed] = total
        self.listed += 1
        if total > self.highest.floor and self.highest.k < self.members.count:
            self.highest.offer(total, position)
            self.cut = max(self.cut, <int32_t>(self.highest.floor - self.margin))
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
            for i in range(-AHEAD, count):
                if i + AHEAD < count:
                    self.fetch(chosen[i + AHEAD])
                if i >= 0:
                    self.consider(self.best, chosen[i])
            self.raise_cut()
            least, most = self.cut, least
        self.listed = 0
        return 0

    cdef void raise_cut(self) noexcept nogil:
        cdef double least = ceil(min(self.needed(self.best) * self.unit - self.above, 32767))
        self.cut = max(self.cut, <int32_t>(least if self.dense_count else max(least, 1)))


cdef inline Py_ssize_t whole_runs(Py_ssize_t size) noexcept nogil:
    return (size + SIFT_RUN - 1) // SIFT_RUN * SIFT_RUN
