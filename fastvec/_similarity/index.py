"""The rows to be searched, and the choice of a method to search them by."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._similarity.copies import link_copies, write_hashes
from fastvec._similarity.dense import DenseSearcher, scaled_members
from fastvec._similarity.inputs import Positions
from fastvec._similarity.postings import Accumulator, Postings
from fastvec._similarity.prefixes import Prefixes, PrefixSearcher, list_prefixes
from fastvec._similarity.rows import Members, Rows
from fastvec._similarity.searcher import Request, Searcher

_NORM_LIMIT = 1e140  # Products of rows within this, and of its inverse, fit float64.
_COMMON = 24  # A term that one member in this many has is cheaper as a dense column.
_ENTRIES_PER_TASK = 1 << 16

# Costs are in processor cycles, roughly, as is `Searcher.work`.
_SCORING_PER_ENTRY = 4
_INDEXING_PER_ENTRY = 25
_INDEXING_AT_LEAST = 300_000
_LOWEST_PREFIX_THRESHOLD = 0.3
_TRIAL_QUERIES = 64
_TRIAL_ONE_MEMBER_IN = 24


class Survey(NamedTuple):
    """A matrix, its rows' norms, and which of its rows are equal within a group."""

    rows: Rows
    groups: Positions | None
    norms: NDArray[np.float64]
    first_copy: Positions
    next_copy: Positions  # -1 after the last.

    def in_order(self, chosen: NDArray[np.bool_]) -> Positions:
        """The chosen rows that are not empty, by group and then by row."""
        rows = np.flatnonzero(chosen & (self.norms > 0)).astype(np.int32)
        return rows if self.groups is None else rows[self.groups[rows].argsort(kind="stable")]

    def distinct(self) -> Positions:
        return self.in_order(self.first_copy == np.arange(self.rows.height, dtype=np.int32))


def survey(pool: ThreadPool, rows: Rows, groups: Positions | None = None) -> Survey:
    norms, hashes = np.empty(rows.height), np.empty(rows.height, np.uint32)

    def measure(task: slice) -> None:
        rows.write_norms(task.start, task.stop, norms)
        write_hashes(rows, task.start, task.stop, groups, hashes)

    pool.run(measure, row_slices(rows.arrays[2]))
    if not rows.is_single:
        extreme = (norms > _NORM_LIMIT) | ((norms > 0) & (norms < 1 / _NORM_LIMIT))
        if extreme.any():
            raise ValueError(
                f"The weights of row {extreme.argmax():,} are too large or too small to multiply. "
                f"Scale it to a norm from {1 / _NORM_LIMIT:g} to {_NORM_LIMIT:g}."
            )
    return Survey(rows, groups, norms, *link_copies(rows, groups, hashes))


class Method(NamedTuple):
    """A way to search that is ready for use."""

    make_searcher: Callable[[], Searcher]
    cost: float  # Of one query.


