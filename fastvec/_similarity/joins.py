"""Runs many queries against an index on all threads: for their matches, or to de-duplicate."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._linalg.blas import blas_on_one_thread
from fastvec._runtime.progress import with_progress
from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._similarity.copies import count_matches, write_matches
from fastvec._similarity.index import Index, Method
from fastvec._similarity.inputs import Positions, least_score
from fastvec._similarity.matches import Matches
from fastvec._similarity.representatives import settle
from fastvec._similarity.rows import Rows
from fastvec._similarity.searcher import Request, Searcher
from fastvec._similarity.surveying import survey

_CYCLES_PER_TASK = 8e6
_MOST_QUERIES_PER_TASK = 2048
_BYTES_PER_MATCH = 32  # In the result, and in the hits that it is made from.
_MATCHES_THAT_FIT_ANYWHERE = 1 << 22
_SPARE_HITS = 6  # For a row being de-duplicated, as its best hits may yet join other rows.


class Hits(NamedTuple):
    """Some queries, the number of hits of each, and those hits end to end."""

    queries: Positions
    counts: Positions
    others: Positions
    scores: NDArray[np.floating]


def join(
    sets: list[Rows], groups: Sequence[Positions | None], k: int, threshold: float, cosine: bool
) -> Matches:
    """The matches of the first set's rows in the second set or, if there is none, in the first."""
    rows, itself = sets[0], len(sets) == 1
    with _own_blas_threads(rows), ThreadPool() as pool:
        left = survey(pool, rows, groups[0], sets[-1])
        right = left if itself else survey(pool, sets[1], groups[1], rows)
        largest_norm = float(left.norms.max(initial=0))
        single = rows.is_single and right.rows.is_single
        if single and not cosine and largest_norm * right.norms.max(initial=0) > 3e38:
            raise ValueError("These rows' products may not fit float32. Convert them to float64.")
        index, queries = Index(right, cosine, len(rows.arrays[0])), left.distinct()
        request = Request(
            index.renumbered(rows),
            k + itself,  # A row finds itself too.
            least_score(threshold, rows, right.rows),
            index.ranges(left.groups),
            next_copy=right.next_copy,
        )
        collector = Collector(left.next_copy, k, without_itself=itself)
        method = index.choose(pool, request, queries, largest_norm)
        collector.search(pool, method, request, queries)
        width = right.rows.height
        del index, method, request, left, right  # The result can take their place.
        return collector.matches(pool, width, single)


class Collector:
    """Gathers the hits of distinct queries, and gives them to each copy of those queries."""

    def __init__(self, next_copy: Positions, k: int, *, without_itself: bool = False) -> None:
        self._next_copy, self._k, self._without_itself = next_copy, k, without_itself
        self._indptr = np.zeros(len(next_copy) + 1, np.int64)  # Sizes, until they are summed.
        self._hits: list[Hits] = []
        self._total, self._lock = 0, threading.Lock()

    def search(
        self, pool: ThreadPool, method: Method, request: Request, queries: Positions
    ) -> None:
        searchers = PerThread(method.make_searcher)

        def work(task: slice) -> int:
            for hits in _search(searchers.get(), request, queries[task]):
                self._add(hits)
            return task.stop - task.start

        done = pool.map(work, _tasks(len(queries), method))
        for _ in with_progress(done, total=len(queries), count=int, unit="rows"):
            pass

    def _add(self, hits: Hits) -> None:
        settings = self._next_copy, self._k, self._without_itself
        count = count_matches(*hits[:3], *settings, self._indptr[1:])
        with self._lock:
            self._hits.append(hits)
            self._total += count
        check_room(self._total)

    def matches(self, pool: ThreadPool, width: int, single: bool) -> Matches:
        indptr = self._indptr.cumsum(out=self._indptr)
        row, other = np.empty(self._total, np.int64), np.empty(self._total, np.int64)
        score: NDArray[np.floating] = np.empty(self._total, "f4" if single else "f8")

        def write(hits: Hits) -> None:
            write_matches(*hits, self._next_copy, self._without_itself, indptr, row, other, score)

        pool.run(write, (self._hits.pop() for _ in range(len(self._hits))))
        return Matches(row, other, score, (len(self._next_copy), width))


