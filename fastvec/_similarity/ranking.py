"""The largest values of each row, and the cosines that rank words."""

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._similarity.top_k import rank_rows, write_cosines

_FLOATS_PER_TASK = 1 << 20


def largest_of_rows(
    values: NDArray[np.number], indptr: NDArray[np.integer], n: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The positions of each row's `n` largest values, largest first, and their own `indptr`."""
    dtype: type[np.floating] = np.float32 if values.dtype == np.float32 else np.float64
    floats = np.ascontiguousarray(values, dtype)
    bounds = np.ascontiguousarray(indptr, dtype=np.int64)
    out_bounds = np.zeros_like(bounds)
    np.cumsum(np.minimum(np.diff(bounds), min(n, len(values))), out=out_bounds[1:])
    positions = np.empty(out_bounds[-1], np.int64)

    def work(rows: slice) -> None:
        edges = slice(rows.start, rows.stop + 1)
        rank_rows(floats, bounds[edges], out_bounds[edges], positions)

    with ThreadPool() as pool:
        pool.run(work, row_slices(bounds))
    return positions, out_bounds


def largest(values: NDArray[np.number], n: int) -> NDArray[np.int64]:
    """The positions of the `n` largest values, largest first; of equals, the earlier first."""
    return largest_of_rows(values, np.array([0, len(values)]), n)[0]


def unit(vectors: NDArray[np.floating]) -> NDArray[np.float64]:
    """Each vector over its length. A zero vector stays zero."""
    doubles = vectors.astype(np.float64)
    lengths = np.linalg.norm(doubles, axis=-1, keepdims=True)
    return np.divide(doubles, lengths, out=doubles, where=lengths > 0)


def cosines(vectors: NDArray[np.floating], query: NDArray[np.floating]) -> NDArray[np.float32]:
    """The cosine of each vector with `query`."""
    floats, direction = np.ascontiguousarray(vectors, np.float32), unit(query).astype(np.float32)
    scores = np.empty(len(floats), np.float32)
    slices = even_slices(len(floats), _FLOATS_PER_TASK // len(direction) + 1)
    with ThreadPool() as pool:
        pool.run(lambda rows: write_cosines(floats[rows], direction, scores[rows]), slices)
    return scores.clip(-1, 1, out=scores)
