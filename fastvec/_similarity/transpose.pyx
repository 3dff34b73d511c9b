"""Search by the plain product, for members that are few or share few terms with a query.

Estimates and bounds have a cost for each query, which a small product does not repay. Here each
term adds its exact products to the members' sums. Terms come in column order, so each sum is the
one that `Searcher.product` gives.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._similarity.rows cimport Member, Members, first_from, weight_at
from fastvec._similarity.searcher cimport Searcher

import numpy as np

cdef enum:
    LANES = 16


@cython.final
cdef class Transpose:
    """For each column, its members' positions and weights."""

    cdef Members members
    cdef tuple arrays
    cdef int64_t* starts  # While it is filled, each is one column behind.
    cdef int32_t* positions
    cdef double* weights

    def __init__(self, Members members, frequencies):
        cdef Py_ssize_t position
        cdef int64_t entry, at
        cdef Member member
        starts = np.zeros(len(frequencies) + 2, np.int64)
        frequencies.cumsum(out=starts[2:])
        positions, weights = np.empty(members.entries, np.int32), np.empty(members.entries)
        self.members, self.arrays = members, (starts, positions, weights)
        self.starts = <int64_t*>address(starts, members.rows.width + 2, 8)
        self.positions = <int32_t*>address(positions, members.entries, 4)
        self.weights = <double*>address(weights, members.entries, 8)
        with nogil:
            for position in range(members.count):
                member = members.at[position]
                for entry in range(member.start, member.start + member.length):
                    at = self.starts[members.rows.indices[entry] + 1]
                    self.starts[members.rows.indices[entry] + 1] = at + 1
                    self.positions[at] = <int32_t>position
                    self.weights[at] = weight_at(members.rows, entry)
                poll_at(position, 256)


@cython.final
cdef class Multiplier(Searcher):
    cdef Transpose transpose
    cdef double[::1] sums  # All zero between queries.
    cdef uint8_t[::1] marks  # Of the members that are listed.
    cdef int32_t[::1] listed  # The members that share a term with the query.
    cdef double[::1] products  # Of those listed.

    def __init__(self, Transpose transpose):
        super().__init__(transpose.members)
        size = self.members.count + 1
        self.transpose, self.sums, self.marks = transpose, np.zeros(size), np.zeros(size, np.uint8)
        self.listed, self.products = np.empty(size, np.int32), np.empty(size)

    cdef int find(self) except -1 nogil:
        cdef Py_ssize_t i, kept = 0, count = self.add_terms()
        cdef const Member* members = self.members.at
        cdef int32_t* listed = &self.listed[0]
        cdef double* products = &self.products[0]
        cdef double* sums = &self.sums[0]
        cdef uint8_t* marks = &self.marks[0]
        cdef double product, least = self.needed(self.best), scale = self.scale
        cdef int32_t position
        if count > 2 * LANES and self.request.k <= LANES and not self.request.allowed:
            least = max(least, self.surely_reached(count))
        for i in range(count):  # With no branch, as which of them pass is a coin toss.
            position = listed[i]
            product, sums[position], marks[position] = sums[position], 0, 0
            listed[kept], products[kept] = position, product
            kept += product * members[position].scale * scale >= least
        for i in range(kept):
            if not self.request.allowed or self.admits(listed[i]):
                self.offer(self.best, listed[i], products[i])
        return self.spend(10 * count + 30 * self.length)

    cdef Py_ssize_t add_terms(self) except -1 nogil:
        """Add each term's products to the sums, list their members, and return how many."""
        cdef const int32_t* positions = self.transpose.positions
        cdef const double* weights = self.transpose.weights
        cdef int32_t* listed = &self.listed[0]
        cdef double* sums = &self.sums[0]
        cdef uint8_t* marks = &self.marks[0]
        cdef Py_ssize_t i, count = 0
        cdef int64_t at, start, stop
        cdef int32_t position
        cdef double weight
        for i in range(1, self.length + 1):
            weight, start = self.links[i].weight, self.transpose.starts[self.links[i].column]
            stop = self.transpose.starts[self.links[i].column + 1]
            if self.request.bounds:
                start = first_from(positions, start, stop, self.low)
                stop = first_from(positions, start, stop, self.high)
            for at in range(start, stop):
                position = positions[at]
                sums[position] += weight * weights[at]
                listed[count] = position
                count += 1 - marks[position]
                marks[position] = 1
            self.work += 4 * (stop - start)
        return count

    cdef double surely_reached(self, Py_ssize_t count) noexcept nogil:
        """A scaled product that `k` of the listed members pass, which spares most of the ranking.

        The members are dealt into lanes, and it is the k-th highest of the lanes' highest.
        """
        cdef double highest[LANES]
        cdef double product, reached = 0
        cdef Py_ssize_t i, lane, above
        cdef int32_t position
        for lane in range(LANES):
            highest[lane] = 0
        for i in range(count):
            position = self.listed[i]
            product = self.sums[position] * self.members.at[position].scale
            highest[i & (LANES - 1)] = max(highest[i & (LANES - 1)], product)
        for lane in range(LANES):
            above = 0
            for i in range(LANES):
                above += highest[i] >= highest[lane]
            reached = max(reached, highest[lane] * (above >= self.request.k))
        return reached * self.scale * (1 - 1e-6) - self.grain()  # Lower may round to a tie.
