"""Inverse document frequencies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastvec._matrix.idf_table import look_up
from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import DOCUMENTS, OCCURRENCES

_LOGARITHMS = {"ln": np.log, "log2": np.log2, "log10": np.log10}
SCHEMES = frozenset({*_LOGARITHMS, "collection"})
_TABULATED = 512
_TERMS_PER_TASK = 1 << 18

Counts = NDArray[np.int64]
Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Weights:
    """What a weighting vectorizer fixes in `fit`. The settings are plain numbers and strings."""

    idf: NDArray[Any] | None
    settings: dict[str, Any] = field(default_factory=dict)

    def check_width(self, width: int) -> None:
        if self.idf is not None and (size := len(self.idf)) != width:
            raise ValueError(f"idf length = {size} must be equal to vocabulary size = {width}")


def as_idf(values: ArrayLike) -> NDArray[Any]:
    """Weights that a user assigned, in a form that the kernels read."""
    narrow = getattr(values, "dtype", None) == np.float32
    idf = np.require(values, np.float32 if narrow else np.float64, ["C", "A", "E"])
    if idf.ndim != 1:
        raise ValueError(f"idf_ must have one weight for each term; got shape {idf.shape}.")
    return idf


def sklearn_idf(counts: TermCounts, smooth: bool, dtype: DTypeLike) -> Floats:
    """ln(N / df) + 1, where smoothing adds a document that has every term."""

    def formula(df: Counts) -> Floats:
        idf = df.astype(dtype)
        idf += int(smooth)
        np.log(np.divide(counts.documents + int(smooth), idf, out=idf), out=idf)
        idf += 1
        return idf

    return _tabulated(formula, counts.view()[:, DOCUMENTS])


def named_idf(counts: TermCounts, scheme: str, dtype: DTypeLike) -> Floats:
    """The idf of one of the `SCHEMES`. A term that was never seen weighs nothing."""

    def formula(frequencies: Counts) -> Floats:
        seen = frequencies > 0
        idf = np.zeros(len(frequencies), dtype)
        if scheme == "collection":
            idf[seen] = 1 / frequencies[seen]
        else:
            idf[seen] = _LOGARITHMS[scheme](counts.documents / frequencies[seen])
        return idf

    return _tabulated(
        formula, counts.view()[:, OCCURRENCES if scheme == "collection" else DOCUMENTS]
    )


def lucene_idf(counts: TermCounts, dtype: DTypeLike) -> Floats:
    """BM25's idf as Lucene has it, which is never negative."""

    def formula(df: Counts) -> Floats:
        return np.log1p((counts.documents - df + 0.5) / (df + 0.5)).astype(dtype, copy=False)

    return _tabulated(formula, counts.view()[:, DOCUMENTS])


def _tabulated(formula: Callable[[Counts], Floats], frequencies: Counts) -> Floats:
    """``formula(frequencies)``. Nearly all are small, and for those it is worked out only once."""
    if len(frequencies) < 8 * _TABULATED:
        return formula(frequencies)
    table = formula(np.arange(1, _TABULATED + 1))
    weights = np.empty(len(frequencies), table.dtype)

    def look_up_slice(some: slice) -> NDArray[np.int64]:
        return look_up(table, frequencies[some], weights[some]) + some.start

    with ThreadPool() as pool:
        slices = even_slices(len(frequencies), _TERMS_PER_TASK)
        others = np.concatenate(list(pool.map(look_up_slice, slices)))
    weights[others] = formula(frequencies[others])
    return weights
