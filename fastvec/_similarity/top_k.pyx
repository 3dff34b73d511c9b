"""Finds the largest values, and the nearest vectors."""

from cython cimport floating
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from fastvec._runtime.interrupt cimport poll_at

cdef enum:
    LANES = 16  # Separate running sums, which a compiler may vectorize without reordering any.


def rank_rows(
    const floating[::1] values,
    const int64_t[::1] indptr,
    const int64_t[::1] out_indptr,
    int64_t[::1] out,
):
    """Fill each row of `out` with the positions of that row's largest `values`, largest first.

    Of equal values the earlier wins. No row of `out` may be longer than its row of `values`.
    """
    cdef Py_ssize_t row, size, node, position, start
    cdef int64_t *heap  # The best so far, with the worst of them at the root.
    with nogil:
        for row in range(indptr.shape[0] - 1):
            start, size = indptr[row], out_indptr[row + 1] - out_indptr[row]
            if size == 0:
                continue
            heap = &out[out_indptr[row]]
            for node in range(size - 1, -1, -1):
                sink(&values[0], heap, size, node, start + node)
                poll_at(node, 16)
            for position in range(start + size, indptr[row + 1]):
                if values[position] > values[heap[0]]:
                    sink(&values[0], heap, size, 0, position)
                poll_at(position, 16)
            for node in range(size - 1, 0, -1):
                position, heap[node] = heap[node], heap[0]
                sink(&values[0], heap, node, 0, position)
                poll_at(node, 16)


cdef inline bint is_worse(const floating *values, int64_t one, int64_t other) noexcept nogil:
    return (values[one] < values[other]) | ((values[one] == values[other]) & (one > other))


cdef inline void sink(
    const floating *values, int64_t *heap, Py_ssize_t size, Py_ssize_t node, int64_t position
) noexcept nogil:
    """Put `position` in the place of `node`, or as far below it as it belongs."""
    cdef Py_ssize_t child = 2 * node + 1
    while child < size:
        if child + 1 < size:
            child += is_worse(values, heap[child + 1], heap[child])
        if is_worse(values, position, heap[child]):
            break
        heap[node] = heap[child]
        node, child = child, 2 * child + 1
    heap[node] = position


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
