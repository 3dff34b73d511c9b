"""Weighs the rows of long documents and writes them into a matrix, on all threads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix import long_rows
from fastvec._matrix.csr import Arrays
from fastvec._matrix.long_rows import LongRow
from fastvec._matrix.weights import Weighting
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.row_counts import Rows


class _Range(NamedTuple):
    """One of a row's ranges, on its way into the matrix."""

    entries: Rows
    owner: int  # The row's place in its group.
    weights: NDArray[np.float64]
    places: slice  # In the matrix's data and indices.


class LongRowWriter:
    """Writes rows into a matrix's arrays a group at a time, so that each is freed soon."""

    def __init__(self, pool: ThreadPool, weighting: Weighting, arrays: Arrays) -> None:
        self._pool, self._weighting, self._arrays = pool, weighting, arrays
        self._group: list[tuple[LongRow, int, int]] = []

    def add(self, row: LongRow, number: int, first: int) -> None:
        """`number` is the row's in the matrix, and `first` that of its first entry."""
        self._group.append((row, number, first))
        if first + row.entries - self._group[0][2] >= long_rows.MOST_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Write the rows that wait."""
        if not self._group:
            return
        pool, weighting, (data, indices, indptr) = self._pool, self._weighting, self._arrays
        in_place = data.dtype == np.float64
        weights: list[NDArray[np.float64]] = []  # Each row's, before they are normalized.
        ranges: list[_Range] = []
        for owner, (row, number, first) in enumerate(self._group):
            indptr[number + 1] = stop = first + row.entries
            weights.append(data[first:stop] if in_place else np.empty(stop - first))
            start = 0
            for some in row.ranges:
                end = start + some.entries
                places = slice(first + start, first + end)
                ranges.append(_Range(some, owner, weights[owner][start:end], places))
                start = end
        self._group = []

        def weigh(some: _Range) -> None:
            weighting.weigh_range(some.entries, some.weights, indices[some.places])

        def divide(some: _Range) -> None:
            with np.errstate(all="ignore"):
                np.divide(some.weights, norms[some.owner], out=data[some.places], casting="unsafe")

        pool.run(weigh, ranges)
        # A norm is summed by one thread, because another order would round differently.
        norms = list(pool.map(weighting.divisor, weights))
        pool.run(divide, [some for some in ranges if not in_place or norms[some.owner] != 1])