def check_room(matches: int) -> None:
    """Raise MemoryError if so many matches cannot be held, before the system has to find out."""
    if matches <= _MATCHES_THAT_FIT_ANYWHERE:
        return
    size = matches * _BYTES_PER_MATCH
    try:
        if hasattr(os, "sysconf") and size > os.sysconf("SC_PHYS_PAGES") * os.sysconf(
            "SC_PAGESIZE"
        ):
            raise MemoryError
        np.empty(size, np.uint8)  # No page is touched.
    except (MemoryError, ValueError):
        raise MemoryError(
            f"There are at least {matches:,} matches, which need {size / 1e9:,.1f} GB. Raise the "
            f"threshold or set a lower k. To group rows that have many copies, use deduplicate."
        ) from None


def representatives(rows: Rows, threshold: float, groups: Positions | None) -> NDArray[np.int64]:
    """For each row, the most similar earlier row that was kept, or else itself.

    Threads search ahead among the earlier rows that are still standing. This thread follows in
    order, and joins each row to its best hit that has proved to be kept.
    """
    chosen, standing = np.arange(rows.height, dtype=np.int64), np.ones(rows.height, bool)
    settled = np.zeros(rows.height, bool)
    with _own_blas_threads(rows), ThreadPool() as pool:
        surveyed = survey(pool, rows, groups)
        index, queries = Index(surveyed, cosine=True), surveyed.in_order(standing)
        floor, ranges = least_score(threshold, rows, rows), index.ranges(groups, earlier=True)
        request = Request(index.renumbered(rows), _SPARE_HITS, floor, ranges, standing)
        method = index.choose(pool, request, queries, 1)
        searchers = PerThread(method.make_searcher)

        def tasks() -> Iterator[tuple[Positions, int]]:
            for task in _tasks(len(queries), method):
                firsts = surveyed.first_copy[queries[task]]
                known = settled[firsts] & standing[firsts]  # A copy of a kept row joins it.
                chosen[queries[task][known]] = firsts[known]
                yield queries[task][~known], len(known)

        def work(task: tuple[Positions, int]) -> tuple[list[Hits], int]:
            return list(_search(searchers.get(), request, task[0])), task[1]

        def join_to_kept(hits: Hits) -> None:
            waiting, counts, others = hits[:3]
            marks = standing.view(np.uint8)
            while True:
                done, used = settle(waiting, counts, others, _SPARE_HITS, chosen, marks)
                if done == len(waiting):
                    break
                join_to_kept(next(_search(searchers.get(), request, waiting[done : done + 1])))
                waiting, counts = waiting[done + 1 :], counts[done + 1 :]
                others = others[used + _SPARE_HITS :]
            settled[hits.queries] = True

        results = pool.map(work, tasks())
        for found, _ in with_progress(
            results, total=len(queries), count=itemgetter(1), unit="rows"
        ):
            for hits in found:
                join_to_kept(hits)
    return chosen


def _search(searcher: Searcher, request: Request, queries: Positions) -> Iterator[Hits]:
    while len(queries):
        with _own_blas_threads(
            request.queries
        ):  # Some BLAS libraries have a limit for each thread.
            counts, others, scores = searcher.search(request, queries)
        yield Hits(queries[: len(counts)], counts, others, scores)
        queries = queries[len(counts) :]


def _tasks(queries: int, method: Method) -> list[slice]:
    size = int(_CYCLES_PER_TASK / (method.cost + 1)) + 1
    return even_slices(queries, min(size, _MOST_QUERIES_PER_TASK))


def _own_blas_threads(rows: Rows) -> AbstractContextManager[None]:
    return blas_on_one_thread() if rows.arrays[1] is None else nullcontext()
