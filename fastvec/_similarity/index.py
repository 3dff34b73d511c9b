"""The rows to be searched, and the choice of a method to search them by."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from operator import call
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._similarity.dense import DenseSearcher, scaled_members
from fastvec._similarity.inputs import Positions
from fastvec._similarity.postings import Accumulator, Postings
from fastvec._similarity.prefixes import Prefixes, PrefixSearcher, count_columns, list_prefixes
from fastvec._similarity.rows import Members, Rows
from fastvec._similarity.searcher import Request, Searcher
from fastvec._similarity.surveying import Survey, is_narrow
from fastvec._similarity.transpose import Multiplier, Transpose

_COMMON = 24  # A term that one member in this many has is cheaper as a dense column.
_LOWEST_CUT = 0.6  # For a lower threshold, a prefix is most of its row anyway.
_MOST_TRANSPOSED = 1 << 15  # Members, whose float64 sums each thread must keep in its cache.
_ENTRIES_PER_TASK = 1 << 15

# Costs are in processor cycles, roughly, as is `Searcher.work`.
_SCORING_PER_ENTRY = 3
_POSTING_PER_ENTRY = 30
_POSTING_AT_LEAST = 300_000
_PREFIX_PER_ENTRY = 60
_PREFIX_AT_LEAST = 2_000_000
_RANKING_PER_HIT = 1500  # With no threshold, for all the sums that are among the best for a while.
_SAMPLED_QUERIES = 128

# Prefixes are tried for short rows or a high threshold, if postings would cost enough times more
# than making them. Each line is the longest mean row, the lowest threshold, and that many times.
_PREFIX_TRIALS = ((16, 0.0, 3), (32, 0.7, 3), (math.inf, 0.45, 15))


class Method(NamedTuple):
    """A way to search that is ready for use."""

    make_searcher: Callable[[], Searcher]
    cost: float  # Of one query.


class Index:
    """The distinct rows of a matrix, from which each method builds what it needs."""

    def __init__(self, surveyed: Survey, cosine: bool, query_entries: int = 0) -> None:
        self.survey, self.cosine = surveyed, cosine
        self._columns: Positions | None = None
        data, indices, indptr = surveyed.rows.arrays
        rows = surveyed.rows
        if indices is not None and not is_narrow(rows.width, len(indices) + query_entries):
            columns, places = np.unique(indices, return_inverse=True)
            self._columns = np.append(columns, np.iinfo(np.int32).max).astype(np.int32)
            rows = Rows(data, places.astype(np.int32), indptr, len(self._columns))
        self._enrol(rows, surveyed.distinct())

    def _enrol(self, rows: Rows, which: Positions) -> None:
        self._which, self._members = which, Members(rows, which, self.survey.norms, self.cosine)
        if rows.arrays[1] is not None:
            self._frequencies = self._members.frequencies()

    def keep_only(self, marks: NDArray[np.bool_]) -> None:
        """Drop the members whose rows are not marked. Ranges and methods must be made anew."""
        self._enrol(self._members.rows, self._which[marks[self._which]])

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
        if self._members.rows.arrays[1] is None:
            return self.by_blas()
        entries, count = self._members.entries, self._members.count
        scoring_all = _SCORING_PER_ENTRY * entries * len(queries)
        if scoring_all <= _POSTING_PER_ENTRY * entries + _POSTING_AT_LEAST:
            return self.by_scoring_all()
        sample = queries[:: len(queries) // _SAMPLED_QUERIES + 1].copy()
        least = self.least_product(request, largest_norm)
        terms, sizes = self._terms(request.queries, sample)
        share = 1.0 if request.ranges is None else np.diff(request.ranges[sample]).mean() / count
        products = float(share * sizes.sum() / len(sample))
        if count <= _MOST_TRANSPOSED and products <= _plain_products(terms, request.k, least):
            return self.by_transpose()._replace(cost=500 + 60 * terms + 12 * products)
        left = max(1 - least, 0) ** 2  # A threshold spares dense columns, and ranking.
        adding = np.where(sizes > count / _COMMON, left * count / 10, 3.0 * sizes).sum()
        scanning = min(share * count / 8, 4 * products)
        ranking = left * _RANKING_PER_HIT * min(request.k, 10)
        cost = float(share * adding / len(sample) + scanning + ranking + 100 * terms)
        times = cost * len(queries) / (_PREFIX_PER_ENTRY * entries + _PREFIX_AT_LEAST)
        if any(
            entries <= longest * count and least >= lowest and times > enough
            for longest, lowest, enough in _PREFIX_TRIALS
        ):
            # Their cost hangs on how many members pass their filters, which only a trial tells.
            prefixes = self.by_prefixes(pool, least)
            searcher, budget = prefixes.make_searcher(), cost * len(sample)
            for start in range(0, len(sample), 8):
                if searcher.work <= budget:
                    searcher.search(request, sample[start : start + 8])
            if searcher.work <= budget:
                return prefixes._replace(cost=searcher.work / len(sample))
            del prefixes, searcher
        return self.by_postings(pool)._replace(cost=cost)

    def least_product(self, request: Request, largest_norm: float) -> float:
        """What scaled rows must reach to match, given the largest norm of any query."""
        floor = max(request.floor - 2e-45, 0)  # The least float32 may be rounded up from half.
        return floor * (1 if self.cosine else self._members.shrink / (largest_norm or 1))

    def by_scoring_all(self) -> Method:
        cost = _SCORING_PER_ENTRY * self._members.entries
        return Method(partial(Searcher, self._members), cost)

    def by_transpose(self) -> Method:
        transpose = Transpose(self._members, self._frequencies)
        return Method(partial(Multiplier, transpose), self._members.count + 2000)

    def by_blas(self) -> Method:
        scaled = scaled_members(self._members)
        cost = min(scaled.size / 16, 32_000)  # Capped, as BLAS needs tasks of many queries.
        return Method(partial(DenseSearcher, self._members, scaled), cost)

    def by_postings(self, pool: ThreadPool) -> Method:
        members, frequencies = self._members, self._frequencies
        postings = Postings(members, frequencies, self._most_postings())
        norms = np.empty(members.count)
        # Each range of columns costs a search in every row, so short rows get few.
        ranges = min(members.entries // max(12 * members.count, 1 << 16), 2 * pool.size) or 1
        shares = np.arange(1, ranges) * members.entries // ranges
        edges = [0, *frequencies.cumsum(dtype=np.int64).searchsorted(shares), len(frequencies)]
        tasks = [partial(postings.fill, first, stop) for first, stop in pairwise(edges)]
        tasks += [partial(postings.measure, *task, norms) for task in self._member_ranges()]
        pool.run(call, tasks)
        postings.finish(norms)
        return Method(partial(Accumulator, postings), members.count + 2000)

    def by_prefixes(self, pool: ThreadPool, least: float) -> Method:
        """For products of scaled rows that reach `least`."""
        members, rarity = self._members, _rarity(self._frequencies)
        whole = least < _LOWEST_CUT  # Then the lists' sizes are known, and they are not held twice.
        lists: Iterable[tuple[Positions, NDArray[np.uint64]]] = pool.map(
            lambda task: list_prefixes(members, *task, rarity, 0 if whole else least),
            self._member_ranges(),
        )
        sizes = self._frequencies
        if not whole:
            lists, sizes = list(lists), np.zeros_like(sizes)
            for columns, _ in lists:
                count_columns(columns, sizes)
        prefixes = Prefixes(members, rarity, sizes)
        for columns, postings in lists:
            prefixes.add(columns, postings)
        blocks = even_slices(prefixes.block_count, _ENTRIES_PER_TASK // 16)
        pool.run(lambda task: prefixes.make_blocks(task.start, task.stop), blocks)
        return Method(partial(PrefixSearcher, prefixes), members.count + 2000)

    def _member_ranges(self) -> list[tuple[int, int]]:
        size = _ENTRIES_PER_TASK * self._members.count // max(self._members.entries, 1) + 1
        return [(task.start, task.stop) for task in even_slices(self._members.count, size)]

    def _most_postings(self) -> int:
        """Commoner columns are dense, within eight bytes for each of the members' entries."""
        room = 8 * self._members.entries // max(self._members.count, 1)
        most = self._members.count // _COMMON
        common = self._frequencies[self._frequencies > most]
        return most if len(common) <= room else int(np.partition(common, -room - 1)[-room - 1])

    def _terms(self, queries: Rows, sample: Positions) -> tuple[float, Positions]:
        """The mean length of some queries, and how many members have each of their terms."""
        _, indices, indptr = queries.arrays
        assert indices is not None
        starts, stops = indptr[sample], indptr[sample + 1]
        ends = (lengths := stops - starts).cumsum()
        entries = np.arange(ends[-1]) + (stops - ends).repeat(lengths)
        return len(entries) / len(sample), self._frequencies[indices[entries]]


def _plain_products(terms: float, k: int, least: float) -> float:
    """How many products cost as much as setting a query up for estimates, and scoring its hits."""
    return 10 * terms + max(1 - least, 0) ** 4 * min(k, 100) * (90 + 3 * terms)


def _rarity(frequencies: Positions) -> Positions:
    """Each column's place from the rarest on, or -1 if no member has it."""
    halvings = max(int(frequencies.max(initial=0)).bit_length() - 16, 0)
    order = (frequencies >> halvings).astype(np.uint16).argsort(kind="stable")  # By radix.
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    places[frequencies == 0] = -1
    return places
