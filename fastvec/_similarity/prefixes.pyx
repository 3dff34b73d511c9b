"""Search by prefix, for short rows or a high threshold: the rarest terms first.

Take each row's terms from the rarest on. Where two rows first share a term, their product is at
most that of the norms of what is left of them (Cauchy-Schwarz). So a pair that reaches a score
shares a term in both *prefixes*: the terms from which the norm left reaches that score. The long
lists of common terms are then never read.

A posting also has a signature of the member's later terms, which bounds the rest of the product
without reading the member. Postings lie in blocks, with each byte of all of them side by side, so
that the compiler can bound many with one vector.
"""

cimport cython
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastvec._matrix.row_sort cimport sort_row
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport OVERHANG, load64, lowest_bit, prefetch
from fastvec._similarity.rows cimport Member, Members, Rows, weight_at
from fastvec._similarity.searcher cimport Searcher

import numpy as np

cdef enum:
    BLOCK = 64  # Postings in a block, so that one byte of each fills a cache line.
    FULL = 254  # A scaled weight or norm of 1, in a posting.
    MOST_TESTED = 24  # Of a query's later terms. Any others are taken to be in every member.
    MOST_CANDIDATES = 192  # That wait to be scored.
    SHORT_LIST = 400
    GRADES = 64  # Candidates are scored in falling order of their bounds, to within this many.
    AHEAD = 8  # Members that are fetched before their turn to be scored.

cdef double SLACK = 1e-5  # More than the error of any bound in float32.


# Weights and norms have no sign, and are rounded up.
cdef struct Posting:
    uint64_t signature  # A bit for each of the member's later terms.
    int32_t position
    uint8_t weight
    uint8_t largest  # Of the later weights.
    uint8_t norm  # Of the later weights.


cdef struct Block:
    uint8_t signatures[8][BLOCK]
    uint8_t weights[BLOCK]
    uint8_t largest[BLOCK]
    uint8_t norms[BLOCK]
    uint8_t unused[BLOCK]  # A block takes the place of its postings.
    int32_t positions[BLOCK]


cdef struct Term:
    double weight
    double total  # Of this weight and all later ones.
    double squares  # Likewise.
    int32_t column
    int32_t bit


@cython.final
cdef class RarestFirst:
    """One row's terms, scaled, from the rarest on. One more, of weight 0, follows the last."""

    cdef const int32_t[::1] rarity  # Each column's place in the order; -1 if no member has it.
    cdef Buffer term_buffer, sorting, scratch
    cdef Term* terms

    def __init__(self, rarity):
        self.rarity = rarity
        self.term_buffer, self.sorting, self.scratch = Buffer(), Buffer(), Buffer()

    cdef int read(self, Rows rows, int64_t start, Py_ssize_t length, double scale) except -1 nogil:
        """Take up a row, and return the number of its terms that any member has."""
        cdef Py_ssize_t i, known = 0, room = length + OVERHANG
        cdef int32_t* keys = <int32_t*>self.sorting.reserve(4 * room * sizeof(int32_t))
        cdef int32_t* places = keys + room
        cdef int32_t* sorted_keys = places + room
        cdef int32_t* order = sorted_keys + room
        cdef const int32_t* columns = rows.indices + start
        cdef double weight, total = 0, squares = 0
        for i in range(length):
            keys[known], places[known] = self.rarity[columns[i]], <int32_t>i
            known += keys[known] >= 0
        sort_row(keys, places, known, self.rarity.shape[0], sorted_keys, order, self.scratch)
        self.terms = <Term*>self.term_buffer.reserve((known + 1) * sizeof(Term))
        self.terms[known] = Term(0, 0, 0, 0, 0)
        for i in range(known - 1, -1, -1):
            weight = fabs(weight_at(rows, start + order[i])) * scale
            total, squares = total + weight, squares + weight * weight
            self.terms[i] = Term(weight, total, squares, columns[order[i]], sorted_keys[i] & 63)
        return <int>known


