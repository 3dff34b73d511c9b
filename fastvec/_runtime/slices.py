"""Cuts rows, or any other range, into tasks for threads."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_ENTRIES_PER_TASK = 1 << 18


def row_slices(indptr: NDArray[np.int64], size: int = _ENTRIES_PER_TASK) -> list[slice]:
    """Cut the rows into runs that hold about `size` entries each."""
    cuts = indptr.searchsorted(np.arange(size, indptr[-1], size))
    edges = sorted({0, *cuts.tolist(), len(indptr) - 1})
    return [slice(start, stop) for start, stop in pairwise(edges)]


def even_slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
