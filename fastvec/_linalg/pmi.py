"""Computes positive pointwise mutual information."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike, NDArray

from fastvec._linalg.pmi_ratios import PairRatios
from fastvec._matrix.validation import kernel_indices
from fastvec._runtime.slices import row_slices
from fastvec._runtime.threads import ThreadPool


def positive_pmi(
    counts: sp.csr_array,
    dtype: DTypeLike,
    *,
    smoothing: float = 0.75,
    shift: float = 1,
    min_count: float = 0,
) -> sp.csr_array:
    """`fastvec.ppmi` of a matrix that has been through `checked_csr`."""
    rows, columns = counts.shape
    indptr, indices = kernel_indices(counts)
    values = np.ascontiguousarray(counts.data, dtype=np.float64)
    doubles = sp.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
    column_sums = np.ones(rows) @ doubles
    contexts = np.power(column_sums, smoothing, out=np.zeros(columns), where=column_sums > 0)
    row_factors = _divide(1 / shift, doubles @ np.ones(columns))
    column_factors = _divide(contexts.sum(), contexts)
    ratios = PairRatios(indptr, indices, values, row_factors, column_factors, min_count)

    slices, bounds = row_slices(indptr), np.zeros(rows + 1, np.int64)
    with ThreadPool() as pool:
        pool.run(lambda span: ratios.count_kept(span.start, span.stop, bounds[1:]), slices)
        np.cumsum(bounds, out=bounds)
        kept, logs = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], dtype)
        pool.run(lambda span: ratios.write_logs(span.start, span.stop, bounds, kept, logs), slices)
    # With wider bounds than it needs, SciPy would widen the indices too.
    narrow = bounds.astype(np.int32) if len(kept) <= np.iinfo(np.int32).max else bounds
    return sp.csr_array((logs, kept, narrow), shape=counts.shape)


def _divide(numerator: float, sums: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(numerator, sums, out=np.zeros_like(sums), where=sums > 0)
