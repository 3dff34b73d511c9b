"""Search among dense rows: BLAS estimates tiles of scores in float32, and high ones are scored."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t

from fastvec._runtime.memory cimport address
from fastvec._similarity.rows cimport Members, Rows, weight_at
from fastvec._similarity.searcher cimport Request, Searcher
from fastvec._similarity.top_k cimport Best

import numpy as np

cdef enum:
    MOST_QUERIES = 128
    TILE = 1024
    LANES = 32


def scaled_members(Members members):
    """The members, scaled, in float32."""
    cdef Py_ssize_t position
    cdef float[:, ::1] out = np.empty((members.count, members.rows.width), np.float32)
    with nogil:
        for position in range(members.count):
            scale_row(
                members.rows,
                members.at[position].start,
                members.at[position].scale,
                &out[position, 0],
            )
    return out.base


cdef void scale_row(Rows rows, int64_t start, double scale, float* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows.width):
        out[i] = <float>(weight_at(rows, start + i) * scale)


cdef struct Query:
    PyObject* best
    int64_t start
    Py_ssize_t low
    Py_ssize_t high
    double scale


@cython.final
cdef class DenseSearcher(Searcher):
    cdef object scaled, estimates
    cdef double error  # Of an estimate, however BLAS orders its sum.

    def __init__(self, Members members, scaled):
        super().__init__(members)
        self.scaled, self.error = scaled, (members.rows.width + 4) * 2.0**-23
        self.estimates = np.zeros(MOST_QUERIES * TILE + LANES, np.float32)

    def search(self, Request request, queries):
        cdef Query block[MOST_QUERIES]
        cdef Py_ssize_t i, start, size, low = self.members.count, high = 0
        cdef Py_ssize_t count = min(len(queries), <Py_ssize_t>MOST_QUERIES)
        cdef const int32_t[::1] query = queries
        cdef float[:, ::1] scaled = np.empty((count, request.queries.width), np.float32)
        cdef float* estimates = <float*>address(self.estimates, 0, 4)
        cdef Best best
        bests = [Best() for _ in range(count)]
        self.begin(request)
        for i, best in enumerate(bests):
            if self.select(query[i]):
                low, high = min(low, self.low), max(high, self.high)
            else:
                self.high = 0
            best.reset(request.k, request.floor)
            block[i] = Query(<PyObject*>best, self.start, self.low, self.high, self.scale)
            if request.queries.width:
                scale_row(request.queries, self.start, self.scale, &scaled[i, 0])
        for start in range(low, high, TILE):
            size = min(<Py_ssize_t>TILE, high - start)
            out = self.estimates[:count * size].reshape(count, size)
            np.matmul(scaled.base, self.scaled[start:start + size].T, out=out)
            with nogil:
                for i in range(count):
                    self.scan(block[i], estimates + i * size, start, start + size)
                self.spend(count * size * (request.queries.width // 16 + 1))
        return self.results(np.array([self.keep(best) for best in bests], np.int32))

    cdef int scan(
        self, Query query, const float* estimates, Py_ssize_t start, Py_ssize_t stop
    ) except -1 nogil:
        """Score the members of a tile whose estimates may be among the query's best."""
        cdef Py_ssize_t i, run = max(start, query.low)
        cdef int32_t reaching
        self.start, self.scale, stop = query.start, query.scale, min(stop, query.high)
        cdef float cut = <float>min(self.needed(<Best>query.best) - self.error, 2)
        while run < stop:
            reaching = 0
            for i in range(LANES):
                reaching += estimates[run - start + i] >= cut
            for i in range(run, min(run + LANES, stop) if reaching else run):
                if estimates[i - start] >= cut and self.admits(i):
                    self.consider(<Best>query.best, i)
                    cut = <float>min(self.needed(<Best>query.best) - self.error, 2)
            run += LANES
        return 0

    cdef double product(self, int64_t start, Py_ssize_t length) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t i
        for i in range(length):
            total += (
                weight_at(self.request.queries, self.start + i)
                * weight_at(self.members.rows, start + i)
            )
        return total
