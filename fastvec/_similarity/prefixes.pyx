"""Search by prefix, for a high threshold: only a row's rarest terms are indexed or looked up.

Take each row's terms from the rarest on. Where two rows first share a term, their product is at
most that of the norms of what is left of them (Cauchy-Schwarz). So a pair that reaches the
threshold shares a term in both *prefixes*: the terms from which the norm left reaches it. A posting
also has a signature of the terms after it, which rules out most members without reading them.
"""

cimport cython
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from fastvec._matrix.row_sort cimport sort_row
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport OVERHANG, lowest_bit, prefetch
from fastvec._similarity.rows cimport Member, Members, Rows, weight_at
from fastvec._similarity.searcher cimport Searcher

import numpy as np

cdef enum:
    FULL = 65000  # A scaled weight or norm of 1, in a posting.
    NO_BIT = 63  # No term has this bit of a signature, so it can end a search for bits.
    RUN = 256  # Postings that are filtered at a time.

cdef double SLACK = 1e-5  # More than the error of any bound in float32.


cdef struct Posting:
    uint64_t signature  # A bit for each of the member's terms after this one.
    int32_t position
    uint16_t weight  # Without its sign, and rounded up, as is the norm of the terms after it.
    uint16_t rest


cdef struct Term:
    double squares  # Of its weight and all after it.
    uint64_t signature  # Of the terms after it.
    double weight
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
        cdef double weight, squares = 0
        cdef uint64_t signature = 0
        cdef int32_t bit
        for i in range(length):
            keys[known], places[known] = self.rarity[rows.indices[start + i]], <int32_t>i
            known += keys[known] >= 0
        length = known
        sort_row(keys, places, length, self.rarity.shape[0], sorted_keys, order, self.scratch)
        self.terms = <Term*>self.term_buffer.reserve((length + 1) * sizeof(Term))
        self.terms[length] = Term(0, 0, 0, 0, NO_BIT)
        for i in range(length - 1, -1, -1):
            weight = fabs(weight_at(rows, start + order[i])) * scale
            squares += weight * weight
            bit = <unsigned int>sorted_keys[i] % NO_BIT
            self.terms[i] = Term(squares, signature, weight, rows.indices[start + order[i]], bit)
            signature |= <uint64_t>1 << bit
        return <int>length


def list_prefixes(Members members, Py_ssize_t start, Py_ssize_t stop, rarity, double least):
    """The columns and postings of some members, for products that must reach `least`."""
    cdef RarestFirst row = RarestFirst(rarity)
    cdef Buffer columns = Buffer(), postings = Buffer()
    cdef Py_ssize_t position, i, count = 0
    cdef Member member
    cdef const Term* term
    least = max(least - SLACK, 0)
    with nogil:
        for position in range(start, stop):
            member = members.at[position]
            row.read(members.rows, member.start, member.length, member.scale)
            columns.reserve(4 * (count + member.length), 4 * count)
            postings.reserve(sizeof(Posting) * (count + member.length), sizeof(Posting) * count)
            for i in range(member.length):
                term = row.terms + i
                if term.squares < least * least:
                    break
                (<int32_t*>columns.data)[count] = term.column
                (<Posting*>postings.data)[count] = Posting(
                    term.signature,
                    <int32_t>position,
                    <uint16_t>(term.weight * FULL + 1),
                    <uint16_t>(sqrt(term[1].squares) * FULL + 1),
                )
                count += 1
    return columns.data[:4 * count], postings.data[:sizeof(Posting) * count]


