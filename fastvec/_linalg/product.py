"""Sparse times dense, on threads."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from fastvec._linalg.panels import PANEL_WIDTH, multiply_panel
from fastvec._matrix.validation import kernel_indices
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool

Floats = NDArray[np.float32]

_CACHE_LINE = 64
_READS_THAT_REPAY_A_COPY = 16


def multiply(matrix: sp.csr_array, dense: Floats, pool: ThreadPool) -> Floats:
    """``matrix @ dense`` in float32, with the same bits on any number of threads.

    Each entry of `matrix` reads a row of `dense`, in no useful order. So `dense` is taken a panel
    of columns at a time: a panel stays in cache where the whole would not, and a row of its sums
    stays in registers.
    """
    indptr, indices = kernel_indices(matrix)
    values = np.ascontiguousarray(matrix.data, dtype=np.float32)
    dense = np.ascontiguousarray(dense, dtype=np.float32)
    if len(dense) != matrix.shape[1]:
        raise ValueError(f"Cannot multiply shapes {matrix.shape} and {dense.shape}.")
    out = np.empty((matrix.shape[0], dense.shape[1]), np.float32)
    slices = row_slices(indptr)

    def tasks() -> Iterator[tuple[slice, slice, Floats]]:
        for columns in even_slices(dense.shape[1], PANEL_WIDTH):
            panel = dense[:, columns]
            if len(values) > _READS_THAT_REPAY_A_COPY * len(dense):
                panel = _aligned_copy(panel)
            yield from ((rows, columns, panel) for rows in slices)

    def work(task: tuple[slice, slice, Floats]) -> None:
        rows, columns, panel = task
        bounds = indptr[rows.start : rows.stop + 1]
        multiply_panel(bounds, indices, values, panel, out[rows, columns])

    if len(slices) > 1:
        pool.run(work, tasks())
    else:  # Too small to repay starting a thread.
        for task in tasks():
            work(task)
    return out


def weighted_means(counts: sp.csr_array, vectors: Floats) -> Floats:
    """For each row of `counts`, the mean of the vectors that it counts, or zeros."""
    with ThreadPool() as pool:
        means = multiply(counts, vectors, pool)
    running = np.zeros(len(counts.data) + 1, np.int64)
    np.cumsum(counts.data, out=running[1:])
    totals = running[counts.indptr[1:]] - running[counts.indptr[:-1]]
    means /= np.maximum(totals, 1).astype(np.float32)[:, np.newaxis]
    return means


def _aligned_copy(panel: Floats) -> Floats:
    """In place a row straddles cache lines, and a stride of a power of two wastes cache sets."""
    buffer = np.empty(panel.nbytes + _CACHE_LINE, np.uint8)
    copy: Floats = np.ndarray(panel.shape, panel.dtype, buffer, -buffer.ctypes.data % _CACHE_LINE)
    copy[...] = panel
    return copy