def list_prefixes(Members members, Py_ssize_t start, Py_ssize_t stop, rarity, double least):
    """The columns and postings of some members, for products that must reach `least`."""
    cdef RarestFirst row = RarestFirst(rarity)
    cdef Py_ssize_t position, i, count = 0
    cdef Member member
    cdef const Term* term
    cdef uint64_t signature
    cdef double largest
    for position in range(start, stop):
        count += members.at[position].length
    columns, postings = np.empty(count, np.int32), np.empty((count, 2), np.uint64)
    cdef int32_t* column = <int32_t*>address(columns, count, 4)
    cdef Posting* posting = <Posting*>address(postings, 2 * count, 8)
    least, count = max(least - SLACK, 0), 0
    with nogil:
        for position in range(start, stop):
            member, signature, largest = members.at[position], 0, 0
            row.read(members.rows, member.start, member.length, member.scale)
            for i in range(member.length - 1, -1, -1):
                term = row.terms + i
                if term.squares >= least * least:
                    column[count] = term.column
                    posting[count] = Posting(
                        signature,
                        <int32_t>position,
                        <uint8_t>(term.weight * FULL + 1),
                        <uint8_t>(largest * FULL + 1),
                        <uint8_t>(sqrt(term[1].squares) * FULL + 1),
                    )
                    count += 1
                signature, largest = signature | <uint64_t>1 << term.bit, max(largest, term.weight)
    return columns[:count].copy(), postings[:count].copy()


def count_columns(const int32_t[::1] columns, int32_t[::1] sizes):
    cdef Py_ssize_t i
    for i in range(columns.shape[0]):
        sizes[columns[i]] += 1


