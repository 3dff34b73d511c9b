"""The one ranking: higher scores first and, of equal scores, the lower position."""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY, sqrt

from fastvec._runtime.interrupt cimport poll_at

cdef enum:
    LANES = 16  # Separate running sums, which a compiler may vectorize without reordering any.
    FEW_HITS = 24  # Up to this many are sorted by insertion.


@cython.final
cdef class Best:
    """The `k` best hits of those offered, in any order. Memory follows the hits, not `k`."""

    def __cinit__(self):
        self.buffer = Buffer()

    cdef void reset(self, Py_ssize_t k, double floor) noexcept nogil:
        self.size, self.k, self.floor = 0, k, floor if k else INFINITY

    cdef int offer(self, double score, int64_t position) except -1 nogil:
        """Keep the hit if it is among the best so far, and say whether it is."""
        cdef Hit hit = Hit(score, position)
        cdef Py_ssize_t used = self.size * sizeof(Hit)
        if score < self.floor:
            return False
        if self.size < self.k:
            if used + <Py_ssize_t>sizeof(Hit) > self.buffer.capacity:
                self.hits = <Hit*>self.buffer.reserve(used + sizeof(Hit), used)
            self.hits[self.size] = hit
            self.size += 1
            if self.size < self.k:
                return True
            self.make_heap()
        elif is_worse(hit, self.hits[0]):
            return False
        else:
            sink(self.hits, self.size, 0, hit)
        self.floor = self.hits[0].score
        return True

    cdef int make_heap(self) except -1 nogil:
        """Arrange the hits with the worst at the root."""
        cdef Py_ssize_t node
        for node in range(self.size // 2 - 1, -1, -1):
            sink(self.hits, self.size, node, self.hits[node])
            poll_at(node, 16)
        return 0

    cdef int sort(self) except -1 nogil:
        """Put `hits` in order, best first. Nothing more may be offered until `reset`."""
        cdef Py_ssize_t node, place
        cdef Hit* hits = self.hits
        cdef Hit hit
        if self.size <= FEW_HITS:
            for node in range(self.size - 2, -1, -1):
                hit, place = hits[node], node
                while place + 1 < self.size and is_worse(hit, hits[place + 1]):
                    hits[place] = hits[place + 1]
                    place += 1
                hits[place] = hit
            return 0
        self.make_heap()
        for node in range(self.size - 1, 0, -1):
            hit = hits[node]
            hits[node] = hits[0]
            sink(hits, node, 0, hit)
            poll_at(node, 16)
        return 0


cdef inline bint is_worse(Hit one, Hit other) noexcept nogil:
    if one.score == other.score:
        return one.position > other.position
    return one.score < other.score


cdef inline void sink(Hit* heap, Py_ssize_t size, Py_ssize_t node, Hit hit) noexcept nogil:
    """Put `hit` in the place of `node`, or as far below it as it belongs."""
    cdef Py_ssize_t child = 2 * node + 1
    while child < size:
        if child + 1 < size:
            child += is_worse(heap[child + 1], heap[child])
        if is_worse(hit, heap[child]):
            break
        heap[node] = heap[child]
        node, child = child, 2 * child + 1
    heap[node] = hit


def rank_rows(
    const floating[::1] values,
    const int64_t[::1] indptr,
    const int64_t[::1] out_indptr,
    int64_t[::1] out,
):
    """Fill each row of `out` with the positions of that row's largest `values`, largest first.

    No row of `out` may be longer than its row of `values`, and no value may be NaN.
    """
    cdef Py_ssize_t row, position, place
    cdef Best best = Best()
    with nogil:
        for row in range(indptr.shape[0] - 1):
            if out_indptr[row + 1] == out_indptr[row]:
                continue
            best.reset(out_indptr[row + 1] - out_indptr[row], -INFINITY)
            for position in range(indptr[row], indptr[row + 1]):
                if values[position] > best.floor or best.size < best.k:
                    best.offer(values[position], position)
                poll_at(position, 16)
            best.sort()
            for place in range(best.size):
                out[out_indptr[row] + place] = best.hits[place].position


def write_cosines(const float[:, ::1] vectors, const float[::1] unit, float[::1] out):
    """The cosine of each vector with `unit`, and 0 for a zero vector.

    Lengths are found on the way, for little more than the cost of reading the vectors, so that
    none is kept that could go stale.
    """
    cdef Py_ssize_t row, width = vectors.shape[1]
    cdef double length
    with nogil:
        for row in range(vectors.shape[0]):
            length = sqrt(dot(&vectors[row, 0], &vectors[row, 0], width))
            out[row] = <float>(dot(&vectors[row, 0], &unit[0], width) / length) if length else 0


cdef inline float dot(const float *one, const float *other, Py_ssize_t width) noexcept nogil:
    cdef float sums[LANES]
    cdef float total = 0
    cdef Py_ssize_t lane, start = 0
    for lane in range(LANES):
        sums[lane] = 0
    while start + LANES <= width:
        for lane in range(LANES):
            sums[lane] += one[start + lane] * other[start + lane]
        start += LANES
    for lane in range(start, width):
        total += one[lane] * other[lane]
    for lane in range(LANES):
        total += sums[lane]
    return total
