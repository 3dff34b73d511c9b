import numpy as np
from numpy.typing import NDArray

from fastvec._similarity.rows import Rows

def write_hashes(
    rows: Rows,
    start: int,
    stop: int,
    groups: NDArray[np.int32] | None,
    norms: NDArray[np.float64],
    hashes: NDArray[np.uint32],
) -> None: ...
def link_copies(
    rows: Rows, groups: NDArray[np.int32] | None, hashes: NDArray[np.uint32]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def count_matches(
    queries: NDArray[np.int32],
    counts: NDArray[np.int32],
    others: NDArray[np.int32],
    next_copy: NDArray[np.int32],
    k: int,
    without_itself: bool,
    sizes: NDArray[np.int64],
) -> int: ...
def write_matches(
    queries: NDArray[np.int32],
    counts: NDArray[np.int32],
    others: NDArray[np.int32],
    scores: NDArray[np.floating],
    next_copy: NDArray[np.int32],
    without_itself: bool,
    indptr: NDArray[np.int64],
    out_rows: NDArray[np.int64],
    out_others: NDArray[np.int64],
    out_scores: NDArray[np.floating],
) -> None: ...
