"""Scores a query against rows, exactly. Every method of search ends here.

A subclass only chooses which members to `consider`, and may pass over one only if it cannot reach
the score that is `needed`. As each score is the same sum, in column order and in float64, no
result depends on the method, on the threads or on the other rows.
"""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport highest_bit, prefetch
from fastvec._similarity.rows cimport Member, weight_at

import numpy as np

cdef enum:
    MOST_OWN_SLOTS = 250_000  # With more columns than this, they share slots.
    OWN_SLOTS = 0x7FFFFFFF  # The mask that leaves a column as it is.
    FEWEST_SLOTS = 1 << 12
    MOST_SPARE_SLOTS = 1 << 17
    SLOTS_PER_TERM = 48
    MOST_FETCHED = 256  # Entries of a row. The processor fetches the rest by itself.
    MOST_FOUND = 1 << 16  # `search` returns early once it holds this many hits.

cdef double ALMOST_ONE = 1 - 1e-13  # Equal rows come this close, and then score 1.
cdef double SMALLEST_FLOAT = 2e-45


@cython.final
cdef class Request:
    """What is asked: for each query, the `k` best rows that score at least `floor`, above 0.

    `ranges` holds the positions from and up to which each query may match, `allowed` marks the
    rows that may match, and with `next_copy` a member's copies match too. Each may be None.
    Without `next_copy` a search reads each mark at most once, so marks may be cleared as it runs.
    """

    def __init__(
        self, Rows queries, Py_ssize_t k, double floor, ranges=None, allowed=None, next_copy=None
    ):
        self.queries, self.k, self.floor, self.ranges = queries, k, floor, ranges
        self.arrays = allowed, next_copy
        if ranges is not None:
            self.bounds = <int32_t*>address(ranges, 2 * queries.height, 4)
        if allowed is not None:
            self.allowed = <uint8_t*>address(allowed, 0, 1)
        if next_copy is not None:
            self.next_copy = <int32_t*>address(next_copy, 0, 4)


