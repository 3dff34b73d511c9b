"""Chooses the terms that become columns, and puts them in order."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.term_sort import TermSort

DOCUMENTS, OCCURRENCES = 0, 1  # The columns of TermCounts.view().
_DROPPED = np.iinfo(np.uint32).max
_FEWEST_TERMS_PER_TASK = 1 << 12


@dataclass(frozen=True)
class Pruning:
    min_df: float | None = None  # An int is a count, and a float a share.
    max_df: float | None = None
    min_count: int = 1
    max_features: int | None = None
    ranked_by: int = OCCURRENCES

    def within_limits(self, frequencies: NDArray[np.int64], documents: int) -> Ids | None:
        """The ids of the terms that are neither too rare nor too common; None if all must be."""
        fewest = 0 if self.min_df is None else _as_count(self.min_df, documents)
        most = documents if self.max_df is None else _as_count(self.max_df, documents)
        if most < fewest:
            raise ValueError("max_df corresponds to < documents than min_df")
        tests = []
        if fewest > 1:
            tests.append(frequencies[:, DOCUMENTS] >= fewest)
        if most < documents:
            tests.append(frequencies[:, DOCUMENTS] <= most)
        if self.min_count > 1:
            tests.append(frequencies[:, OCCURRENCES] >= self.min_count)
        return np.flatnonzero(np.logical_and.reduce(tests)).astype(np.uint32) if tests else None

    def refuse_empty(self) -> ValueError:
        advice = "min_count" if self.min_df is None else "min_df or a higher max_df"
        return ValueError(f"After pruning, no terms remain. Try a lower {advice}.")


def choose_columns(
    pool: ThreadPool, counts: TermCounts, pruning: Pruning
) -> tuple[TermCounts, Ids]:
    """The counts of the kept terms in order, and each id's column. Add no more to `counts`."""
    size, limit = len(counts.terms), pruning.max_features and int(pruning.max_features)
    if not size:
        raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
    counts.terms.drop_index()
    kept = pruning.within_limits(counts.view(), counts.documents)
    if kept is not None and not len(kept):
        raise pruning.refuse_empty()
    if limit is not None and limit < (size if kept is None else len(kept)):
        totals = counts.view()[slice(None) if kept is None else kept, pruning.ranked_by]
        contenders = np.flatnonzero(totals >= _nth_largest(totals, limit)).astype(np.uint32)
        kept = contenders if kept is None else kept[contenders]
    if kept is None:
        return sort_terms(pool, counts)

    ordered, places = sort_terms(pool, counts.select(kept))
    if limit is not None and limit < len(kept):
        winners = _best(ordered.view()[:, pruning.ranked_by], limit)
        ordered, places = ordered.select(winners), _spread(winners, None, len(kept))[places]
    return ordered, _spread(kept, places, size)


def sort_terms(pool: ThreadPool, counts: TermCounts) -> tuple[TermCounts, Ids]:
    """The counts in the order of their terms, and each id's place there."""
    sort, part_size = TermSort(counts), _FEWEST_TERMS_PER_TASK
    if len(counts.terms) > part_size:
        part_size = max(len(counts.terms) // (8 * pool.size), part_size)
    pool.run(sort.finish, sort.divide(part_size))
    return sort.result, sort.places


def _as_count(limit: float, documents: int) -> float:
    return limit if isinstance(limit, Integral) else limit * documents


def _nth_largest(totals: NDArray[np.int64], n: int) -> int:
    """Most totals are tiny and equal, which makes `np.partition` slow, so drop those first."""
    floor = 1
    while len(higher := totals[totals > floor]) >= n:
        totals, floor = higher, 4 * floor
    return int(np.partition(totals, len(totals) - n)[len(totals) - n])


def _best(totals: NDArray[np.int64], limit: int) -> Ids:
    """The places of the `limit` highest totals. A tie goes to the earlier one."""
    cut = _nth_largest(totals, limit)
    wins = totals > cut
    wins[np.flatnonzero(totals == cut)[: limit - np.count_nonzero(wins)]] = True
    return np.flatnonzero(wins).astype(np.uint32)


def _spread(ids: Ids, columns: Ids | None, size: int) -> Ids:
    """A map from each of `ids` to its column, which is by default its place among them."""
    spread = np.full(size, _DROPPED, np.uint32)
    spread[ids] = np.arange(len(ids)) if columns is None else columns
    return spread
