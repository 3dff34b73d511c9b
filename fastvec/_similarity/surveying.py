"""The first pass over a matrix: each row's norm, and which rows are equal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.slices import row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._similarity.copies import link_copies, write_hashes
from fastvec._similarity.inputs import Positions
from fastvec._similarity.rows import Rows

_NORM_LIMIT = 1e140  # Products of rows within this, and of its inverse, fit float64.
_FAR_SMALLER = 50  # Times fewer entries.


class Survey(NamedTuple):
    """A matrix, its rows' norms, and which of its rows are equal within a group."""

    rows: Rows
    groups: Positions | None
    norms: NDArray[np.float64]
    first_copy: Positions
    next_copy: Positions  # -1 after the last.

    def in_order(self, chosen: NDArray[np.bool_]) -> Positions:
        """The chosen rows that are not empty, by group and then by row."""
        rows = np.flatnonzero(chosen & (self.norms > 0)).astype(np.int32)
        return rows if self.groups is None else rows[self.groups[rows].argsort(kind="stable")]

    def distinct(self) -> Positions:
        return self.in_order(self.first_copy == np.arange(self.rows.height, dtype=np.int32))


def survey(
    pool: ThreadPool, rows: Rows, groups: Positions | None = None, partner: Rows | None = None
) -> Survey:
    """Beside a far smaller `partner`, rows that share no column with it count as empty."""
    norms, hashes = np.empty(rows.height), np.empty(rows.height, np.uint32)
    entries, wanted = len(rows.arrays[0]), None
    columns = partner.arrays[1] if partner and is_narrow(rows.width, entries) else None
    if columns is not None and _FAR_SMALLER * len(columns) < entries:
        wanted = np.zeros(rows.width, np.uint8)
        wanted[columns] = 1

    def measure(task: slice) -> None:
        rows.write_norms(task.start, task.stop, wanted, norms)
        write_hashes(rows, task.start, task.stop, groups, norms, hashes)

    pool.run(measure, row_slices(rows.arrays[2]))
    if not rows.is_single:
        extreme = (norms > _NORM_LIMIT) | ((norms > 0) & (norms < 1 / _NORM_LIMIT))
        if extreme.any():
            raise ValueError(
                f"The weights of row {extreme.argmax():,} are too large or too small to multiply. "
                f"Scale it to a norm from {1 / _NORM_LIMIT:g} to {_NORM_LIMIT:g}."
            )
    return Survey(rows, groups, norms, *link_copies(rows, groups, hashes))


def is_narrow(width: int, entries: int) -> bool:
    """Whether an array with an item for each column is in proportion. Hashed rows may be wider."""
    return width <= entries + 1024