cdef class Searcher:
    """One thread's means of search. This base class scores every member, and needs no index.

    After an error it must not be used again.
    """

    def __init__(self, Members members):
        self.members, self.best = members, Best()
        self.slot_buffer, self.link_buffer = Buffer(), Buffer()
        self.found_rows, self.found_scores = Buffer(), Buffer()

    def search(self, Request request, queries):
        """The number of hits of the first few `queries` or of all, and their rows and scores."""
        cdef Py_ssize_t i, done = 0, total = len(queries)
        counts = np.zeros(total, np.int32)
        cdef const int32_t* query = <int32_t*>address(queries, total, 4)
        cdef int32_t* count = <int32_t*>address(counts, total, 4)
        self.begin(request)
        with nogil:
            while done < total and self.found < MOST_FOUND:
                if self.select(query[done]):
                    self.best.reset(request.k, request.floor)
                    self.spread()
                    self.find()
                    for i in range(1, self.length + 1):
                        self.slots[self.links[i].column & self.mask] = 0
                    count[done] = self.keep(self.best)
                done += 1
        return self.results(counts if done == total else counts[:done].copy())

    cdef void begin(self, Request request):
        self.request, self.found = request, 0
        self.is_single = request.queries.is_single and self.members.rows.is_single

    cdef bint select(self, Py_ssize_t query) noexcept nogil:
        """Turn to a query, and say whether it can match anything."""
        cdef double norm = self.request.queries.norm(query)
        self.start = self.request.queries.indptr[query]
        self.length = self.request.queries.indptr[query + 1] - self.start
        self.low, self.high = 0, self.members.count
        if self.request.bounds:
            self.low, self.high = self.request.bounds[2 * query], self.request.bounds[2 * query + 1]
        self.scale = 1 / norm if norm else 0
        return 0 < norm < INFINITY and self.low < self.high and self.request.k > 0

    cdef int spread(self) except -1 nogil:
        """Make the query's weights quick to find by column, in memory that follows its length."""
        cdef Py_ssize_t i, size = self.members.rows.width
        cdef int32_t column
        cdef int32_t* slot
        cdef double weight
        if size > MOST_OWN_SLOTS:
            size = max(min(SLOTS_PER_TERM * self.length, <Py_ssize_t>MOST_SPARE_SLOTS), self.length)
            size = <Py_ssize_t>1 << highest_bit(max(size, <Py_ssize_t>FEWEST_SLOTS))
        if size > self.slot_count:
            self.slots, self.slot_count = <int32_t*>self.slot_buffer.reserve(4 * size), size
            self.mask = OWN_SLOTS if size == self.members.rows.width else <int32_t>(size - 1)
            memset(self.slots, 0, 4 * size)
        self.links = <Link*>self.link_buffer.reserve((self.length + 1) * sizeof(Link))
        self.links[0] = Link(0, -1, 0)
        for i in range(self.length):
            column = self.request.queries.indices[self.start + i]
            slot = self.slots + (column & self.mask)
            weight = weight_at(self.request.queries, self.start + i)
            self.links[i + 1] = Link(weight, column, slot[0])
            slot[0] = <int32_t>(i + 1)
        return 0

    cdef int find(self) except -1 nogil:
        cdef Py_ssize_t position
        for position in range(self.low, self.high):
            if self.admits(position):
                self.consider(self.best, position)
        return self.spend(self.high - self.low)

    cdef double needed(self, Best best) noexcept nogil:
        """What the product of the query and a member, both scaled, must reach to be worth scoring.

        It errs on the low side by more than the rounding of any score.
        """
        cdef double floor = best.floor * (1 - 1e-6) - (SMALLEST_FLOAT if self.is_single else 0)
        return max(floor if self.members.cosine else floor * self.members.shrink * self.scale, 0)

    cdef double grain(self) noexcept nogil:
        """Scaled products that differ by less than this may round to one score, however small."""
        cdef double step = SMALLEST_FLOAT if self.is_single else 0
        return step if self.members.cosine else step * self.members.shrink * self.scale

    cdef bint admits(self, Py_ssize_t position) noexcept nogil:
        """Whether the member, or a copy of it, is allowed."""
        if not self.request.allowed:
            return True
        cdef int32_t row = self.members.at[position].row
        while row >= 0 and not self.request.allowed[row]:
            row = self.request.next_copy[row] if self.request.next_copy else -1
        return row >= 0

    cdef double product(self, int64_t start, Py_ssize_t length) noexcept nogil:
        """The query times the member whose entries these are."""
        cdef const int32_t* columns = self.members.rows.indices + start
        cdef const void* data = self.members.rows.data
        if self.members.rows.is_single:
            return sparse_product(self, columns, <const float*>data + start, length)
        return sparse_product(self, columns, <const double*>data + start, length)

    cdef int consider(self, Best best, Py_ssize_t position) except -1 nogil:
        """Score a member that `admits` let in, and `offer` it."""
        cdef Member member = self.members.at[position]
        Searcher.offer(self, best, position, self.product(member.start, member.length))
        return self.spend(150 + 4 * <int64_t>member.length)

    cdef int offer(self, Best best, Py_ssize_t position, double product) except -1 nogil:
        """Offer a member and its copies to `best`, given its product with the query."""
        cdef Member member = self.members.at[position]
        cdef double score = product
        cdef int32_t row = member.row
        if self.members.cosine:
            score *= self.scale * member.scale
            if score > ALMOST_ONE:
                score = 1
        if self.is_single:
            score = <float>score
        if not self.request.next_copy:
            best.offer(score, row)
        else:
            while row >= 0 and score >= best.floor:
                if not self.request.allowed or self.request.allowed[row]:
                    if not best.offer(score, row):
                        break
                row = self.request.next_copy[row]
        return 0

    cdef void fetch(self, Py_ssize_t position) noexcept nogil:
        """Start to bring a member's entries into the cache."""
        cdef Member member = self.members.at[position]
        cdef Py_ssize_t i, size = 4 if self.members.rows.is_single else 8
        cdef const int32_t* columns = self.members.rows.indices + member.start
        cdef const char* weights = <const char*>self.members.rows.data + size * member.start
        prefetch(columns)
        prefetch(weights)
        prefetch(columns + member.length - 1)
        prefetch(weights + size * (member.length - 1))
        for i in range(16, min(member.length - 16, MOST_FETCHED), 16):
            prefetch(columns + i)
            prefetch(weights + size * i)

    cdef int spend(self, int64_t cycles) except -1 nogil:
        """Count work done, and look for Ctrl-C now and then."""
        self.work += cycles
        if self.work > self.next_poll + 8 * POLL_INTERVAL:
            self.next_poll = self.work
            poll_interrupt()
        return 0

    cdef int keep(self, Best best) except -1 nogil:
        """Add a query's hits to those found, and return their number."""
        cdef Py_ssize_t i, size = 4 if self.is_single else 8, found = self.found
        self.found += best.size
        cdef int32_t* rows = <int32_t*>self.found_rows.reserve(4 * self.found, 4 * found)
        cdef void* scores = self.found_scores.reserve(size * self.found, size * found)
        best.sort()
        for i in range(best.size):
            rows[found + i] = <int32_t>best.hits[i].position
            if self.is_single:
                (<float*>scores)[found + i] = <float>best.hits[i].score
            else:
                (<double*>scores)[found + i] = best.hits[i].score
        return <int>best.size

    cdef tuple results(self, object counts):
        cdef Py_ssize_t size = 4 if self.is_single else 8
        rows = np.empty(self.found, np.int32)
        scores = np.empty(self.found, np.float32 if self.is_single else np.float64)
        if self.found:
            memcpy(address(rows, self.found, 4), self.found_rows.data, 4 * self.found)
            memcpy(address(scores, self.found, size), self.found_scores.data, size * self.found)
        self.request = None
        return counts, rows, scores


cdef inline double sparse_product(
    Searcher query, const int32_t* columns, const floating* weights, Py_ssize_t length
) noexcept nogil:
    """Whether the query has a term is a coin toss, so a miss adds the zero of link 0."""
    cdef const int32_t* slots = query.slots
    cdef const Link* links = query.links
    cdef int32_t link, mask = query.mask
    cdef double total = 0
    cdef Py_ssize_t i
    if mask == OWN_SLOTS:
        for i in range(length):
            total += links[slots[columns[i]]].weight * weights[i]
        return total
    for i in range(length):
        link = slots[columns[i] & mask]
        while links[link].next and links[link].column != columns[i]:
            link = links[link].next
        total += links[link & -<int32_t>(links[link].column == columns[i])].weight * weights[i]
    return total
