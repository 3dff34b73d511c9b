"""Runs many queries against an index on all threads: for their matches, or to de-duplicate."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from time import perf_counter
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
from fastvec._similarity.surveying import Survey, survey

_FEWEST_CYCLES_PER_TASK, _MOST_CYCLES_PER_TASK = 1e6, 8e6
_MOST_QUERIES_PER_TASK = 2048
_BYTES_PER_MATCH = 32  # In the result, and in the hits that it is made from.
_MATCHES_THAT_FIT_ANYWHERE = 1 << 22
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SPARE_HITS = 6  # For a row being de-duplicated, as its best hits may yet join other rows.
_SEARCHING_PER_INDEXING = 3  # In time, before an index is worth making again.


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

        done = pool.map(work, _tasks(pool, len(queries), method, _MOST_QUERIES_PER_TASK))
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
        if any(size > limit for limit in _memory_limits()):
            raise MemoryError
        np.empty(size, np.uint8)  # No page is touched.
    except (MemoryError, ValueError):
        raise MemoryError(
            f"There are at least {matches:,} matches, which need {size / 1e9:,.1f} GB. Raise the "
            f"threshold or set a lower k. To group rows that have many copies, use deduplicate."
        ) from None


def _memory_limits() -> Iterator[int]:
    """The bytes of the machine and of a container. Past either, a process is killed unwarned."""
    if hasattr(os, "sysconf"):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # With no limit it says "max".
            yield int(Path(path).read_bytes())


def representatives(rows: Rows, threshold: float, groups: Positions | None) -> NDArray[np.int64]:
    """For each row, the most similar earlier row that was kept, or else itself."""
    with _own_blas_threads(rows), ThreadPool() as pool:
        job = _Deduplication(survey(pool, rows, groups), least_score(threshold, rows, rows))
        for _ in with_progress(job.run(pool), total=len(job.queries), count=int, unit="rows"):
            pass
    return job.chosen


class _Deduplication:
    """Threads search ahead among the earlier rows that are still standing.

    The calling thread follows in order, and joins each row to its best hit that has proved to be
    kept. Rows that have joined others still slow every search, so when they are most of the earlier
    rows, the index is made again without them.
    """

    def __init__(self, surveyed: Survey, floor: float) -> None:
        height = surveyed.rows.height
        self.chosen = np.arange(height, dtype=np.int64)
        self._standing, self._settled = np.ones(height, bool), np.zeros(height, bool)
        self.queries = surveyed.in_order(self._standing)
        self._survey, self._floor = surveyed, floor
        self._done = 0  # Queries that are settled.

    def run(self, pool: ThreadPool) -> Iterator[int]:
        """Settle every query, and yield how many as it goes."""
        index = Index(self._survey, cosine=True)
        rows = index.renumbered(self._survey.rows)
        while self._done < len(self.queries):
            if self._done:
                index.keep_only(self._standing)
            yield from self._run_until_stale(pool, index, rows)

    def _run_until_stale(self, pool: ThreadPool, index: Index, rows: Rows) -> Iterator[int]:
        began, queries = perf_counter(), self.queries[self._done :]
        ranges = index.ranges(self._survey.groups, earlier=True)
        request = Request(rows, _SPARE_HITS, self._floor, ranges, self._standing)
        method = index.choose(pool, request, queries, 1)
        searchers = PerThread(method.make_searcher)
        due = perf_counter() + _SEARCHING_PER_INDEXING * (perf_counter() - began)
        # Where rows fall fast, those that are searched ahead mostly find each other, in vain.
        most = _MOST_QUERIES_PER_TASK // (16 if self._done else 1)
        # Of the earlier members, how many more have fallen than stand.
        excess = -np.count_nonzero(self._standing[self._members(self.queries[: self._done])])

        def tasks() -> Iterator[tuple[Positions, int]]:
            for task in _tasks(pool, len(queries), method, most):
                firsts = self._survey.first_copy[queries[task]]
                known = self._settled[firsts] & self._standing[firsts]
                self.chosen[queries[task][known]] = firsts[known]  # A copy of a kept row joins it.
                yield queries[task][~known], len(known)
                if excess > 0 and perf_counter() >= due:
                    return

        def work(task: tuple[Positions, int]) -> tuple[list[Hits], int]:
            return list(_search(searchers.get(), request, task[0])), task[1]

        for found, count in pool.map(work, tasks()):
            for hits in found:
                self._join_to_kept(hits, searchers.get(), request)
                members = self._members(hits.queries)
                excess += len(members) - 2 * np.count_nonzero(self._standing[members])
            self._done += count
            yield count

    def _members(self, rows: Positions) -> Positions:
        return rows[self._survey.first_copy[rows] == rows]

    def _join_to_kept(self, hits: Hits, searcher: Searcher, request: Request) -> None:
        waiting, counts, others = hits[:3]
        marks = self._standing.view(np.uint8)
        while True:
            done, used = settle(waiting, counts, others, _SPARE_HITS, self.chosen, marks)
            if done == len(waiting):
                break
            again = next(_search(searcher, request, waiting[done : done + 1]))
            self._join_to_kept(again, searcher, request)
            waiting, counts = waiting[done + 1 :], counts[done + 1 :]
            others = others[used + _SPARE_HITS :]
        self._settled[hits.queries] = True


def _search(searcher: Searcher, request: Request, queries: Positions) -> Iterator[Hits]:
    while len(queries):
        # Some BLAS libraries have a limit for each thread.
        with _own_blas_threads(request.queries):
            counts, others, scores = searcher.search(request, queries)
        yield Hits(queries[: len(counts)], counts, others, scores)
        queries = queries[len(counts) :]


def _tasks(pool: ThreadPool, queries: int, method: Method, most: int) -> list[slice]:
    cycles = max(queries * method.cost / (2 * pool.size), _FEWEST_CYCLES_PER_TASK)
    size = int(min(cycles, _MOST_CYCLES_PER_TASK) / (method.cost + 1)) + 1
    return even_slices(queries, min(size, most))


def _own_blas_threads(rows: Rows) -> AbstractContextManager[None]:
    return blas_on_one_thread() if rows.arrays[1] is None else nullcontext()
