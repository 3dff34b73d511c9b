"""Writes ranges of summed rows into a co-occurrence matrix, from any thread and in any order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.csr import Matrix, allocate, as_matrix, check_fit
from fastvec._matrix.window_counts import stored
from fastvec._matrix.window_weights import WindowRule


class SummedRows(NamedTuple):
    """One of the ranges that the rows are divided into, as the arrays of a CSR matrix."""

    number: int
    first: int  # Its first row.
    sums: NDArray[np.int32 | np.float64]
    columns: NDArray[np.int32]
    ends: NDArray[np.int64]  # An indptr without its first zero.

    def copy(self) -> "SummedRows":
        return self._replace(sums=stored(self.sums), columns=stored(self.columns))


class MatrixWriter:
    """A range has its place in the matrix once the sizes of all the ranges before it are known."""

    def __init__(self, rule: WindowRule, width: int, room: int) -> None:
        self._dtype, self._scale, self._width = rule.dtype, float(rule.scale), width
        self._arrays = allocate(width, room, rule.dtype)
        self._sizes: dict[int, int] = {}

    def expect(self, rows: SummedRows) -> SummedRows:
        """Note the size of the rows, and give them back."""
        self._sizes[rows.number] = len(rows.sums)
        return rows

    def write_or_copy(self, rows: SummedRows) -> SummedRows | None:
        """Write the rows if they have their place, or else give a copy to write later."""
        self.expect(rows)
        if not all(map(self._sizes.__contains__, range(rows.number))):
            return rows.copy()
        self.write(rows)
        return None

    def write(self, rows: SummedRows) -> None:
        (data, indices, indptr), sums = self._arrays, rows.sums
        start = sum(map(self._sizes.__getitem__, range(rows.number)))
        entries = slice(start, start + len(sums))
        if self._dtype != np.float64:
            check_fit(sums if self._scale == 1 else sums / self._scale, self._dtype)
        if self._scale == 1:
            data[entries] = sums
        else:
            np.divide(sums, self._scale, out=data[entries], casting="unsafe")
        indices[entries] = rows.columns
        np.add(rows.ends, start, out=indptr[rows.first + 1 :][: len(rows.ends)], casting="unsafe")

    def finish(self, stop: int) -> Matrix:
        """The matrix, whose rows from `stop` on are empty."""
        data, indices, indptr = self._arrays
        indptr[stop:] = entries = indptr[stop]
        data.resize(entries, refcheck=False)
        indices.resize(entries, refcheck=False)
        return as_matrix(self._arrays, self._width)
