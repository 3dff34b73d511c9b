"""From streams of term ids to a co-occurrence matrix, one section of the text at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from math import isqrt
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from fastvec._documents.text import Chunk
from fastvec._matrix.csr import Matrix
from fastvec._matrix.sections import Section, SectionReader
from fastvec._matrix.window_counts import WindowCounter
from fastvec._matrix.window_matrix import MatrixWriter, SummedRows
from fastvec._matrix.window_weights import WindowRule
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.vocabulary import Vocabulary
from fastvec._tokens.analysis import Analysis

SECTION_TOKENS = 1 << 23  # A token takes up to 8 bytes while its section is counted.
_LARGEST_SECTION = 1 << 30
_PAIRS_PER_TASK = 1 << 16  # At the least.
_MOST_TASKS = 512
_MOST_RESERVED = 1 << 26  # Entries that a matrix may be given before its size is known.

Result = TypeVar("Result")


def count_windows(
    pool: ThreadPool,
    streams: Iterator[Ids],
    rule: WindowRule,
    width: int,
    moves: Ids | None = None,
    rows: slice | None = None,
    visit: Callable[[Section], None] | None = None,
) -> Matrix:
    """The co-occurrence matrix, or only its `rows`. Each section is also given to `visit`.

    `moves` is the column of each id in `streams`, or None if that is the id.
    """
    sums = WindowSums(pool, rule, width, rows)
    reader = SectionReader(pool, streams, rule, width, moves)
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
        self._ranges = deque(self._count(section, SummedRows.copy))
        self.entries = sum(len(rows.sums) for rows in self._ranges)

    def take_matrix(self, last: Section | None = None) -> Matrix:
        """The matrix, with the `last` section added.

        Where the system can be asked for more than enough, rows go into the matrix as they are
        counted, while they are still in the cache. Pages that are never touched cost nothing.
        """
        unwritten: Iterable[SummedRows]
        if last and (room := self.entries + self._most_entries(last)) <= _MOST_RESERVED:
            writer = MatrixWriter(self._rule, self._width, room)
            unwritten = filter(None, self._count(last, writer.write_or_copy))
        else:
            if last:
                self.add(last)
            writer = MatrixWriter(self._rule, self._width, self.entries)
            unwritten = (writer.expect(self._ranges.popleft()) for _ in range(len(self._ranges)))
        self._pool.run(writer.write, unwritten)
        return writer.finish(self._bounds[-1] if self._bounds else 0)

    def _count(self, section: Section, use: Callable[[SummedRows], Result]) -> Iterator[Result]:
        """Give each range to `use` on the thread that counted it. Its arrays are only lent."""
        bounds = self._bounds = self._bounds or self._divide(section)
        # Threads borrow the dense rows, which together get a megabyte for each thread and about a
        # quarter of what the job takes anyway. So a huge vocabulary may keep some threads waiting.
        budget = (self._pool.size << 20) + 5 * (len(section.text) + self.entries) + 30 * self._width
        counters = min(self._pool.size, budget // (15 * self._width))
        idle: list[WindowCounter | None] = [None] * counters  # Taken from the end, so few are made.
        turns: SimpleQueue[None] = SimpleQueue()
        for _ in idle:
            turns.put(None)

        def count(task: tuple[int, SummedRows | None]) -> Result:
            (number, earlier), clean = task, None
            turns.get()
            try:
                counter = idle.pop() or WindowCounter(self._width)
                arrays = counter.count(section, bounds[number], bounds[number + 1], earlier)
                clean = counter
                return use(SummedRows(number, bounds[number], *arrays))
            finally:
                idle.append(clean)
                turns.put(None)

        ranges = self._ranges
        tasks = ((i, ranges.popleft() if ranges else None) for i in range(len(bounds) - 1))
        return self._pool.map(count, tasks)

    def _most_entries(self, section: Section) -> int:
        span = section.window.left + section.window.right + self._rule.include_focus
        entries = section.starts[1:] - section.starts[:-1]
        entries *= span
        return int(np.minimum(entries, self._width, out=entries).sum())

    def _divide(self, section: Section) -> list[int]:
        """The bounds of ranges of rows that are about equal work."""
        tokens = int(section.starts[-1])
        most = tokens * (section.window.left + section.window.right) // _PAIRS_PER_TASK
        # In a large job both the tasks and their number grow, as each costs some serial time. More
        # threads need more tasks to finish together.
        tasks = max(min(most, isqrt(most * 2 * min(self._pool.size, 8)), _MOST_TASKS), 1)
        cuts = np.searchsorted(section.starts, np.arange(tasks) * (tokens // tasks))
        return sorted({*cuts.tolist(), self._width})


class WindowTransformer:
    """Counts the co-occurrence of fixed words. Any number of threads may call it."""

    def __init__(self, analysis: Analysis, words: Vocabulary, rule: WindowRule) -> None:
        self.analysis, self._rule = analysis, rule
        self._words, self._width = words.lookup(), len(words.terms)

    def transform(self, documents: Iterable[object]) -> Matrix:
        with ThreadPool() as pool:
            streams = self._streams(pool, self.analysis.chunks(documents))
            return count_windows(pool, streams, self._rule, self._width)

    def batches(self, documents: Iterable[object]) -> Iterator[Matrix]:
        return self._batches(self.analysis.chunks(documents))

    def _batches(self, chunks: Iterable[Chunk]) -> Iterator[Matrix]:
        with ThreadPool() as pool:
            reader = SectionReader(pool, self._streams(pool, chunks), self._rule, self._width)
            while section := reader.read(SECTION_TOKENS):
                matrix = WindowSums(pool, self._rule, self._width).take_matrix(section)
                del section
                yield matrix

    def _streams(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterator[Ids]:
        pipelines = PerThread(lambda: self.analysis.pipeline(IdCollector(self._words)))
        return pool.map(lambda task: pipelines.get()(task), self.analysis.tasks(pool, chunks))