@cython.final
cdef class Prefixes:
    """For each column, the postings of the members that have it in their prefix, by position.

    Make it with each column's number of postings, `add` them all, and `make_blocks` of them.
    """

    cdef Members members
    cdef object rarity
    cdef int64_t[::1] starts  # While postings are added, each is one column behind.
    cdef Buffer buffer
    cdef Block* blocks
    cdef readonly Py_ssize_t block_count

    def __init__(self, Members members, rarity, sizes):
        starts = np.zeros(len(sizes) + 2, np.int64)
        sizes.cumsum(out=starts[2:])
        self.members, self.rarity, self.starts, self.buffer = members, rarity, starts, Buffer()
        self.block_count = self.starts[len(sizes) + 1] // BLOCK + 1
        cdef char* data = <char*>self.buffer.reserve(self.block_count * sizeof(Block) + BLOCK)
        self.blocks = <Block*>(data + (-<size_t>data & (BLOCK - 1)))
        memset(self.blocks + self.block_count - 1, 0, sizeof(Block))

    def add(self, const int32_t[::1] columns, postings):
        """Add what `list_prefixes` gave, in order of position."""
        cdef const Posting* source = <Posting*>address(postings, 2 * columns.shape[0], 8)
        cdef Posting* target = <Posting*>self.blocks
        cdef int64_t* ends = &self.starts[1]
        cdef Py_ssize_t i
        with nogil:
            for i in range(columns.shape[0]):
                if i + 16 < columns.shape[0]:
                    prefetch(target + ends[columns[i + 16]])
                target[ends[columns[i]]] = source[i]
                ends[columns[i]] += 1

    def make_blocks(self, Py_ssize_t start, Py_ssize_t stop):
        cdef Posting postings[BLOCK]
        cdef Py_ssize_t number, i, byte
        cdef Block* block
        with nogil:
            for number in range(start, stop):
                block = self.blocks + number
                memcpy(postings, block, sizeof(postings))
                for i in range(BLOCK):
                    for byte in range(8):
                        block.signatures[byte][i] = <uint8_t>(postings[i].signature >> 8 * byte)
                    block.weights[i], block.largest[i] = postings[i].weight, postings[i].largest
                    block.norms[i], block.positions[i] = postings[i].norm, postings[i].position

    cdef int64_t first_from(self, int64_t start, int64_t stop, Py_ssize_t low) noexcept nogil:
        """The first of these postings at or after position `low`."""
        cdef int64_t middle
        while start < stop:
            middle = (start + stop) >> 1
            if self.blocks[middle // BLOCK].positions[middle % BLOCK] < low:
                start = middle + 1
            else:
                stop = middle
        return start


# A query's later terms in bytes, rounded up, of which no sum passes 255.
cdef struct Tests:
    int count
    uint8_t bytes[MOST_TESTED]  # Where in a signature each term's bit is.
    uint8_t bits[MOST_TESTED]
    uint8_t weights[MOST_TESTED]
    uint8_t squares[MOST_TESTED]
    uint8_t other_weights
    uint8_t other_squares
    # What turns these and a posting's bytes into scaled products, and into 16-bit bounds.
    float own_unit, weight_unit, square_unit
    float unit
    uint16_t own_factor, later_factor


@cython.final
cdef class PrefixSearcher(Searcher):
    cdef Prefixes prefixes
    cdef RarestFirst query
    cdef Tests tests
    cdef uint8_t[::1] seen  # A bit for each member that has been a candidate for this query.
    cdef Buffer candidate_buffer
    cdef int32_t* candidates
    cdef Py_ssize_t settled, waiting  # Candidates that are done with, and those after them.
    cdef uint8_t grades[MOST_CANDIDATES]  # Of those waiting.

    def __init__(self, Prefixes prefixes):
        super().__init__(prefixes.members)
        self.prefixes, self.query = prefixes, RarestFirst(prefixes.rarity)
        self.seen, self.candidate_buffer = np.zeros(self.members.count // 8 + 1, np.uint8), Buffer()

    cdef int find(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef int64_t start, stop
        cdef const Term* term
        cdef double least
        cdef int length = self.query.read(self.request.queries, self.start, self.length, self.scale)
        self.make_room()
        for i in range(length):
            term = self.query.terms + i
            start, stop = self.prefixes.starts[term.column], self.prefixes.starts[term.column + 1]
            if stop - start > SHORT_LIST:  # Short lists are not worth the wait for a higher floor.
                self.score_candidates()
            least = self.needed(self.best) - SLACK
            if term.squares < least * fabs(least):
                break
            if self.request.bounds:
                start = self.prefixes.first_from(start, stop, self.low)
                stop = self.prefixes.first_from(start, stop, self.high)
            if start < stop:
                prefetch_block(self.prefixes.blocks + self.prefixes.starts[term[1].column] // BLOCK)
                make_tests(&self.tests, term, length - i - 1)
                self.read_list(start, stop, least)
        self.score_candidates()
        for i in range(self.settled):
            self.seen[self.candidates[i] >> 3] = 0
        self.settled = 0
        return self.spend(60 * self.length)

    cdef int read_list(self, int64_t start, int64_t stop, double least) except -1 nogil:
        """Find the members that could reach `least` if this term were the first that they share."""
        cdef int64_t number, first
        for number in range(start // BLOCK, (stop - 1) // BLOCK + 1):
            first = number * BLOCK
            if first + BLOCK < stop:
                prefetch_block(self.prefixes.blocks + number + 1)
            self.sift(self.prefixes.blocks + number, start - first, stop - first, <float>least)
            if self.waiting > MOST_CANDIDATES - BLOCK:
                self.score_candidates()
                least = self.needed(self.best) - SLACK
        return self.spend(((stop - start) // BLOCK + 2) * (120 + 20 * self.tests.count))

    cdef int make_room(self) except -1 nogil:
        if 4 * (self.settled + MOST_CANDIDATES) > self.candidate_buffer.capacity:
            self.candidates = <int32_t*>self.candidate_buffer.reserve(
                4 * (self.settled + MOST_CANDIDATES), 4 * self.settled
            )
        return 0

    cdef void sift(self, Block* block, int64_t start, int64_t stop, float least) noexcept nogil:
        """Make candidates of the block's postings from `start` to `stop` that may reach `least`."""
        cdef const Tests* tests = &self.tests
        cdef uint8_t weights[BLOCK]
        cdef uint8_t squares[BLOCK]
        cdef uint8_t passes[BLOCK]
        cdef const uint8_t* signatures
        cdef uint8_t bit, weight, square, absent
        cdef uint16_t own, later, cut = <uint16_t>min(max(least * tests.unit - 3, 0), 65535)
        cdef uint16_t own_factor = tests.own_factor, later_factor = tests.later_factor
        cdef int test, i, fresh
        cdef uint64_t passed = 0
        cdef float bound
        cdef int32_t position
        memset(weights, tests.other_weights, BLOCK)
        memset(squares, tests.other_squares, BLOCK)
        for test in range(tests.count):
            signatures, bit = block.signatures[tests.bytes[test]], tests.bits[test]
            weight, square = tests.weights[test], tests.squares[test]
            for i in range(BLOCK):
                absent = -<uint8_t>((signatures[i] & bit) == 0)
                weights[i] += ~absent & weight
                squares[i] += ~absent & square
        for i in range(BLOCK):
            own = block.weights[i] * own_factor
            later = <uint32_t><uint16_t>(weights[i] * block.largest[i]) * later_factor >> 16
            passes[i] = <uint16_t>(own + later) >= cut
        for i in range(0, BLOCK, 8):
            passed |= (load64(passes + i) * 0x0102040810204080ULL >> 56) << i
        if start > 0:
            passed &= ~<uint64_t>0 << start
        if stop < BLOCK:
            passed &= ~(~<uint64_t>0 << stop)
        while passed:
            i = lowest_bit(passed)
            passed &= passed - 1
            bound = tests.own_unit * block.weights[i] + min(
                tests.weight_unit * (weights[i] * block.largest[i]),
                tests.square_unit * ROOTS[squares[i]] * block.norms[i],
            )
            position = block.positions[i]
            fresh = (bound >= least) & ~(self.seen[position >> 3] >> (position & 7))
            self.seen[position >> 3] |= fresh << (position & 7)
            self.candidates[self.settled + self.waiting] = position
            self.grades[self.waiting] = <uint8_t>min(bound * GRADES, GRADES - 1)
            self.waiting += fresh
            self.work += 30

    cdef int score_candidates(self) except -1 nogil:
        """Score those waiting, the most promising first, for as long as any may be good enough."""
        cdef int32_t ordered[MOST_CANDIDATES]
        cdef uint8_t grades[MOST_CANDIDATES]
        cdef uint16_t places[GRADES]
        cdef const int32_t* waiting = self.candidates + self.settled
        cdef Py_ssize_t i, place = 0, count = self.waiting
        cdef double floor = -1, least = 0
        if not count:
            return 0
        memset(places, 0, sizeof(places))
        for i in range(count):
            places[self.grades[i]] += 1
        for i in range(GRADES - 1, -1, -1):
            places[i], place = <uint16_t>place, place + places[i]
        for i in range(count):
            place = places[self.grades[i]]
            places[self.grades[i]] += 1
            ordered[place], grades[place] = waiting[i], self.grades[i]
        for i in range(-3 * AHEAD, count):
            if i + 3 * AHEAD < count:
                prefetch(self.members.at + ordered[i + 3 * AHEAD])
            if 0 <= i + AHEAD < count:
                self.fetch(ordered[i + AHEAD])
            if i < 0:
                continue
            if floor != self.best.floor:
                floor, least = self.best.floor, GRADES * min(self.needed(self.best) - SLACK, 1)
            if grades[i] + 1 < least:
                break
            if not self.request.allowed or self.admits(ordered[i]):
                self.consider(self.best, ordered[i])
        self.settled, self.waiting = self.settled + self.waiting, 0
        return self.make_room()


cdef float ROOTS[256]
ROOTS[:] = [number ** 0.5 for number in range(256)]


cdef void make_tests(Tests* tests, const Term* term, int later) noexcept nogil:
    """Prepare to read the list of `term`, which has so many `later` terms."""
    cdef int i, count = min(later, <int>MOST_TESTED)
    # Each byte is rounded up by at most 1. The least totals keep all that follows within float32.
    cdef double per_weight = (254 - count) / max(term[1].total, 1e-9)
    cdef double per_square = (254 - count) / max(term[1].squares, 1e-18)
    tests.count = count
    for i in range(count):
        tests.bytes[i], tests.bits[i] = term[i + 1].bit >> 3, 1 << (term[i + 1].bit & 7)
        tests.weights[i] = <uint8_t>(term[i + 1].weight * per_weight + 1)
        tests.squares[i] = <uint8_t>(term[i + 1].weight * term[i + 1].weight * per_square + 1)
    tests.other_weights = <uint8_t>(term[count + 1].total * per_weight + (count < later))
    tests.other_squares = <uint8_t>(term[count + 1].squares * per_square + (count < later))
    tests.own_unit = <float>(term.weight / FULL)
    tests.weight_unit = <float>(1 / (per_weight * FULL))
    tests.square_unit = <float>(1 / (sqrt(per_square) * FULL))
    tests.unit = 64000 / (255 * tests.own_unit + 255 * 255 * tests.weight_unit)
    tests.own_factor = <uint16_t>(tests.own_unit * tests.unit + 1)
    tests.later_factor = <uint16_t>(tests.weight_unit * tests.unit * 65536 + 1)


cdef inline void prefetch_block(const Block* block) noexcept nogil:
    cdef int line
    for line in range(10):  # The signatures, the weights and the largest later weights.
        prefetch(<const char*>block + line * BLOCK)
