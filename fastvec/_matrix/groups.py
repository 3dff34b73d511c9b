"""Adds up the rows of a matrix by their labels."""

from collections.abc import Hashable, Iterable, Mapping, Set

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray


def number_labels(groups: Iterable[Hashable]) -> tuple[list[Hashable], NDArray[np.intp]]:
    """The distinct labels in order of first appearance, and each row's place among them."""
    if (
        isinstance(groups, str | bytes | Mapping | Set)
        or not isinstance(groups, Iterable)
        or len(getattr(groups, "shape", [0])) != 1
    ):
        raise TypeError(
            f"groups must be a sequence with one label for each row; got {type(groups).__name__}."
        )
    # NumPy's, pandas's and Arrow's own scalars are slow to hash, and print badly.
    for method in ("tolist", "to_pylist"):
        if hasattr(groups, method):
            groups = getattr(groups, method)()
    places: dict[Hashable, int] = {}
    numbers = np.array([places.setdefault(label, len(places)) for label in groups], np.intp)
    for label, place in places.items():
        # NaN differs from itself, and pandas's NA will not say.
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            row = np.argmax(numbers == place)
            raise ValueError(f"Row {row} has no label in groups, but {label!r}.")
    return list(places), numbers


def sum_by_group(
    batches: Iterable[sp.csr_array], numbers: NDArray[np.intp], groups: int
) -> sp.csr_array:
    """A row of float64 for each group. `numbers` has the group of each row of the `batches`."""
    sums, rows = None, 0
    for batch in batches:
        size = batch.shape[0]
        if len(ours := numbers[rows : rows + size]) == size:
            members = sp.csr_array((np.ones(size), (ours, np.arange(size))), shape=(groups, size))
            sums = members @ batch if sums is None else sums + members @ batch
        rows += size
    if rows != len(numbers) or sums is None:
        raise ValueError(f"groups has {len(numbers):,} labels, but the matrix has {rows:,} rows.")
    sums.sort_indices()
    return sums
