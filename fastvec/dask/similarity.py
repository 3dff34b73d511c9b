"""`nearest` over Dask arrays: every pair of blocks is joined, and the best matches are merged."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from dask.array import Array
from dask.delayed import Delayed, delayed

from fastvec._matrix.validation import AnyMatrix, Table, as_table
from fastvec._runtime.config import config_context
from fastvec._similarity import inputs
from fastvec._similarity.inputs import Labels, Positions
from fastvec._similarity.joins import check_room, join
from fastvec._similarity.matches import Matches
from fastvec._similarity.ranking import largest_of_rows

_RESULTS_PER_MERGE = 8


class _Block(NamedTuple):
    """Some rows, and their groups. In the graph, both are yet to be computed."""

    rows: Delayed
    groups: Delayed | None


def nearest(
    rows: Array | AnyMatrix,
    others: Array | AnyMatrix | None = None,
    *,
    k: int | None = 10,
    threshold: float = 0,
    metric: Literal["cosine", "dot"] = "cosine",
    groups: Labels | tuple[Labels, Labels] | None = None,
) -> Matches:
    """Find the most similar rows to each row, now, with the result of `fastvec.nearest`.

    Each pair of blocks is compared on a worker, and only the best matches come to this process.
    The number of tasks is the product of the numbers of blocks, so prefer large blocks.

    Parameters
    ----------
    rows : dask.array.Array, sparse matrix or array
        The rows to find matches for, such as `transform` gives.
    others : dask.array.Array, sparse matrix or array, optional
        The rows to find them among. By default each row is compared with the rest of `rows`.
    k : int or None, default=10
        The most matches for one row. None gives every pair that reaches `threshold`.
    threshold : float, default=0
        The lowest score of a match.
    metric : {"cosine", "dot"}, default="cosine"
        The cosine, or the plain product.
    groups : sequence, or pair of sequences, optional
        A label for each row or, with `others`, a pair: the labels of `rows` and of `others`.
        Only rows with equal labels are compared. The labels are read in this process.

    Returns
    -------
    Matches
        Positions count through all the blocks.

    Examples
    --------
    >>> import dask.bag
    >>> import fastvec.dask
    >>> texts = dask.bag.from_sequence(["green tea", "coffee", "black tea"], npartitions=2)
    >>> rows = fastvec.dask.transform(fastvec.HashingVectorizer(), texts)
    >>> matches = fastvec.dask.nearest(rows)
    >>> matches.row.tolist(), matches.other.tolist()
    ([0, 2], [2, 0])
    """
    cosine = inputs.is_cosine(metric)
    inputs.check_threshold(threshold, cosine)
    most = inputs.checked_k(k, threshold)
    tables = [_as_table(rows)] if others is None else [_as_table(rows), _as_table(others)]
    inputs.check_widths(tables)
    numbers = [None, None] if groups is None else inputs.group_numbers(groups, len(tables))
    sides = list(map(_blocks, tables, numbers, ("rows", "others")))
    compare, merge = delayed(_compare), delayed(_merge)
    results = []
    for left in sides[0]:
        found = [
            compare(most, threshold, cosine, *left, *(() if right is left else right))
            for right in sides[-1]
        ]
        while len(found) > 1:
            starts = range(0, len(found), _RESULTS_PER_MERGE)
            found = [merge(most, *found[start : start + _RESULTS_PER_MERGE]) for start in starts]
        results += found
    return _joined(list(delayed(tuple)(results).compute()), axis=0)


def _as_table(matrix: Array | AnyMatrix) -> Array | Table:
    if not isinstance(matrix, Array):
        if hasattr(matrix, "npartitions"):
            raise TypeError(
                f"Expected a Dask array, but got a {type(matrix).__name__}. Vectorize it first, "
                f"with fastvec.dask.transform."
            )
        return as_table(matrix)
    if matrix.ndim != 2:
        raise ValueError(f"Expected a Dask array of two dimensions; got shape {matrix.shape}.")
    return matrix if matrix.numblocks[1] == 1 else matrix.rechunk({1: -1})


def _blocks(table: Array | Table, groups: Positions | None, name: str) -> list[_Block]:
    blocks = list(table.to_delayed().ravel()) if isinstance(table, Array) else [delayed(table)]
    if groups is None:
        return [_Block(block, None) for block in blocks]
    parts = delayed(_split)(groups, [block.shape[0] for block in blocks], name)
    return [_Block(block, parts[number]) for number, block in enumerate(blocks)]


# The rest runs in tasks.


def _split(groups: Positions, heights: list[int], name: str) -> list[Positions]:
    inputs.check_group_size(groups, sum(heights), name)
    return [groups[start:stop] for start, stop in pairwise(np.cumsum([0, *heights]))]


# Every scheduler already runs as many tasks at once as it has been given cores.
def _compare(
    k: int,
    threshold: float,
    cosine: bool,
    rows: Table,
    groups: Positions | None,
    others: Table | None = None,
    other_groups: Positions | None = None,
) -> Matches:
    sets = inputs.checked_rows(rows) if others is None else inputs.checked_rows(rows, others)
    with config_context(num_threads=1, progress=False):
        return join(sets, [groups, other_groups], k, threshold, cosine)


def _merge(k: int, *results: Matches) -> Matches:
    """The best matches of the same rows, among consecutive blocks of others."""
    every = _joined(list(results), axis=1)
    order = every.row.argsort(kind="stable")  # Equal scores stay in order of position.
    indptr = every.row[order].searchsorted(np.arange(every.shape[0] + 1))
    with config_context(num_threads=1):
        best = order[largest_of_rows(every.score[order], indptr, k)[0]]
    return Matches(every.row[best], every.other[best], every.score[best], every.shape)


def _joined(results: list[Matches], axis: int) -> Matches:
    """The matches of consecutive blocks end to end, with positions that count through them all."""
    check_room(sum(map(len, results)))
    starts = np.cumsum([0] + [result.shape[axis] for result in results])
    row, other, score = (
        np.concatenate([getattr(result, name) for result in results])
        for name in ("row", "other", "score")
    )
    positions = other if axis else row
    positions += starts[:-1].repeat([len(result) for result in results])
    height, width = results[0].shape
    return Matches(
        row, other, score, (height, int(starts[-1])) if axis else (int(starts[-1]), width)
    )
