"""Checks what users ask of a search, and puts it in the kernels' terms."""

import math
from collections.abc import Hashable, Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from fastvec._matrix.groups import number_labels
from fastvec._matrix.validation import AnyMatrix, Table, as_table, check_finite, checked_csr
from fastvec._similarity.rows import Rows

Positions: TypeAlias = NDArray[np.int32]
Labels: TypeAlias = Iterable[Hashable]

MOST_ROWS = 2**31 - 2


def checked_rows(*matrices: AnyMatrix) -> list[Rows]:
    """Matrices of one width, read in place where they can be. If one is sparse, all become so."""
    if any(hasattr(matrix, "npartitions") for matrix in matrices):
        raise TypeError(
            "Expected a matrix in memory, but got a Dask collection. Call its compute() first, or "
            "use fastvec.dask.nearest."
        )
    tables = [as_table(matrix) for matrix in matrices]
    check_widths(tables)
    if (height := max(table.shape[0] for table in tables)) > MOST_ROWS:
        raise ValueError(f"The matrix has {height:,} rows; the limit is {MOST_ROWS:,}.")
    if any(sp.issparse(table) for table in tables):
        return [sparse_rows(checked_csr(table)) for table in tables]
    return [_dense_rows(np.asarray(table)) for table in tables]


def check_widths(tables: list[Table]) -> None:
    if len(widths := dict.fromkeys(table.shape[1] for table in tables)) > 1:
        raise ValueError(
            "rows has {:,} columns, but others has {:,}. Make both with one fitted vectorizer: "
            "fit it once, and transform each.".format(*widths)
        )


def sparse_rows(matrix: sp.csr_array | sp.csr_matrix) -> Rows:
    """A CSR matrix that is known to be sound."""
    indices = np.ascontiguousarray(matrix.indices, np.int32)
    indptr = np.ascontiguousarray(matrix.indptr, np.int64)
    return Rows(_floats(matrix.data), indices, indptr, matrix.shape[1])


def _dense_rows(array: NDArray[np.number]) -> Rows:
    data, (height, width) = _floats(array).ravel(), array.shape
    check_finite(data)
    return Rows(data, None, np.arange(height + 1, dtype=np.int64) * width, width)


def _floats(values: NDArray[np.number]) -> NDArray[np.floating]:
    dtype: type[np.floating] = np.float32 if values.dtype.char in "ef" else np.float64
    floats = np.ascontiguousarray(values, dtype)
    return floats if floats.flags.aligned else floats.copy()


def is_cosine(metric: str) -> bool:
    if metric not in ("cosine", "dot"):
        raise ValueError(f"metric must be 'cosine' or 'dot'; got {metric!r}.")
    return metric == "cosine"


def checked_k(k: int | None, threshold: float) -> int:
    """The most matches that a row may have."""
    if k is None:
        if not threshold:
            raise ValueError(
                "k=None needs a threshold above 0, or nearly every pair would be a match. "
                "Pass one, such as threshold=0.8, or a number for k."
            )
        return MOST_ROWS
    if type(k) is not int and (isinstance(k, bool) or not isinstance(k, Integral)):
        raise TypeError(f"k must be a whole number, or None for no limit; got {k!r}.")
    if k < 1:
        raise ValueError(f"k must be 1 or more, or None for no limit; got {k}.")
    return min(int(k), MOST_ROWS)


def check_threshold(threshold: float, cosine: bool) -> None:
    if type(threshold) not in (int, float) and not isinstance(threshold, Real):
        raise TypeError(f"threshold must be a number; got {threshold!r}.")
    if cosine and not 0 <= threshold <= 1:
        raise ValueError(f"threshold is a cosine, and must be from 0 to 1; got {threshold}.")
    if not 0 <= threshold < math.inf:
        raise ValueError(f"threshold must be 0 or more, and finite; got {threshold}.")


def least_score(threshold: float, one: Rows, other: Rows) -> float:
    """The lowest score of a match: above 0, and `threshold` less what rounding may have cost."""
    allowance = 5e-7 if one.is_single or other.is_single else 1e-12
    return max(float(threshold) * (1 - allowance), 1e-300)


def group_numbers(groups: Labels | tuple[Labels, Labels], sets: int) -> list[Positions]:
    """The labels of one set of rows, or of a pair of sets, as numbers that both share."""
    sequences: Any = [groups] if sets == 1 else groups
    is_pair = isinstance(groups, tuple | list) and len(groups) == 2
    if sets == 2 and not (is_pair and all(map(_is_sequence, sequences))):
        raise ValueError("With others, groups must be a pair: (labels of rows, labels of others).")
    shared: dict[Hashable, int] = {}
    return [
        np.array([shared.setdefault(label, len(shared)) for label in labels], np.int32)[places]
        for labels, places in map(number_labels, sequences)
    ]


def _is_sequence(labels: object) -> bool:
    return isinstance(labels, Iterable) and not isinstance(labels, str | bytes)


def check_group_size(groups: Positions | None, height: int, name: str) -> None:
    if groups is not None and len(groups) != height:
        raise ValueError(f"groups has {len(groups):,} labels for the {height:,} rows of {name}.")


def allowed_mask(allowed: ArrayLike, height: int) -> NDArray[np.bool_]:
    """A mask of rows, from a mask or from positions."""
    given = np.asarray(list(allowed) if isinstance(allowed, set | frozenset) else allowed)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise TypeError(
            f"allowed must be a boolean mask or whole-number positions, in one dimension; got "
            f"shape {given.shape} and dtype {given.dtype}."
        )
    if given.dtype == bool:
        if len(given) != height:
            raise ValueError(f"allowed has {len(given):,} marks for {height:,} documents.")
        return np.ascontiguousarray(given)
    mask = np.zeros(height, bool)
    if given.size:
        for position in (given.min(), given.max()):
            if not 0 <= position < height:
                raise ValueError(
                    f"allowed holds the position {position}, but there are {height:,} documents."
                )
        if len(given) == height > 2 and given.max() <= 1:
            raise ValueError(
                "allowed has a 0 or 1 for each document, and whole numbers are taken as positions. "
                "For a mask, pass allowed.astype(bool)."
            )
        mask[given] = True
    return mask
