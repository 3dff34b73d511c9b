"""From streams of term ids to a co-occurrence matrix, one section of the text at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from math import isqrt
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

from fastvec._documents.text import Chunk
from fastvec._matrix.csr import Matrix, allocate, as_matrix, check_fit
from fastvec._matrix.sections import Section, SectionReader, Stream
from fastvec._matrix.window_counts import WindowCounter
from fastvec._matrix.window_weights import WindowRule
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.vocabulary import Vocabulary
from fastvec._tokens.analysis import Analysis

SECTION_TOKENS = 1 << 23  # A token takes up to 8 bytes while its section is counted.
_LARGEST_SECTION = 1 << 30
_PAIRS_PER_TASK = 1 << 16  # At the least.
_MOST_TASKS = 512
_MOST_RESERVED = 1 << 26  # Entries that a matrix may be given before its size is known.

# Some rows, as the arrays of a CSR matrix.
SummedRows = tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]


def count_windows(
    pool: ThreadPool,
    streams: Iterator[Stream],
    rule: WindowRule,
    width: int,
    rows: slice | None = None,
    visit: Callable[[Section], None] | None = None,
) -> Matrix:
    """The co-occurrence matrix, or only its `rows`. Each section is also given to `visit`."""
    sums, reader = WindowSums(pool, rule, width, rows), SectionReader(pool, streams, rule, width)
    # Each section copies the sums so far, so sections grow with them to keep the time linear.
    while section := reader.read(min(max(SECTION_TOKENS, sums.entries // 2), _LARGEST_SECTION)):
        if visit:
            visit(section)
        if section.is_last:
            return sums.take_matrix(section)
        sums.add(section)
        del section
    return sums.take_matrix()


class WindowSums:
    """The matrix so far, in ranges of rows, so that a new section replaces it range by range."""

    def __init__(
        self, pool: ThreadPool, rule: WindowRule, width: int, rows: slice | None = None
    ) -> None:
        self._pool, self._rule, self._width = pool, rule, width
        self._bounds: list[int] = [] if rows is None else [rows.start, rows.stop]
        self._ranges: deque[SummedRows] = deque()
        self.entries = 0

    def add(self, section: Section) -> None:
        self._ranges = deque(self._count(section, kept=True))
        self.entries = sum(len(sums) for sums, _, _ in self._ranges)

    def take_matrix(self, last: Section | None = None) -> Matrix:
        """The matrix, with the `last` section added.

        Where the system can be asked for more than enough, rows go into the matrix as they are
        counted, while they are still in the cache. Pages that are never touched cost nothing.
        """
        if last and (room := self.entries + self._most_entries(last)) <= _MOST_RESERVED:
            ranges = self._count(last, kept=False)
        else:
            if last:
                self.add(last)
            room, ranges = self.entries, (self._ranges.popleft() for _ in range(len(self._ranges)))
        dtype, scale = self._rule.dtype, self._rule.scale
        data, indices, indptr = arrays = allocate(self._width, room, dtype)

        def tasks() -> Iterator[tuple[SummedRows, int, int]]:
            entry = 0
            for rows, (first, _) in zip(ranges, pairwise(self._bounds), strict=False):
                yield rows, first, entry
                entry += len(rows[0])
            indptr[self._bounds[-1] if entry else 0 :] = entry

        def write(task: tuple[SummedRows, int, int]) -> None:
            (sums, columns, ends), row, entry = task
            entries = slice(entry, entry + len(sums))
            if dtype != np.float64:
                check_fit(sums if scale == 1 else sums / scale, dtype)
            if scale == 1:
                data[entries] = sums
            else:
                np.divide(sums, scale, out=data[entries], casting="unsafe")
            indices[entries] = columns
            np.add(ends[1:], entry, out=indptr[row + 1 : row + len(ends)], casting="unsafe")

        self._pool.run(write, tasks())
        data.resize(indptr[-1], refcheck=False)
        indices.resize(indptr[-1], refcheck=False)
        return as_matrix(arrays, self._width)

    def _count(self, section: Section, *, kept: bool) -> Iterator[SummedRows]:
        self._bounds = self._bounds or self._divide(section)
        # Threads borrow the dense rows, which together get a megabyte for each thread and about a
        # quarter of what the job takes anyway. So a huge vocabulary may keep some threads waiting.
        budget = (self._pool.size << 20) + 3 * (len(section.text) + self.entries) + 18 * self._width
        counters: SimpleQueue[WindowCounter | None] = SimpleQueue()
        for _ in range(min(self._pool.size, budget // (9 * self._width))):
            counters.put(None)

        def count(task: tuple[int, int, SummedRows | None]) -> SummedRows:
            counter, clean = counters.get(), None
            try:
                counter = counter or WindowCounter(self._width)
                rows, clean = counter.count(section, *task, kept), counter
                return rows
            finally:
                counters.put(clean)

        earlier = self._ranges
        tasks = ((*rows, earlier.popleft() if earlier else None) for rows in pairwise(self._bounds))
        return self._pool.map(count, tasks)

    def _most_entries(self, section: Section) -> int:
        span = section.window.left + section.window.right + self._rule.include_focus
        return int(np.minimum(np.diff(section.starts) * span, self._width).sum())

    def _divide(self, section: Section) -> list[int]:
        """The bounds of ranges of rows that are about equal work."""
        tokens = int(section.starts[-1])
        most = tokens * (section.window.left + section.window.right) // _PAIRS_PER_TASK
        # In a large job both the tasks and their number grow, as each costs some serial time.
        tasks = max(min(most, 4 * isqrt(most), _MOST_TASKS), 1)
        cuts = np.searchsorted(section.starts, np.arange(tasks) * (tokens // tasks))
        return sorted({*cuts.tolist(), self._width})


class WindowTransformer:
    """Counts the co-occurrence of fixed words. Any number of threads may call it."""

    def __init__(self, analysis: Analysis, words: Vocabulary, rule: WindowRule) -> None:
        self.analysis, self._rule = analysis, rule
        self._words, self._width = words.lookup(), len(words.terms)

    def transform(self, documents: Iterable[object]) -> Matrix:
        with ThreadPool() as pool:
            streams = self._streams(pool, self.analysis.chunks(documents, segments=True))
            return count_windows(pool, streams, self._rule, self._width)

    def batches(self, documents: Iterable[object]) -> Iterator[Matrix]:
        return self._batches(self.analysis.chunks(documents, segments=True))

    def _batches(self, chunks: Iterable[Chunk]) -> Iterator[Matrix]:
        with ThreadPool() as pool:
            reader = SectionReader(pool, self._streams(pool, chunks), self._rule, self._width)
            while section := reader.read(SECTION_TOKENS):
                matrix = WindowSums(pool, self._rule, self._width).take_matrix(section)
                del section
                yield matrix

    def _streams(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterator[Stream]:
        pipelines = PerThread(lambda: self.analysis.pipeline(IdCollector(self._words)))
        return pool.map(
            lambda task: (pipelines.get()(task), None), self.analysis.tasks(pool, chunks)
        )