class Index:
    """The distinct rows of a matrix, from which each method builds what it needs."""

    def __init__(self, surveyed: Survey, cosine: bool) -> None:
        self.survey, self.cosine = surveyed, cosine
        self._columns: Positions | None = None
        data, indices, indptr = surveyed.rows.arrays
        rows = surveyed.rows
        if indices is not None and rows.width > 2 * len(indices) + 1024:  # As hashing makes them.
            columns, indices = np.unique(indices, return_inverse=True)
            self._columns = np.append(columns, np.iinfo(np.int32).max).astype(np.int32)
            rows = Rows(data, indices.astype(np.int32), indptr, len(self._columns))
        self._which = surveyed.distinct()
        self._members = Members(rows, self._which, surveyed.norms, cosine)

    def renumbered(self, queries: Rows) -> Rows:
        """Queries in the index's own columns, of which the last is for all that it lacks."""
        if self._columns is None:
            return queries
        data, indices, indptr = queries.arrays
        assert indices is not None
        places = self._columns.searchsorted(indices).astype(np.int32)
        places[self._columns[places] != indices] = len(self._columns) - 1
        return Rows(data, places, indptr, len(self._columns))

    def ranges(self, groups: Positions | None, *, earlier: bool = False) -> Positions | None:
        """For each query, the positions of its group, or of its group's `earlier` rows."""
        height, own = self.survey.rows.height, self.survey.groups
        if groups is not None and own is not None:
            sizes = np.bincount(own[self._which], minlength=groups.max(initial=0) + 1)
            stops = sizes.cumsum()
            ranges = np.stack([stops - sizes, stops], axis=1).astype(np.int32)[groups]
        elif earlier:
            ranges = np.zeros((height, 2), np.int32)
        else:
            return None
        if earlier:
            order, is_member = self.survey.in_order(np.ones(height, bool)), np.zeros(height, bool)
            is_member[self._which] = True
            ranges[order, 1] = is_member[order].cumsum() - is_member[order]
        return ranges

    def choose(
        self, pool: ThreadPool, request: Request, queries: Positions, largest_norm: float
    ) -> Method:
        """The method that should answer these queries soonest. All give the same result."""
        indices = self._members.rows.arrays[1]
        if indices is None:
            return self.by_blas()
        entries = len(indices) * self._members.count / max(self._members.rows.height, 1)
        if _SCORING_PER_ENTRY * entries * len(queries) <= (
            _INDEXING_PER_ENTRY * entries + _INDEXING_AT_LEAST
        ):
            return self.by_scoring_all()
        frequencies = self._members.frequencies()
        sample = queries[:: len(queries) // _TRIAL_QUERIES + 1].copy()
        cost = self._cost_of_postings(request, sample, frequencies)
        if (least := self.least_product(request, largest_norm)) >= _LOWEST_PREFIX_THRESHOLD:
            rarity = _rarity(frequencies)
            prefix_cost = self._cost_of_prefixes(pool, request, sample, rarity, least)
            if prefix_cost < cost:
                return self.by_prefixes(pool, least, rarity)._replace(cost=prefix_cost)
        return self.by_postings(frequencies)._replace(cost=cost)

    def least_product(self, request: Request, largest_norm: float) -> float:
        """What scaled rows must reach to match, given the largest norm of any query."""
        return request.floor * (1 if self.cosine else self._members.shrink / (largest_norm or 1))

    def by_scoring_all(self) -> Method:
        cost = _SCORING_PER_ENTRY * len(self._members.rows.arrays[0])
        return Method(partial(Searcher, self._members), cost)

    def by_blas(self) -> Method:
        scaled = scaled_members(self._members)
        return Method(partial(DenseSearcher, self._members, scaled), min(scaled.size / 16, 5e4))

    def by_postings(self, frequencies: Positions | None = None) -> Method:
        if frequencies is None:
            frequencies = self._members.frequencies()
        postings = Postings(self._members, frequencies, self._is_common(frequencies))
        return Method(partial(Accumulator, postings), self._members.count + 2000)

    def by_prefixes(
        self, pool: ThreadPool, least: float, rarity: Positions | None = None
    ) -> Method:
        """For products of scaled rows that reach `least`."""
        if rarity is None:
            rarity = _rarity(self._members.frequencies())
        prefixes = _prefixes(pool, self._members, rarity, least)
        return Method(partial(PrefixSearcher, prefixes), self._members.count + 2000)

    def _is_common(self, frequencies: Positions) -> NDArray[np.bool_]:
        """Which columns to keep dense, within about eight bytes for each of the matrix's entries."""
        room = 8 * int(frequencies.sum(dtype=np.int64)) // (self._members.count + 64)
        least = self._members.count // _COMMON
        if room < len(common := frequencies[frequencies > least]):
            least = np.partition(common, -room - 1)[-room - 1]
        return frequencies > least

    def _cost_of_postings(
        self, request: Request, sample: Positions, frequencies: Positions
    ) -> float:
        _, indices, indptr = request.queries.arrays
        assert indices is not None
        count = self._members.count
        columns = np.concatenate([indices[indptr[row] : indptr[row + 1]] for row in sample])
        adding = 2 * np.minimum(frequencies[columns], count / _COMMON).sum() / len(sample)
        scanning = min(count / 8, 2 * adding)
        share = 1.0 if request.ranges is None else np.diff(request.ranges[sample]).mean() / count
        return float(share * (adding + scanning) + 100 * len(columns) / len(sample))

    def _cost_of_prefixes(
        self, pool: ThreadPool, request: Request, sample: Positions, rarity: Positions, least: float
    ) -> float:
        """Measured on some of the members, as it hangs on how many pass the filters."""
        step, rows = _TRIAL_ONE_MEMBER_IN, self._members.rows
        some = Members(rows, self._which[::step].copy(), self.survey.norms, self.cosine)
        searcher = PrefixSearcher(_prefixes(pool, some, rarity, least))
        searcher.search(Request(request.queries, 1, request.floor), sample)
        share = 1.0
        if request.ranges is not None:
            share = np.diff(request.ranges[sample]).mean() / self._members.count
        reading = 60 * np.diff(request.queries.arrays[2]).mean()
        return float(share * step * searcher.work / len(sample) + reading)


def _rarity(frequencies: Positions) -> Positions:
    """Each column's place from the rarest on, or -1 if no member has it."""
    halvings = max(int(frequencies.max(initial=0)).bit_length() - 16, 0)
    order = (frequencies >> halvings).astype(np.uint16).argsort(kind="stable")  # By radix.
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    places[frequencies == 0] = -1
    return places


def _prefixes(pool: ThreadPool, members: Members, rarity: Positions, least: float) -> Prefixes:
    def work(task: slice) -> tuple[bytes, bytes]:
        return list_prefixes(members, task.start, task.stop, rarity, least)

    size = _ENTRIES_PER_TASK * members.rows.height // max(len(members.rows.arrays[0]), 1) + 1
    return Prefixes(members, rarity, list(pool.map(work, even_slices(members.count, size))))