@cython.final
cdef class Prefixes:
    """For each column, the postings of the members that have it in their prefix, by position."""

    cdef Members members
    cdef object rarity, table
    cdef int64_t[::1] starts
    cdef Posting* postings

    def __init__(self, Members members, rarity, list lists):
        """`lists` holds what `list_prefixes` gave, in order, and is emptied."""
        cdef bytes columns, postings
        cdef const int32_t* column
        cdef const char* posting
        cdef Py_ssize_t i
        starts = np.zeros(len(rarity) + 2, np.int64)
        self.members, self.rarity, self.starts = members, rarity, starts
        for columns, _ in lists:
            column = <const int32_t*><const char*>columns
            for i in range(len(columns) // 4):
                self.starts[column[i] + 2] += 1
        self.table = np.empty((starts.cumsum(out=starts)[len(rarity) + 1], 2), np.uint64)
        self.postings = <Posting*>address(self.table, 0, 8)
        lists.reverse()
        while lists:
            columns, postings = lists.pop()
            column, posting = <const int32_t*><const char*>columns, postings
            for i in range(len(columns) // 4):
                memcpy(self.postings + self.starts[column[i] + 1], posting, sizeof(Posting))
                self.starts[column[i] + 1] += 1
                posting += sizeof(Posting)


@cython.final
cdef class PrefixSearcher(Searcher):
    cdef Prefixes prefixes
    cdef RarestFirst query
    cdef double squares[NO_BIT + 1]  # Of the query's weights that are left, by their bits.
    cdef uint8_t[::1] seen  # A bit for each member that this query has scored.
    cdef Buffer seen_buffer
    cdef Py_ssize_t seen_count

    def __init__(self, Prefixes prefixes):
        super().__init__(prefixes.members)
        self.prefixes, self.query = prefixes, RarestFirst(prefixes.rarity)
        self.seen, self.seen_buffer = np.zeros(self.members.count // 8 + 1, np.uint8), Buffer()

    cdef int find(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef int64_t start, stop
        cdef const Term* term
        cdef double least
        cdef int length = self.query.read(self.request.queries, self.start, self.length, self.scale)
        memset(self.squares, 0, sizeof(self.squares))
        for i in range(length):
            term = self.query.terms + i
            self.squares[term.bit] += term.weight * term.weight
        for i in range(length):
            term, least = self.query.terms + i, max(self.needed(self.best) - SLACK, 0)
            if term.squares < least * least:
                break
            self.squares[term.bit] = fabs(self.squares[term.bit] - term.weight * term.weight)
            start, stop = self.prefixes.starts[term.column], self.prefixes.starts[term.column + 1]
            if self.request.bounds:
                start = first_from(self.prefixes.postings, start, stop, self.low)
                stop = first_from(self.prefixes.postings, start, stop, self.high)
            while start < stop:
                self.filter(term, self.prefixes.postings + start, min(stop - start, <int64_t>RUN))
                start += RUN
        for i in range(self.seen_count):
            self.seen[(<int32_t*>self.seen_buffer.data)[i] >> 3] = 0
        self.seen_count = 0
        return self.spend(self.length)

    cdef int filter(self, const Term* term, const Posting* postings, int64_t count) except -1 nogil:
        """Score the members that could be good enough if `term` were the first that they share."""
        cdef int32_t passed[RUN]
        cdef Py_ssize_t i, kept = 0, fresh = 0
        cdef const Posting* posting
        cdef double least = (self.needed(self.best) - SLACK) * FULL, gap, squares, rest
        cdef double weight = term.weight, left = term[1].squares
        cdef uint64_t shared, signature = term.signature, end = <uint64_t>1 << NO_BIT
        cdef int32_t position
        # Without a branch: most members share under three of the bits.
        for i in range(count):
            posting = postings + i
            shared = posting.signature & signature
            squares = self.squares[lowest_bit(shared | end)]
            shared &= shared - 1
            squares += self.squares[lowest_bit(shared | end)]
            shared &= shared - 1
            squares = min(squares + <double>(shared != 0), left)
            gap, rest = least - weight * posting.weight, posting.rest
            passed[kept] = <int32_t>i
            kept += gap * fabs(gap) <= squares * rest * rest
        cdef int32_t* chosen = <int32_t*>self.seen_buffer.reserve(
            4 * (self.seen_count + kept), 4 * self.seen_count
        ) + self.seen_count
        for i in range(kept):
            posting = postings + passed[i]
            shared, squares, position = posting.signature & signature, 0, posting.position
            while shared:
                squares += self.squares[lowest_bit(shared)]
                shared &= shared - 1
            gap, rest = least - weight * posting.weight, posting.rest
            if gap * fabs(gap) > squares * rest * rest:
                continue
            if not self.seen[position >> 3] >> (position & 7) & 1 and self.admits(position):
                self.seen[position >> 3] |= 1 << (position & 7)
                prefetch(self.members.at + position)
                chosen[fresh] = position
                fresh += 1
        self.seen_count += fresh
        self.consider_all(chosen, fresh)
        return self.spend(6 * count + 40 * kept)


cdef int64_t first_from(
    const Posting* postings, int64_t start, int64_t stop, Py_ssize_t low
) noexcept nogil:
    """The first of these postings at or after position `low`."""
    cdef int64_t middle
    while start < stop:
        middle = (start + stop) >> 1
        if postings[middle].position < low:
            start = middle + 1
        else:
            stop = middle
    return start
